import math
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from functools import partial
from itertools import permutations

import numpy as np
import pytest
import torch
from support import assert_close, enabled, scattered
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

import dnnb
import dnnb.torch as dt
from dnnb.torch._operations import dropout as dropout_module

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

BACKEND_CASES, OPINFO_NAMES = {}, {}

ATEN_CASES = {"bernoulli_.float": lambda new: [new(40, 50).contiguous(), 0.3]}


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
@pytest.mark.parametrize("tokens", [9, 70], ids=["small", "large"])
def test_a_seeded_run_has_pytorchs_masks_and_leaves_its_generator_alike(tokens, call, first, second, rng):
    x = scattered(rng, 2, 2, tokens, 4)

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


def outcome_of_draw(x, p, generator):
    return x.bernoulli_(p, generator=generator).clone(), (generator or torch.default_generator).get_state()


def assert_draws_as_pytorch(x, p, generator=None, *, on_dnnb=True):
    source = generator or torch.default_generator
    before = source.get_state()
    expected, expected_state = outcome_of_draw(x, p, generator)
    source.set_state(before)
    x.fill_(3)
    with dt.backend() as report:
        mask, state = outcome_of_draw(x, p, generator)
    assert mask.equal(expected)
    assert state.equal(expected_state)
    assert report.dnnb["bernoulli_"] == on_dnnb


@pytest.mark.parametrize("p", [0, 1e-3, 0.5, 0.9, 1])
@pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.bool, torch.uint8], ids=str
)
def test_dnnb_draws_pytorchs_mask(dtype, p, rng):
    torch.manual_seed(rng.getrandbits(64))
    for _ in range(3):
        assert_draws_as_pytorch(torch.empty(rng.randint(1024, 9000), dtype=dtype), p)
        torch.rand(rng.randint(0, 700))


@pytest.mark.parametrize("words_used", [0, 1, 2, 623, 624, 625])
@pytest.mark.parametrize("count", [1247, 1248, 1249, 2048, 2049])
def test_a_draw_may_start_and_end_anywhere_in_a_generators_block(count, words_used):
    generator, default_state = torch.Generator().manual_seed(count), torch.get_rng_state()
    torch.rand(words_used, generator=generator)
    assert_draws_as_pytorch(torch.empty(count), 0.6, generator)
    assert torch.get_rng_state().equal(default_state)


def test_a_draw_keeps_the_normal_number_that_a_generator_has_in_hand():
    generator = torch.Generator().manual_seed(2)
    torch.randn(1, generator=generator)
    assert_draws_as_pytorch(torch.empty(2000), 0.5, generator)


def test_all_53_bits_decide_an_element():
    numbers = torch.rand(3000, dtype=torch.float64, generator=torch.Generator().manual_seed(1))
    for place in 0, 1500, 2999:
        for p, outcome in (numbers[place].item(), 0), (math.nextafter(numbers[place].item(), 1), 1):
            x = torch.empty(3000)
            assert_draws_as_pytorch(x, p, torch.Generator().manual_seed(1))
            assert x[place] == outcome


def test_a_mask_is_filled_in_pytorchs_order():
    for order in permutations(range(4)):
        assert_draws_as_pytorch(torch.empty(7, 1, 13, 17).permute(order), 0.5)
    assert_draws_as_pytorch(torch.empty(3001)[1:], 0.5)
    assert_draws_as_pytorch(torch.empty(50, 60)[:, ::2], 0.5, on_dnnb=False)
    assert_draws_as_pytorch(torch.empty(3000, dtype=torch.int32), 0.5, on_dnnb=False)


@pytest.mark.parametrize(
    ("x", "p", "message"),
    [(torch.empty(2000), p, "to be in") for p in (-0.1, 1.1, math.nan)]
    + [(torch.empty(50).expand(50, 50), 0.5, "single memory location")],
)
def test_a_bad_draw_raises_pytorchs_error(x, p, message):
    state = torch.get_rng_state()
    with dt.backend(), pytest.raises(RuntimeError, match=message):
        x.bernoulli_(p)
    assert torch.get_rng_state().equal(state)


def test_a_state_that_no_draws_lead_to_is_left_to_pytorch():
    generator = torch.Generator().manual_seed(1)
    state = generator.get_state()
    state.view(torch.int32)[2] = 100  # the words that are left, though none has been used
    assert_draws_as_pytorch(torch.empty(2000), 0.5, generator.set_state(state), on_dnnb=False)


@pytest.mark.parametrize("fault", ["other masks", "another state"])
def test_the_check_notices_a_pytorch_that_draws_otherwise(fault, monkeypatch):
    bernoulli = torch.Tensor.bernoulli_

    def otherwise(x, p, generator):
        if fault == "other masks":
            return bernoulli(x, p + 0.01, generator=generator)
        bernoulli(x, p, generator=generator)
        state = generator.get_state()
        state[0] += 1  # of the first seed, on which no later number depends
        generator.set_state(state)
        return x

    assert dropout_module._knows_pytorchs_stream()
    monkeypatch.setattr(torch.Tensor, "bernoulli_", otherwise)
    assert not dropout_module._knows_pytorchs_stream()


def test_threads_that_share_a_generator_never_draw_the_same_numbers():
    """dnnb draws masks while PyTorch makes one long draw, without the GIL. Only the masks' order may vary."""
    size, alone, shared = 20_000, torch.Generator().manual_seed(4), torch.Generator().manual_seed(4)

    def by_pytorch(count, generator):
        return list(torch.rand(count, size, dtype=torch.float64, generator=generator) < 0.5)

    masks = []
    with enabled(), ThreadPoolExecutor(1) as pool:
        long_draw = pool.submit(by_pytorch, 200, shared)
        while not masks or not wait([long_draw], timeout=0.001).done:
            masks.append(torch.empty(size, dtype=torch.bool).bernoulli_(generator=shared))
    masks += long_draw.result()
    assert {bytes(mask.numpy()) for mask in masks} == {bytes(mask.numpy()) for mask in by_pytorch(len(masks), alone)}
    assert shared.get_state().equal(alone.get_state())


def test_dropout_saves_what_it_saves_without_dnnb():
    x = torch.randn(8, 4, 9, 9).to(memory_format=torch.channels_last).requires_grad_()

    def run():
        torch.manual_seed(1)
        y = F.dropout(x, 0.3)
        return y, y.grad_fn._saved_other

    with dt.backend() as report:
        outcome = run()
    assert all(map(torch.equal, outcome, run()))
    assert report.dnnb.total() == 1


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
