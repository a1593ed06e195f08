from functools import partial
from typing import get_args

import numpy as np
import pytest
import torch

import dnnb
import dnnb.torch as dt
from dnnb._operations.compare import Comparison

CONDITION = torch.tensor([[True, False, True], [False, False, True]])

ARRAY_CASES = {
    "select": (
        [(4, 1, 3), (2, 1)],
        partial(dnnb.select, CONDITION),
        partial(torch.where, CONDITION),
        lambda a, b, _, d: dnnb.select_backward(CONDITION, a, b, d),
    ),
}

AUTOGRAD_CASES = {"select": (partial(dt.select, CONDITION), [(2, 3), (3,)])}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}

each_library = pytest.mark.parametrize("make", [np.asarray, torch.tensor])


@each_library
@pytest.mark.parametrize("name", get_args(Comparison))
def test_a_comparison_gives_numpys_booleans(name, make):
    a, b = np.array([[-1], [2], [np.nan]], np.float32), np.array([2, -3], np.int8)
    expected = getattr(np, name)(a, b)
    result, out = dnnb.compare(make(a), make(b), name), make(~expected.T).T
    assert dnnb.compare(make(a), make(b), name, out=out) is out
    assert result.dtype == out.dtype
    assert result.tolist() == out.tolist() == expected.tolist()


@each_library
def test_a_comparison_selects_and_integers_stay_integers(make):
    a, b = make(np.array([2**30 + 1, -5], np.int32)), make(np.array(3, np.int32))
    result = dnnb.select(dnnb.compare(a, b, "greater"), a, b)
    assert (result.dtype, result.tolist()) == (a.dtype, [2**30 + 1, 3])
