from functools import partial

import numpy as np
import pytest
import torch

import dnnb
import dnnb.torch as dt

LIST, GRID = torch.tensor([1, 0, 1, 1]), torch.tensor([[2, 0], [-1, 2]])


def expanded(x):
    """LIST along x's second dimension, as graph libraries spell it."""
    return LIST[:, None].expand(len(x), -1, x.shape[2])


ARRAY_CASES = {
    "index_select": (
        [(2, 3, 4)],
        partial(dnnb.index_select, indices=GRID, axis=1, wraps=True),
        lambda whole: whole[:, GRID],
        lambda whole, _, d: [dnnb.index_add(whole.shape, GRID, d, axis=1, wraps=True)],
    ),
    "index_add": (
        [(2, 3), (2, 4)],
        lambda whole, selected, **out: dnnb.index_add(whole, LIST, selected, axis=-1, alpha=2, beta=3, **out),
        lambda whole, selected: (3 * whole).index_add(1, LIST, selected, alpha=2),
        lambda whole, selected, _, d: [3 * d, 2 * dnnb.index_select(d, LIST, axis=-1)],
    ),
}


def index_add(whole, selected):
    return dt.index_add(whole, GRID, selected, axis=-1, wraps=True, alpha=-2.0)


AUTOGRAD_CASES = {
    "index_select": (partial(dt.index_select, indices=GRID, axis=1, wraps=True), [(2, 3, 2)]),
    "index_add": (index_add, [(2, 3), (2, 2, 2)]),
}

BACKEND_CASES = {
    "index_select": (lambda x: x.index_select(-2, LIST.int()), "bmn"),
    "index_add": (lambda x, selected: x.index_add(0, LIST, selected, alpha=2), "mn 4n"),
    "gather": (lambda x: x.gather(1, expanded(x)), "bmn"),
    "scatter_add": (lambda x, selected: x.scatter_add(1, expanded(x), selected), "bmn b4n"),
}

OPINFO_NAMES = {"index_select": 0.3, "index_add": 0.3}

ATEN_CASES = {
    "index_select": lambda new: [new(3, 2, 5), 1, LIST],
    "index_add": lambda new: [new(3, 2, 5), -2, LIST, new(3, 4, 5)],
    "gather": lambda new: [new(3, 2, 5), 1, LIST[:, None].expand(3, 4, 5)],
    "scatter_add": lambda new: [new(3, 2, 5), 1, LIST[:, None].expand(3, 4, 5), new(3, 4, 5)],
}


def test_integers_keep_their_type():
    selected = dnnb.index_select(np.array([2**60 + 1, 5]), LIST)
    assert (selected.dtype, selected.tolist()) == (np.int64, [5, 2**60 + 1, 5, 5])


def test_only_out_is_written():
    whole, selected = np.ones(3), np.arange(4.0)
    assert (dnnb.index_add(whole, LIST, selected).tolist(), whole.tolist()) == ([2, 6, 1], [1, 1, 1])
    assert dnnb.index_add(whole, LIST, selected, out=whole) is whole
    assert whole.tolist() == [2, 6, 1]


def test_a_bad_index_leaves_out_as_it_was():
    out = np.ones(2)
    with pytest.raises(dnnb.Error, match="indices"):
        dnnb.index_add(np.zeros(2), np.array([0, 2]), np.ones(2), out=out)
    assert out.tolist() == [1, 1]


def test_repeated_indices_are_summed_before_they_are_rounded():
    ones, total = torch.ones(1024, 2, dtype=torch.bfloat16), torch.zeros(1, 2, dtype=torch.bfloat16)
    with dt.backend():
        total.index_add_(0, torch.zeros(1024, dtype=torch.int64), ones)
    assert total.tolist() == [[1024, 1024]]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.gather(1, torch.tensor([[2, 0], [1, 1], [0, 2]])),
        lambda x: x.gather(0, LIST[:, None].expand(4, 2)),
        lambda x: x.scatter_add(0, torch.tensor([[2, 0, 1]]), x[:1]),
        lambda x: x.scatter_add(0, LIST[:2, None].expand(2, 3), x),
        lambda x: x.bool().index_select(0, LIST),
        lambda x: x.long().index_add(0, LIST[:3], x.long()),
        lambda x: x.index_select(0, LIST[:0]),
        lambda x: x[0, 0].index_select(0, LIST[1]),
        lambda x: x.index_add(1, LIST.repeat(100), torch.ones(3, 400)),
    ],
)
def test_what_dnnb_gains_nothing_on_stays_pytorchs_and_out_of_the_report(call):
    x = torch.arange(9.0).view(3, 3)
    with dt.backend() as report:
        result = call(x)
    torch.testing.assert_close(result, call(x), rtol=0, atol=0)
    assert (report.dnnb, report.pytorch) == ({}, {})


@pytest.mark.parametrize("bad", [-1, 3])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, indices: x.index_select(0, indices),
        lambda x, indices: x.index_add(0, indices, x[:1]),
        lambda x, indices: x.gather(0, indices.expand(1, 3)),
        lambda x, indices: x.scatter_add(0, indices.expand(1, 3), x[:1]),
    ],
)
def test_a_bad_index_gives_pytorchs_error(call, bad):
    x, indices = torch.ones(3, 3), torch.tensor([bad])
    with pytest.raises((RuntimeError, IndexError)) as expected:
        call(x, indices)
    with dt.backend(), pytest.raises(expected.type) as actual:
        call(x, indices)
    assert str(actual.value) == str(expected.value)
