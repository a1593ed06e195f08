from functools import partial

import numpy as np
import pytest
import torch
from support import assert_same_derivatives, scattered

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "binary": (
        [(3, 1, 4), (2, 1)],
        partial(dnnb.binary, operation="multiply"),
        lambda a, b: a * b,
        lambda a, b, _, d: dnnb.binary_backward(a, b, "multiply", d),
    ),
}

AUTOGRAD_CASES = {
    name: (partial(dt.binary, operation=name), [(2, 3), (3,)]) for name in ("add", "subtract", "multiply", "divide")
}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


def test_the_gradients_of_a_difference_need_only_shapes():
    da, db = dnnb.binary_backward((2,), (), "subtract", np.ones(2), out=(np.empty(2), np.empty(())))
    assert (da.tolist(), db.tolist()) == ([1, 1], -2)
    with pytest.raises(ValueError, match="choose from 'add', 'subtract'"):
        dnnb.binary(da, db, "sub")


@pytest.mark.parametrize("name", ["minimum", "maximum"])
def test_equal_values_share_the_gradient_of_an_extreme_as_in_pytorch(name, rng):
    a, b = scattered(rng, 4, 3), scattered(rng, 3)
    a.detach()[0] = b.detach()
    assert_same_derivatives(partial(dt.binary, operation=name), getattr(torch, name), [a, b], rng)
