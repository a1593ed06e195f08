from contextlib import nullcontext
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from support import FLOATS, assert_close, scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

INDICES, OFFSETS = torch.tensor([1, 0, 1, 1, 1, 0]), torch.tensor([0, 3, 3, 5])
WITH_END = torch.tensor([0, 3, 3, 5, 6])
BAG_OF_EACH, SIZES = torch.tensor([0, 0, 0, 2, 2, 3]), torch.tensor([3, 0, 2, 1])
SUM, MEAN, MAX = range(3)

ARRAY_CASES = {
    "embedding_bag": (
        [(3, 4), (6,)],
        lambda table, weights, **out: dnnb.embedding_bag(table, INDICES, OFFSETS, weights, mode="sum", **out),
        lambda table, weights: F.embedding_bag(INDICES, table, OFFSETS, mode="sum", per_sample_weights=weights),
        lambda table, weights, _, d: dnnb.embedding_bag_backward(table, INDICES, OFFSETS, weights, d, mode="sum"),
    ),
}


def weighted(table, weights):
    return dt.embedding_bag(table, INDICES.view(2, 3), None, weights, mode="sum", padding_index=0)


BAGS = partial(dt.embedding_bag, indices=INDICES)
AUTOGRAD_CASES = {
    "mean of bags": (partial(BAGS, offsets=WITH_END.int(), has_last_offset=True, padding_index=-3), [(3, 2)]),
    "maximum of bags": (partial(BAGS, offsets=OFFSETS, mode="max"), [(3, 2)]),
    "weighted bags": (weighted, [(3, 2), (2, 3)]),
}

BACKEND_CASES = {
    "mean of bags": (partial(F.embedding_bag, INDICES.view(2, 3), padding_idx=0), "mn"),
    "maximum of bags": (partial(F.embedding_bag, INDICES, offsets=OFFSETS, mode="max"), "mn"),
    "weighted bags": (
        lambda table, weights: F.embedding_bag(INDICES, table, OFFSETS, mode="sum", per_sample_weights=weights),
        "mn 6",
    ),
}

OPINFO_NAMES = {}  # some of PyTorch's samples change the table, so test_opinfo.py has a test for them

ATEN_CASES = {
    "_embedding_bag": lambda new: [new(3, 4), INDICES, OFFSETS, False, MAX],
    "_embedding_bag_forward_only": lambda new: [new(3, 4), INDICES, WITH_END, False, SUM, False, new(6), True],
    "_embedding_bag_backward": lambda new: [
        *(new(4, 2), INDICES, OFFSETS, BAG_OF_EACH, SIZES, SIZES),
        *(3, False, MEAN, False, None),
    ],
    "_embedding_bag_per_sample_weights_backward": lambda new: [
        *(new(4, 2), new(3, 2), INDICES, OFFSETS, BAG_OF_EACH),
        *(SUM, 0),
    ],
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("operator", ["_embedding_bag", "_embedding_bag_forward_only"])
def test_what_forward_saves_is_exactly_pytorchs(operator, dtype, rng):
    call = getattr(torch.ops.aten, operator)
    table, weights = torch.randn(3, 8).to(dtype), torch.randn(12).to(dtype)
    kinds = (SUM, None), (SUM, weights[:6]), (SUM, weights[::2]), (MEAN, None), (MAX, None)
    choices = product(kinds, (table, table[:, ::2]), (OFFSETS, WITH_END), (-1, 1))
    for (mode, each_weights), each_table, offsets, padding in choices:
        lists = [x.to(rng.choice([torch.int32, torch.int64])) for x in (INDICES, offsets)]
        arguments = each_table, *lists, False, mode, False, each_weights, offsets is WITH_END, padding
        with dt.backend() as report:
            y, *saved = call(*arguments)
        expected, *their_saved = call(*arguments)
        assert report.dnnb == {operator: 1}
        assert_close(y, expected, terms=len(INDICES))
        torch.testing.assert_close(saved, their_saved, rtol=0, atol=0)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("padding", [None, 1])
def test_either_pass_may_run_without_dnnb(mode, padding, rng):
    table, incoming, gradients = scattered(rng, 3, 4), torch.randn(4, 4, dtype=torch.float64), []
    for in_forward, in_backward in product((nullcontext, dt.backend), repeat=2):
        with in_forward():
            y = F.embedding_bag(INDICES, table, WITH_END, mode=mode, include_last_offset=True, padding_idx=padding)
        with in_backward():
            gradients += torch.autograd.grad(y, table, incoming)
    for gradient in gradients[1:]:
        assert_close(gradient, gradients[0], terms=len(INDICES))


@pytest.mark.parametrize(("mode", "forward_calls"), [("sum", 0), ("mean", 1)])
def test_a_large_plain_sum_has_only_its_gradient_on_dnnb(mode, forward_calls):
    table, indices = torch.ones(2, 64, requires_grad=True), torch.ones(64, 8, dtype=torch.int64)
    with dt.backend() as report:
        F.embedding_bag(indices, table, mode=mode).sum().backward()
    assert (report.dnnb["_embedding_bag"], report.backward["_embedding_bag_backward"]) == (forward_calls, 1)
    assert table.grad[:, 0].tolist() == [0, 512 if mode == "sum" else 64]


def test_a_last_offset_short_of_the_end_is_left_to_pytorch():
    call = partial(F.embedding_bag, INDICES, torch.ones(2, 2), OFFSETS, mode="sum", include_last_offset=True)
    with dt.backend() as report:
        result = call()
    assert result.equal(call())
    assert [reason for _, reason in report.pytorch] == ["a last offset that is not the end of the indices"]


@pytest.mark.parametrize(("mode", "expected"), [("sum", [0, 6]), ("mean", [0, 3]), ("max", [0, 4])])
def test_an_empty_bag_gives_zeros(mode, expected):
    table, indices, offsets = np.array([[2.0], [4], [30]]), np.arange(3), np.array([0, 0, 2])
    assert dnnb.embedding_bag(table, indices, offsets, mode=mode, has_last_offset=True).ravel().tolist() == expected


def test_a_maximums_gradient_needs_max_indices():
    table, indices, dy = np.array([[1.0, 5], [3, 2]]), np.array([[0, 1]]), np.array([[7.0, 9]])
    rows = np.empty((1, 2), np.int32)
    dnnb.embedding_bag(table, indices, mode="max", max_indices=rows)
    dtable, _ = dnnb.embedding_bag_backward(table, indices, None, None, dy, mode="max", max_indices=rows)
    assert dtable.tolist() == [[0, 9], [7, 0]]
    with pytest.raises(dnnb.Error, match="save it in forward"):
        dnnb.embedding_bag_backward(table, indices, None, None, dy, mode="max")


def test_a_sparse_step_of_sgd():
    table, indices = np.ones((3, 1)), np.array([[2, 2, 0]])
    options = {"mode": "sum", "alpha": -0.25, "beta_dtable": 1}
    dnnb.embedding_bag_backward(table.shape, indices, None, None, np.ones((1, 1)), out=(table, None), **options)
    assert table.ravel().tolist() == [0.75, 1, 0.5]
