from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
import torch
from support import assert_close, scattered
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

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


def gradient_after(forward, x):
    torch.manual_seed(7)
    y = forward(x).sum()

    def finish():
        y.backward()
        gradient, x.grad = x.grad, None
        return gradient

    return finish


def in_a_block(function):
    def call(x):
        with dt.backend():
            return function(x)

    return call


@pytest.mark.parametrize("is_reentrant", [False, True])
@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_two_graphs_from_one_seed_each_keep_their_own_masks(order, is_nested, is_reentrant, rng):
    x, inner = scattered(rng, 2, 2, 9, 4), partial(checkpoint, layer, use_reentrant=is_reentrant)
    twice = partial(checkpoint, lambda x: inner(x).sin(), use_reentrant=is_reentrant)
    saving, plain = (twice, lambda x: layer(x).sin()) if is_nested else (inner, layer)
    expected = [gradient_after(each, x)() for each in (in_a_block(plain), plain)[::order]]
    waiting = [gradient_after(each, x) for each in (in_a_block(saving), saving)[::order]]
    for finish, wanted in zip(waiting, expected, strict=True):
        assert_close(finish(), wanted, terms=100)


def test_a_second_run_keeps_its_masks_under_a_mode_and_under_enable_grad(rng):
    x = scattered(rng, 2, 2, 9, 4)
    saving = partial(checkpoint, torch.enable_grad()(layer), use_reentrant=True)
    expected, finish = gradient_after(in_a_block(layer), x)(), gradient_after(in_a_block(saving), x)
    with FlopCounterMode(display=False):
        assert_close(finish(), expected, terms=100)


@pytest.mark.parametrize(
    "call",
    [
        F.dropout,
        lambda x: F.scaled_dot_product_attention(x, x, x, dropout_p=0.5),
        partial(F.rms_norm, normalized_shape=[2]),
    ],
)
def test_a_jacobian_by_vmap_over_grad(call, rng):
    x, rows = scattered(rng, 2, 2), torch.eye(4, dtype=torch.float64).view(4, 2, 2)
    y = in_a_block(call)(x)

    def pull_back(row):
        return torch.autograd.grad(y, x, row, retain_graph=True)[0]

    assert_close(torch.func.vmap(pull_back)(rows), torch.stack([pull_back(row) for row in rows]), terms=100)


def test_a_seed_is_any_integer():
    x = torch.ones(99)
    assert dt.dropout(x, seed=np.int64(3)).equal(dt.dropout(x, seed=3))
    with pytest.raises(TypeError, match="integer"):
        dt.dropout(x, seed=3.5)
