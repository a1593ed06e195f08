from functools import partial

import numpy as np
import pytest
import torch
from support import assert_close, assert_same_derivatives, ramp, scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt
from dnnb.torch._operations import dropout as dropout_module

MASK = torch.tensor([[True, False, True, True], [False] * 4, [True] * 4])
OFFSETS = torch.tensor([1, -1])


def log_sum_exp(q, k, v):
    lse = np.empty(q.shape[:-1])
    dnnb.attention(q, k, v, lse=lse)
    return lse


sdpa = F.scaled_dot_product_attention


def bool_mask(q, k):
    """Its first row hides every key."""
    return torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).tril(-1)


def heads(new):
    return [new(2, 3, 4, 5).contiguous().transpose(1, 2), new(2, 2, 6, 5).contiguous(), new(2, 2, 6, 5).contiguous()]


def flash_backward_arguments(new):
    inputs = heads(new)
    results = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(*inputs, 0, True)
    return [new(*inputs[0].shape).contiguous(), *inputs, *results, 0, True]


ARRAY_CASES = {
    "attention": (
        [(2, 3, 4), (2, 5, 4), (2, 5, 6)],
        dnnb.attention,
        F.scaled_dot_product_attention,
        lambda q, k, v, y, d: dnnb.attention_backward(q, k, v, None, y, log_sum_exp(q, k, v), d),
    ),
}

AUTOGRAD_CASES = {
    "attention masked": (partial(dt.attention, mask=MASK), [(3, 2), (4, 2), (4, 3)]),
    "attention grouped": (partial(dt.attention, causal=True, scale=0.7), [(1, 2, 3, 2), (1, 1, 3, 2), (1, 1, 3, 2)]),
    "attention with a bias and dropout": (
        partial(dt.attention, dropout=0.3, seed=1, window=2, key_lengths=torch.tensor([3, 2])),
        [(2, 2, 3, 2), (2, 1, 3, 2), (2, 1, 3, 2), (2, 3, 3)],
    ),
    "attention with a dropout mask": (partial(dt.attention, dropout=0.3, dropout_mask=MASK), [(3, 2), (4, 2), (4, 3)]),
    "attention with a cap and sinks": (
        lambda q, k, v, sinks: dt.attention(q, k, v, sinks=sinks, soft_cap=2, causal=True, causal_offsets=OFFSETS),
        [(2, 2, 3, 2), (2, 1, 4, 2), (2, 1, 4, 2), (2,)],
    ),
    "attention of short queries": (partial(dt.attention, query_lengths=torch.tensor(2)), [(3, 2), (4, 2), (4, 3)]),
}


BACKEND_CASES = {
    "attention": (sdpa, "hmk hnk hnv"),
    "attention causal": (lambda q, k, v: sdpa(q, k, v, is_causal=True, scale=0.3), "bhmk bhnk bhnk"),
    "attention bool mask": (lambda q, k, v: sdpa(q, k, v, bool_mask(q, k).expand(len(q), 1, -1, -1)), "bhmk bhnk bhnv"),
    "attention float mask": (lambda q, k, v: sdpa(q, k, v, attn_mask=ramp(k.shape[-2], q)[None]), "bhmk bhnk bhnk"),
    "attention with a bias": (sdpa, "bhmk bhnk bhnk hmn"),
    "attention grouped": (lambda q, k, v: sdpa(q, k, v, enable_gqa=True), "b4mk b2nk b2nk"),
}

OPINFO_NAMES = {"nn.functional.scaled_dot_product_attention": 1}

ATEN_CASES = {
    "_scaled_dot_product_flash_attention_for_cpu": heads,
    "_scaled_dot_product_flash_attention_for_cpu_backward": flash_backward_arguments,
}


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16], ids=str)
def test_dnnbs_attention_drops_what_its_dropout_would(dtype, rng):
    inputs = [scattered(rng, 2, 3, 20, 4, dtype=dtype) for _ in range(3)]
    shown = torch.arange(20) < torch.tensor([20, 11]).view(2, 1, 1, 1)

    def by_steps(q, k, v):
        return dt.dropout((q @ k.mT / 2).masked_fill(~shown, -torch.inf).softmax(-1), 0.2) @ v

    outcomes = []
    for call in lambda *xs: by_steps(*[x.double() for x in xs]), partial(dt.attention, mask=shown, dropout=0.2):
        torch.manual_seed(5)
        result = call(*inputs)
        outcomes.append([result, *torch.autograd.grad(result.sum(), inputs)])
    for wanted, got in zip(*outcomes, strict=True):
        assert_close(got, wanted, terms=80, dtype=dtype)


# The shapes of q, of k and v, and of a bias, and the other arguments.
WITH_DROPOUT = {
    "plain": ([(2, 3, 50, 8), (2, 3, 60, 8)], {}),
    "causal": ([(2, 3, 50, 8), (2, 3, 60, 8)], {"is_causal": True, "scale": 0.3}),
    "grouped": ([(2, 4, 50, 8), (2, 2, 60, 8)], {"enable_gqa": True}),
    "one key head": ([(6, 50, 8), (1, 60, 8)], {}),
    "no heads": ([(130, 8), (300, 8)], {}),
    "one query": ([(3, 2, 4, 1, 8), (3, 2, 4, 700, 8)], {}),
    "padded": ([(2, 3, 50, 8), (2, 3, 60, 8)], {"attn_mask": torch.arange(60) < torch.tensor([[[[60]]], [[[9]]]])}),
    "with a bias": ([(2, 3, 50, 8), (2, 3, 60, 8), (3, 50, 60)], {}),
}


