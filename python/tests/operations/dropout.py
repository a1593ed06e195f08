from contextlib import nullcontext
from functools import partial

import pytest
import torch
from support import assert_close, scattered
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

import dnnb
import dnnb.torch as dt

SETTINGS = {"probability": 0.3, "seed": 2**63 + 5}

ARRAY_CASES = {
    "dropout": (
        [(3, 40)],
        partial(dnnb.dropout, **SETTINGS),
        lambda x: x * (dnnb.dropout(torch.ones(x.shape), **SETTINGS) != 0) / 0.7,
        lambda x, _, d: [dnnb.dropout_backward(d, **SETTINGS)],
    ),
}

AUTOGRAD_CASES = {"dropout": (partial(dt.dropout, **SETTINGS), [(3, 4)])}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_pytorchs_dropout_follows_manual_seed_and_saves_no_mask(dtype, inplace, rng):
    x, saved = scattered(rng, 50, 3, 40, dtype=dtype), []

    def call():
        return F.dropout(x * 1 if inplace else x, 0.25, inplace=inplace)

    with dt.backend() as report:
        torch.manual_seed(3)
        with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t.numel()) or t, lambda t: t):
            y = call()
        (dx,) = torch.autograd.grad(y.sum(), x)
        assert not call().equal(y)
        torch.manual_seed(3)
        assert call().equal(y)
    assert (report.dnnb, report.backward, report.pytorch) == ({"dropout": 3}, {"dropout": 1}, {})
    assert (y.dtype, y.stride(), max(saved)) == (dtype, call().stride(), 1)
    assert (y != 0).float().mean().item() == pytest.approx(0.75, abs=0.03)
    assert_close(y, x.double() * (y != 0) / 0.75, terms=1)
    assert_close(dx, (y != 0).double() / 0.75, terms=1)


def test_dropping_nothing_is_not_counted_and_dropping_everything_gives_zeros():
    x = torch.tensor([2.0, -3.0], requires_grad=True)
    with dt.backend() as report:
        assert F.dropout(x, 0.5, training=False) is x
        assert F.dropout(x, 0) is x
        with pytest.raises(RuntimeError, match="between 0 and 1"):
            torch.dropout(x, 2, True)
        assert not report.dnnb + report.pytorch
        y = F.dropout(x, 1)
    assert y.tolist() == torch.autograd.grad(y.sum(), x)[0].tolist() == [0, 0]


def layer(x):
    return F.dropout(F.scaled_dot_product_attention(x, x, F.dropout(x, 0.2).sin(), dropout_p=0.3), 0.4).square()


@pytest.mark.parametrize("is_reentrant", [False, True])
@pytest.mark.parametrize("second", [dt.backend, nullcontext], ids=["second in a block", "second outside"])
def test_a_checkpoints_second_run_draws_the_first_ones_masks(second, is_reentrant, rng):
    """The first runs come to the same seeds, as in a program that compares PyTorch with dnnb."""
    x = scattered(rng, 2, 2, 9, 4)
    for first in dt.backend, nullcontext, dt.backend:
        gradients = []
        for call in layer, partial(checkpoint, layer, use_reentrant=is_reentrant):
            torch.manual_seed(7)
            with first() as report:
                y = call(x)
            with second():
                y.sum().backward()
            assert report is None or (report.dnnb["dropout"], report.unfused) == (2, {})
            gradients.append(x.grad)
            x.grad = None
        assert_close(*gradients, terms=100)


def test_a_compiled_dropout_draws_anew_and_differentiates_its_own_mask():
    x, compiled = torch.ones(200, requires_grad=True), torch.compile(dt.dropout, fullgraph=True, backend="aot_eager")
    first, second = compiled(x), compiled(x)
    assert not first.equal(second)
    assert torch.autograd.grad(first.sum(), x)[0].equal(first)
