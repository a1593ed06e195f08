"""Attention, and the rotary embedding that comes before it."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from .draw import PACKED, Draw, Problem, operation

HEADS = (*PACKED, "heads-inside")


def any_attention(draw: Draw, *, has_mask: bool, dropout: float) -> Problem:
    batch, key_heads, group = draw.size(32), draw.size(16), draw.choice(1, 1, 1, 2, 4)
    heads, queries, depth = key_heads * group, draw.size(2048), draw.choice(32, 64, 64, 128, draw.size(256))
    keys = queries if draw.chance(0.6) else draw.size(2048)
    scores = batch * heads * queries * keys
    draw.limit(max(scores, batch * heads * max(queries, keys) * depth), 2 * scores * depth)
    layout = [draw.choice(*HEADS)]
    q = draw.tensor((batch, heads, queries, depth), layout)
    k, v = (draw.tensor((batch, key_heads, keys, depth), layout) for _ in range(2))

    mask = None
    if has_mask:
        mask = draw.tensor((draw.choice(1, batch), draw.choice(1, 1, heads), draw.choice(1, queries), keys), PACKED)
        if draw.options(boolean=draw.chance(0.5))["boolean"]:
            mask = mask > -1
            mask[..., 0] = True
    options = draw.options(causal=not has_mask and draw.chance(0.5), dropout=dropout)
    pytorch = partial(
        functional.scaled_dot_product_attention,
        attn_mask=mask,
        dropout_p=dropout,
        is_causal=options["causal"],
        enable_gqa=group > 1,
    )
    # PyTorch too rounds the probabilities of bf16 attention.
    options |= {"seed": 1, "math": "bf16" if draw.dtype is torch.bfloat16 else "default"}
    lse = draw.statistics(batch, heads, queries)
    return Problem(
        (q, k, v),
        pytorch,
        partial(dnnb.attention, mask=mask, lse=lse, **options),
        lambda result, dresult: dnnb.attention_backward(q, k, v, mask, result, lse, dresult, **options),
        is_random=dropout > 0,
    )


@operation()
def attention(draw: Draw) -> Problem:
    return any_attention(draw, has_mask=False, dropout=0)


@operation()
def attention_masked(draw: Draw) -> Problem:
    return any_attention(draw, has_mask=True, dropout=0)


@operation()
def attention_dropout(draw: Draw) -> Problem:
    return any_attention(draw, has_mask=draw.chance(0.3), dropout=0.1)


def draw_heads(draw: Draw) -> list[Tensor]:
    """q, k and v of self-attention."""
    batch, heads, tokens, depth = draw.size(32), draw.size(16), draw.size(2048), draw.choice(32, 64, 64, 128)
    scores = batch * heads * tokens * tokens
    draw.limit(max(scores, batch * heads * tokens * depth), 2 * scores * depth)
    layout = [draw.choice(*HEADS)]
    return [draw.tensor((batch, heads, tokens, depth), layout) for _ in range(3)]


@operation()
def attention_capped(draw: Draw) -> Problem:
    """PyTorch's fused attention has no soft cap, so its side is in steps."""
    q, k, v = draw_heads(draw)
    cap, lse = draw.options(soft_cap=draw.choice(5, 50))["soft_cap"], draw.statistics(*q.shape[:-1])
    scale = q.shape[-1] ** -0.5 / cap
    return Problem(
        (q, k, v),
        lambda q, k, v: (cap * (scale * q @ k.mT).tanh()).softmax(-1) @ v,
        partial(dnnb.attention, lse=lse, soft_cap=cap),
        lambda result, dresult: dnnb.attention_backward(q, k, v, None, result, lse, dresult, soft_cap=cap),
    )


@operation()
def attention_sinks(draw: Draw) -> Problem:
    """PyTorch's fused attention has no gradient for its lse or its mask, so its side is in steps."""
    q, k, v = draw_heads(draw)
    sinks, lse = draw.values(q.shape[1:2]), draw.statistics(*q.shape[:-1])

    def pytorch(q: Tensor, k: Tensor, v: Tensor, sinks: Tensor) -> Tensor:
        column = sinks[:, None, None].expand(*q.shape[:-1], 1)
        return torch.cat((q * q.shape[-1] ** -0.5 @ k.mT, column), -1).softmax(-1)[..., :-1] @ v

    return Problem(
        (q, k, v, sinks),
        pytorch,
        lambda q, k, v, sinks: dnnb.attention(q, k, v, sinks=sinks, lse=lse),
        lambda result, dresult: dnnb.attention_backward(q, k, v, None, result, lse, dresult, sinks=sinks),
    )


@operation()
def rotary(draw: Draw) -> Problem:
    """PyTorch has no such operator, so its side is the formula that transformers uses."""
    batch, heads, tokens, pairs = draw.shape(32, 32, 2048, 64)
    draw.limit(2 * batch * heads * tokens * pairs)
    x, angles = draw.tensor((batch, heads, tokens, 2 * pairs), HEADS), draw.values((tokens, pairs))
    cos, sin = angles.cos(), angles.sin()
    wide_cos, wide_sin = cos.repeat(1, 2), sin.repeat(1, 2)

    def pytorch(x: Tensor) -> Tensor:
        return x * wide_cos + torch.cat((-x[..., pairs:], x[..., :pairs]), -1) * wide_sin

    return Problem((x,), pytorch, lambda x: dnnb.rotary(x, cos, sin), lambda _, dy: dnnb.rotary_backward(dy, cos, sin))
