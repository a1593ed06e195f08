from functools import partial

import numpy as np
import pytest
import torch

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "copy": (
        [(3, 1)],
        lambda x, **k: dnnb.copy(x, (2, 3, 4), **k),
        lambda x: x.expand(2, 3, 4),
        lambda x, _, d: [dnnb.sum(d, (3, 1))],
    ),
    "sum": ([(3, 4)], dnnb.sum, torch.sum, lambda x, _, d: [dnnb.copy(d, (3, 4))]),
}

AUTOGRAD_CASES = {
    "copy": (partial(dt.copy, shape=(2, 3, 2)), [(3, 1)]),
    "sum": (partial(dt.sum, shape=(3, 1)), [(2, 3, 2)]),
    "sum along axes": (partial(dt.sum, axis=(0, -1)), [(2, 3, 2)]),
}

BACKEND_CASES = {}

OPINFO_NAMES = {}

ATEN_CASES = {}


@pytest.mark.parametrize("axis", [0, 1, -1, np.int64(1), (0, 2), [-1, 0, 1], ()])
@pytest.mark.parametrize("make", [np.asarray, torch.tensor])
def test_a_sum_along_axes_is_numpys(make, axis):
    x = np.arange(24.0).reshape(2, 3, 4)
    expected = x.sum(tuple(axis) if isinstance(axis, list) else axis)
    assert np.array_equal(dnnb.sum(make(x), axis=axis), expected)
    out = make(np.ones((*expected.shape, 2)))[..., 0]
    assert dnnb.sum(make(x), axis=axis, out=out, beta=1) is out
    assert np.array_equal(out, expected + 1)


@pytest.mark.parametrize(("truncates", "expected"), [(False, [2, -2]), (True, [1, -1])])
def test_a_cast_to_integers_rounds_or_truncates(truncates, expected):
    x = torch.tensor([1.75, -1.75])
    assert dnnb.copy(x, out=np.empty(2, np.int64), truncates=truncates).tolist() == expected
    assert dt.copy(x, dtype=torch.int8, truncates=truncates).tolist() == expected


def test_a_copy_of_int64_is_exact():
    assert dnnb.copy(np.array([2**62 + 1]), (2,)).tolist() == [2**62 + 1] * 2
