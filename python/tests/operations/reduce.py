from functools import partial
from math import inf, nan

import numpy as np
import pytest
import torch
from support import assert_same_derivatives, scattered

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "reduce": (
        [(3, 4, 2)],
        partial(dnnb.reduce, operation="norm", axis=1),
        partial(torch.linalg.vector_norm, dim=1),
        lambda x, _, d: [dnnb.reduce_backward(x, "norm", d, axis=1)],
    ),
}

AUTOGRAD_CASES = {
    "mean": (partial(dt.reduce, operation="mean", shape=(3, 1)), [(2, 3, 2)]),
    "norm along axes": (partial(dt.reduce, operation="norm", axis=(0, -1), order=3), [(2, 3, 2)]),
}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}

ALONG_OUTER_AXES = {
    "mean": lambda x: x.mean((0, 2)),
    "minimum": lambda x: x.amin((0, 2)),
    "maximum": lambda x: x.amax((0, 2)),
    "product": lambda x: x.prod(2).prod(0),
    "norm": lambda x: torch.linalg.vector_norm(x, dim=(0, 2)),
}
each_library = pytest.mark.parametrize("make", [np.asarray, torch.tensor])


@pytest.mark.parametrize("name", ALONG_OUTER_AXES)
def test_each_reduction_is_pytorchs_with_ties_and_zeros(name, rng):
    x = scattered(rng, 2, 5, 3)
    x.detach().round_()
    assert_same_derivatives(partial(dt.reduce, operation=name, axis=(0, 2)), ALONG_OUTER_AXES[name], [x], rng)


@each_library
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_argmin_and_argmax_are_numpys(axis, make):
    x = np.array([[3, 1, 3, 1], [inf, nan, 2, nan], [-inf] * 4])
    assert dnnb.argmin(make(x), axis).tolist() == x.argmin(axis).tolist()
    assert dnnb.argmax(make(x), axis).tolist() == x.argmax(axis).tolist()


@each_library
def test_indices_lead_the_gradient_to_one_of_equal_values(make):
    x, indices, dy = make(np.array([[5.0, 5], [1, 0]])), make(np.empty(2, np.int32)), make(np.array([2.0, 4]))
    assert dnnb.reduce(x, "maximum", axis=1, indices=indices, last_index=True).tolist() == [5, 1]
    assert indices.tolist() == [1, 0]
    assert dnnb.reduce_backward((2, 2), "maximum", dy, axis=1, indices=indices).tolist() == [[0, 2], [4, 0]]
    assert dnnb.reduce_backward(x, "maximum", dy, axis=1).tolist() == [[1, 1], [4, 0]]


def test_an_extreme_of_integers_is_an_integer_and_a_mean_is_not():
    x = np.array([2**30 + 1, 2], np.int32)
    assert dnnb.reduce(x, "maximum").item() == dt.reduce(torch.tensor(x), "maximum").item() == 2**30 + 1
    assert dnnb.reduce(np.array([1, 2], np.uint8), "mean").item() == 1.5


def test_booleans_reduce_as_bytes():
    x = np.array([[False, True], [False, False]])
    assert dnnb.reduce(x, "maximum", axis=1).tolist() == [1, 0]
    assert dnnb.argmax(x) == 1


def test_shapes_that_would_mislead_are_refused():
    x = np.ones((2, 3, 4))
    with pytest.raises(TypeError, match="write axis=1"):
        dnnb.reduce(x, "mean", 1)
    with pytest.raises(ValueError, match=r"dy's is \(4, 2\)"):
        dnnb.reduce_backward(x, "mean", np.ones((4, 2)), axis=1)
