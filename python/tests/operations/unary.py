from functools import partial
from typing import get_args

import numpy as np
import pytest
import torch
from support import assert_same_derivatives, scattered

import dnnb
import dnnb.torch as dt
from dnnb._operations.unary import UnaryFunction

ARRAY_CASES = {
    "unary": (
        [(3, 4)],
        partial(dnnb.unary, function="exp"),
        torch.exp,
        lambda x, y, d: [dnnb.unary_backward(y, "exp", d, from_y=True)],
    ),
}

AUTOGRAD_CASES = {"unary": (partial(dt.unary, function="pow", exponent=3), [(2, 3)])}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}

ARGUMENTS = {"pow": {"exponent": -1.5}, "clamp": {"low": -0.5, "high": 0.25}}


@pytest.mark.parametrize("name", get_args(UnaryFunction))
def test_each_function_is_pytorchs(name, rng):
    x, options = scattered(rng, 3, 7), ARGUMENTS.get(name, {})
    if name in ("log", "sqrt", "rsqrt", "pow"):
        x.detach().abs_().add_(0.1)
    ours = partial(dt.unary, function=name, **options)
    assert_same_derivatives(ours, lambda x: getattr(torch, name)(x, *options.values()), [x], rng)


def test_a_clamp_may_have_one_bound():
    x = np.array([-np.inf, 1, np.inf])
    assert dnnb.unary(x, "clamp", low=2).tolist() == [2, 2, np.inf]
    assert dt.unary(torch.tensor(x), "clamp", high=0).tolist() == [-np.inf, 0, 0]