def seeded_attention(inputs, options):
    """The result without autograd, then the result with it and its gradients, and the generator's state."""
    torch.manual_seed(11)
    with torch.no_grad():
        first = sdpa(*inputs, dropout_p=0.2, **options)
    second = sdpa(*inputs, dropout_p=0.2, **options)
    incoming = torch.randn(second.shape).bfloat16().to(second.dtype)
    return [first, second, *torch.autograd.grad(second, inputs, incoming)], torch.get_rng_state()


@pytest.mark.parametrize("knows_stream", [True, False], ids=["dnnb draws", "PyTorch draws"])
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(("shapes", "options"), WITH_DROPOUT.values(), ids=WITH_DROPOUT)
def test_fused_attention_drops_what_pytorch_drops(shapes, options, dtype, knows_stream, rng, monkeypatch):
    if not knows_stream:
        monkeypatch.setattr(dropout_module, "_KNOWS_PYTORCHS_STREAM", False)
    inputs = [scattered(rng, *shape, dtype=dtype) for shape in (*shapes[:2], *shapes[1:])]
    with dt.backend() as report:
        outcome, state = seeded_attention(inputs, options)
    assert state.equal(seeded_attention(inputs, options)[1])
    exact, _ = seeded_attention([x.double() for x in inputs], options)
    for got, wanted in zip(outcome, exact, strict=True):
        assert_close(got, wanted, terms=700 * 8)
    assert (report.dnnb["scaled_dot_product_attention"], report.unfused) == (2, {})
    assert report.dnnb["bernoulli_"] == 2 * knows_stream


def test_a_call_that_is_not_fused_after_all_draws_once(rng):
    inputs = [scattered(rng, 3, tokens, 4) for tokens in (50, 60, 60)]
    with dt.backend() as report, torch.autograd.graph.saved_tensors_hooks(lambda x: x, lambda x: x):
        _, state = seeded_attention(inputs, {})
    assert state.equal(seeded_attention(inputs, {})[1])
    assert (report.dnnb["scaled_dot_product_attention"], report.unfused.total()) == (1, 1)


def test_fused_attention_with_dropout_has_pytorchs_second_derivatives(rng):
    x = scattered(rng, 2, 100, 4)

    def second_derivative():
        torch.manual_seed(2)
        (dx,) = torch.autograd.grad(sdpa(x, x, x, dropout_p=0.4).square().sum(), x, create_graph=True)
        return torch.autograd.grad(dx.square().sum(), x)[0]

    with dt.backend() as report:
        got = second_derivative()
    assert not report.unfused
    assert_close(got, second_derivative(), terms=400)


def test_pytorchs_own_kernel_skips_padded_keys():
    q, k, v = torch.randn(3, 2, 2, 100, 8).requires_grad_()
    shown = torch.arange(100) < torch.tensor([100, 30]).view(2, 1, 1, 1)
    with dt.backend():
        result = sdpa(q, k, v.masked_fill(~shown.mT, torch.nan), shown)
        (dq,) = torch.autograd.grad(result.sum(), q)
    exact = sdpa(q.double(), k.double(), v.double(), shown)
    assert_close(result, exact, terms=100)
    assert_close(dq, torch.autograd.grad(exact.sum(), q)[0], terms=800)


def test_arrays_take_a_boolean_mask_and_give_a_masks_gradient():
    q, v, lse, dmask = np.zeros((1, 1)), np.array([[1.0], [3.0], [9.0]]), np.empty(1), np.empty(3)
    assert dnnb.attention(q, v, v, np.array([True, True, False])).item() == 2
    settings = {"key_lengths": np.array(2)}
    result = dnnb.attention(q, v, v, np.zeros(3), lse=lse, **settings)
    dnnb.attention_backward(
        q, v, v, np.zeros(3), result, lse, np.ones((1, 1)), out=(None, None, None, dmask), **settings
    )
    assert dmask.tolist() == pytest.approx([-0.5, 0.5, 0])


def test_arrays_take_a_dropout_mask_in_the_place_of_a_seed():
    q, v, lse = np.zeros((1, 1)), np.array([[1.0], [3.0], [9.0], [27.0]]), np.empty(1)
    settings = {"dropout": 0.5, "dropout_mask": np.array([True, False, True, False])}
    result = dnnb.attention(q, v, v, lse=lse, **settings)
    assert result.item() == 5
    dv = dnnb.attention_backward(q, v, v, None, result, lse, np.ones((1, 1)), **settings)[2]
    assert dv.ravel().tolist() == pytest.approx([0.5, 0, 0.5, 0])


def test_a_cap_sinks_and_offsets_follow_their_formula(rng):
    def by_steps(q, k, v, sinks):
        shown = torch.stack([torch.ones(1, 3, 5).tril(1 + offset) for offset in OFFSETS.tolist()])
        terms = (2 * (q @ k.mT / 2 / 2).tanh()).exp() * shown
        return terms / (terms.sum(-1, keepdim=True) + sinks.exp()[:, None, None]) @ v

    def fused(q, k, v, sinks):
        return dt.attention(q, k, v, sinks=sinks, soft_cap=2, causal=True, causal_offset=1, causal_offsets=OFFSETS)

    shapes = (2, 2, 3, 4), (2, 2, 5, 4), (2, 2, 5, 4), (2,)
    assert_same_derivatives(fused, by_steps, [scattered(rng, *shape) for shape in shapes], rng)


def test_sinks_of_arrays_get_a_gradient():
    zero, one, sinks, lse = np.zeros((1, 1, 1)), np.ones((1, 1, 1)), np.zeros(1), np.empty((1, 1))
    result = dnnb.attention(zero, zero, one, sinks=sinks, lse=lse)
    *_, dmask, dsinks = dnnb.attention_backward(zero, zero, one, None, result, lse, one, sinks=sinks)
    assert dmask is None
    assert [result.item(), dsinks.item()] == pytest.approx([0.5, -0.25], rel=1e-14)
