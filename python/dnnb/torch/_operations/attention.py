"""Scaled dot-product attention, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

import dnnb

from ..._options import Math
from .._autograd import (
    Gradients,
    Options,
    apply,
    fills_gradients,
    refuse_gradient,
    save_layouts,
)
from .._translate import autocast, require, require_one_type, translates


class Attention(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        save_layouts(ctx, options, q, k, v)
        lse = None
        if any(ctx.needs_input_grad):
            wide = torch.float64 in (q.dtype, k.dtype, v.dtype)
            lse = q.new_empty(q.shape[:-1], dtype=torch.float64 if wide else torch.float32)
        # Laid out like q, as PyTorch's fused attention has it, the heads join again with no copy.
        like_q = q.ndim == 4 and q.stride(-1) == 1 and q.shape[-1:] == v.shape[-1:] and q.dtype == k.dtype == v.dtype
        result = dnnb.attention(q, k, v, mask, out=torch.empty_like(q) if like_q else None, lse=lse, **options)
        ctx.save_for_backward(q, k, v, mask, result, lse)
        return result

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dresult: Tensor, out: Gradients) -> None:
        q, k, v, mask, result, lse = ctx.saved_tensors
        dnnb.attention_backward(q, k, v, mask, result, lse, dresult, out=out, **ctx.options)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    *,
    scale: float = 0,
    causal: bool = False,
    causal_offset: int = 0,
    math: Math | None = None,
) -> Tensor:
    """softmax(scale * q @ k.mT + mask) @ v. A scale of 0 stands for 1 / sqrt(depth); a boolean mask keeps the True."""
    refuse_gradient("mask", mask)
    if mask is not None and mask.dtype == torch.bool:
        # What was expanded stays so, or a padding mask would grow to the size of the scores.
        distinct = mask[tuple(slice(None if stride else 1) for stride in mask.stride())]
        mask = torch.where(distinct, q.new_zeros(()), -torch.inf).expand(mask.shape)
    return apply(Attention, q, k, v, mask, scale=scale, causal=causal, causal_offset=causal_offset, math=math)


@translates("scaled_dot_product_attention", functional.scaled_dot_product_attention)
def translate_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    require(dropout_p == 0, "dropout")
    require(scale != 0, "a scale of 0")
    if enable_gqa:
        require(query.ndim > 2, "shapes that do not fit")
    else:
        require(key.shape[-3:-2] in (query.shape[-3:-2], (1,)), "shapes that do not fit")
    query, key, value, attn_mask = autocast(query, key, value, attn_mask)
    require_one_type(query, key, value)
    if attn_mask is not None:
        require(not is_causal, "both a mask and is_causal")
        require(attn_mask.ndim >= 2, "shapes that do not fit")
        require(attn_mask.dtype in (torch.bool, torch.float32, query.dtype), "mixed types")
    return attention(query, key, value, attn_mask, scale=scale or 0, causal=is_causal)
