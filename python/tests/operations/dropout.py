from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
import torch
from support import assert_close, enabled, scattered
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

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


def layer(x):
    return F.dropout(F.scaled_dot_product_attention(x, x, F.dropout(x, 0.2).sin(), dropout_p=0.3), 0.4).square()


def cached_contrastive_loss(x):
    """The first run records nothing. A hook puts the generator back for the second, as GradCache does."""
    state = torch.get_rng_state()
    with torch.no_grad():
        cached = layer(x)

    def run_again(gradient):
        with torch.random.fork_rng(), torch.enable_grad():
            torch.set_rng_state(state)
            layer(x).backward(gradient)

    cached.requires_grad_().register_hook(run_again)
    return cached.sin()


def selective_checkpoint(x):
    contexts = partial(create_selective_checkpoint_contexts, [torch.ops.aten.bmm.default])
    return checkpoint(layer, x, use_reentrant=False, context_fn=contexts)


DRAWING = {
    "dropout": F.dropout,
    "in place": lambda x: F.dropout(x * 1, 0.25, inplace=True),
    "of channels": F.dropout2d,
    "attention": lambda x: F.scaled_dot_product_attention(x, x, x, dropout_p=0.5, is_causal=True),
    "a transformer layer": lambda x: nn.TransformerEncoderLayer(4, 2, 8, dtype=x.dtype)(x[0]),
    "a checkpoint": partial(checkpoint, layer, use_reentrant=False),
    "a reentrant checkpoint": partial(checkpoint, layer, use_reentrant=True),
    "a checkpoint that draws anew": partial(checkpoint, layer, use_reentrant=False, preserve_rng_state=False),
    "a selective checkpoint after a plain one": lambda x: DRAWING["a checkpoint"](x) + selective_checkpoint(x),
    "a cached contrastive loss": cached_contrastive_loss,
}


@pytest.mark.parametrize(
    ("first", "second"),
    [(dt.backend, dt.backend), (enabled, enabled), (dt.backend, nullcontext), (nullcontext, enabled)],
    ids=["in blocks", "enabled", "forward only", "backward only"],
)
@pytest.mark.parametrize("call", DRAWING.values(), ids=DRAWING)
def test_a_seeded_run_has_pytorchs_masks_and_leaves_its_generator_alike(call, first, second, rng):
    x = scattered(rng, 2, 2, 9, 4)

    def run(forward_in, backward_in):
        torch.manual_seed(7)
        x.grad = None
        with forward_in():
            y = call(x)
        with backward_in():
            y.sin().sum().backward()
        return y, x.grad, torch.get_rng_state()

    (y, dx, state), (expected_y, expected_dx, expected_state) = run(first, second), run(nullcontext, nullcontext)
    assert state.equal(expected_state)
    assert_close(y, expected_y, terms=100)
    assert_close(dx, expected_dx, terms=100)


def test_dnnbs_own_dropout_follows_manual_seed_and_saves_no_mask(rng):
    x, saved = scattered(rng, 50, 3, 40), []
    torch.manual_seed(3)
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t.numel()) or t, lambda t: t):
        y = dt.dropout(x, 0.25)
    assert not dt.dropout(x, 0.25).equal(y)
    torch.manual_seed(3)
    assert dt.dropout(x, 0.25).equal(y)
    assert max(saved) == 1
    assert (y != 0).float().mean().item() == pytest.approx(0.75, abs=0.03)
    assert_close(torch.autograd.grad(y.sum(), x)[0], (y != 0).double() / 0.75, terms=1)


def test_arrays_ask_for_a_seed_if_anything_may_be_dropped():
    x, lse = np.ones((2, 50)), np.zeros(2)
    for call in (
        partial(dnnb.dropout, x),
        partial(dnnb.dropout_backward, x, probability=0.1),
        partial(dnnb.attention, x, x, x, dropout=0.1),
        partial(dnnb.attention_backward, x, x, x, None, x, lse, x, dropout=0.1),
    ):
        with pytest.raises(TypeError, match="needs seed="):
            call()
        assert np.array_equal(call(offset=3), call(seed=0, offset=3))
    assert (dnnb.dropout(x, probability=0) == 1).all()


def test_a_compiled_dropout_draws_anew_and_differentiates_its_own_mask():
    x, compiled = torch.ones(200, requires_grad=True), torch.compile(dt.dropout, fullgraph=True, backend="aot_eager")
    first, second = compiled(x), compiled(x)
    assert not first.equal(second)
    assert torch.autograd.grad(first.sum(), x)[0].equal(first)


@pytest.mark.parametrize(
    "call",
    [
        dt.dropout,
        lambda x: dt.attention(x, x, x, dropout=0.5),
        partial(F.rms_norm, normalized_shape=[2]),
    ],
)
def test_a_jacobian_by_vmap_over_grad(call, rng):
    x, rows = scattered(rng, 2, 2), torch.eye(4, dtype=torch.float64).view(4, 2, 2)
    with dt.backend():
        y = call(x)

    def pull_back(row):
        return torch.autograd.grad(y, x, row, retain_graph=True)[0]

    assert_close(torch.func.vmap(pull_back)(rows), torch.stack([pull_back(row) for row in rows]), terms=100)


def test_a_seed_is_any_integer():
    x = torch.ones(99)
    assert dt.dropout(x, seed=np.int64(3)).equal(dt.dropout(x, seed=3))
    with pytest.raises(TypeError, match="integer"):
        dt.dropout(x, seed=3.5)
