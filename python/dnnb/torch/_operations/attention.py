"""Scaled dot-product attention, under PyTorch."""

from collections.abc import Collection
from math import inf, sqrt
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from ..._options import Math
from .._kernels import fuses, needs_gradient, require_free_saving
from .._layouts import empty
from .._operator import (
    Operator,
    Options,
    apply,
    result_dtype,
    work_dtype,
)
from .._seeds import as_integer, as_tensor
from .dropout import dropped

_attention_forward = kernels["dnnb_attention_forward"]

# A fused call that autograd records costs about 80 us. On Zen 5 it overtakes the steps at about so many scores.
_MIN_FUSED_SCORES = 1 << 15


def _lengths_hide(lengths: Tensor | None, count: int, scores: Tensor) -> Tensor:
    """True past each sequence's length, in a shape that broadcasts to [..., heads, count]."""
    if lengths is None:
        return scores.new_zeros(count, dtype=torch.bool)
    return torch.arange(count) >= (lengths[..., None, None] if scores.ndim > 2 else lengths)


class Attention(Operator):
    """A mask is one of two tensors, since only the bias, which is added, has a gradient."""

    name, inputs, results = "attention", "q k v bias?", "result lse"
    constants = "shown? query_lengths? key_lengths? seed? dropout_mask?"
    options = "float scale, bool causal, SymInt causal_offset, SymInt window, float dropout, ScalarType? dtype"

    @staticmethod
    def allocate(q: Tensor, k: Tensor, v: Tensor, *others: Any, dtype: Any, **options: Any) -> list[Tensor]:
        # Laid out like q, as PyTorch's fused attention has it, the heads join again with no copy.
        if q.ndim == 4 and q.stride(-1) == 1 and q.shape[-1:] == v.shape[-1:] and q.dtype == k.dtype == v.dtype:
            result = torch.empty_like(q, dtype=dtype)
        else:
            result = q.new_empty(q.shape[:-1] + v.shape[-1:], dtype=dtype or result_dtype(q, k, v))
        return [result, q.new_empty(q.shape[:-1], dtype=work_dtype(q, k, v))]

    @staticmethod
    def forward(*tensors: Any, dtype: Any, **options: Any) -> None:
        q, k, v, bias, shown, query_lengths, key_lengths, seed, dropout_mask, result, lse = tensors
        options |= {"query_lengths": query_lengths, "key_lengths": key_lengths}
        options |= {"seed": as_integer(seed), "dropout_mask": dropout_mask}
        dnnb.attention(q, k, v, shown if bias is None else bias, out=result, lse=lse, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return [*super().reads(wanted, options), "result", "lse"]

    @staticmethod
    def backward(*tensors: Any, dtype: Any, **options: Any) -> None:
        q, k, v, bias, shown, query_lengths, key_lengths, seed, dropout_mask, result, lse, dresult, out = tensors
        options |= {"query_lengths": query_lengths, "key_lengths": key_lengths}
        options |= {"seed": as_integer(seed), "dropout_mask": dropout_mask}
        dnnb.attention_backward(q, k, v, shown if bias is None else bias, result, lse, dresult, out=out, **options)

    @staticmethod
    def formula(*tensors: Any, **options: Any) -> Tensor:
        q, k, v, bias, shown, query_lengths, key_lengths, seed, dropout_mask = tensors
        if q.ndim > 2 and k.shape[-3]:
            k, v = (x.repeat_interleave(q.shape[-3] // k.shape[-3], -3) for x in (k, v))
        scores = q @ k.mT * (options["scale"] or 1 / sqrt(max(q.shape[-1], 1)))
        if bias is not None:
            scores = scores + bias
        queries, keys = scores.shape[-2:]
        ahead = torch.arange(keys) - torch.arange(queries)[:, None] - options["causal_offset"]
        hidden = (ahead > 0) & options["causal"] | (ahead <= -options["window"]) & (options["window"] > 0)
        hidden = hidden | _lengths_hide(query_lengths, queries, scores)[..., :, None]
        hidden = hidden | _lengths_hide(key_lengths, keys, scores)[..., None, :]
        scores = scores.masked_fill(hidden if shown is None else hidden | (shown == 0), -inf)
        sees_nothing = scores.isneginf().all(-1, keepdim=True)
        weights = scores.masked_fill(sees_nothing, 0).softmax(-1).masked_fill(sees_nothing, 0)
        dropout = options["dropout"]
        if dropout_mask is not None:
            weights = weights * (dropout_mask != 0) * (1 / (1 - dropout) if dropout < 1 else 0)
        elif dropout:
            weights = dropped(weights, dropout, seed)
        result: Tensor = weights @ v
        return result


def _distinct(mask: Tensor) -> Tensor:
    """Less what was expanded, or a copy of a padding mask would have the size of the scores."""
    return mask[tuple(slice(None if stride else 1) for stride in mask.stride())]


def _bias_and_shown(mask: Tensor | None) -> tuple[Tensor | None, Tensor | None]:
    return (mask, None) if mask is None or mask.is_floating_point() else (None, mask)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    *,
    query_lengths: Tensor | None = None,
    key_lengths: Tensor | None = None,
    scale: float = 0,
    causal: bool = False,
    causal_offset: int = 0,
    window: int = 0,
    dropout: float = 0,
    seed: int | None = None,
    dropout_mask: Tensor | None = None,
    math: Math | None = None,
) -> Tensor:
    """dropout(softmax(scale * q @ k.mT + mask)) @ v. A boolean mask keeps the True.

    A scale of 0 stands for 1 / sqrt(depth). Dropout keeps the weights where a boolean dropout_mask is True. Without
    that or a seed, it takes a seed from PyTorch's generator.
    """
    constants = query_lengths, key_lengths, as_tensor(seed) if dropout and dropout_mask is None else None, dropout_mask
    options: Options = {"scale": scale, "causal": causal, "causal_offset": causal_offset, "window": window}
    options |= {"dropout": dropout, "dtype": None, "math": math}
    return apply(torch.ops.dnnb.attention, q, k, v, *_bias_and_shown(mask), *constants, **options)


@fuses("scaled_dot_product_attention", min_elements=_MIN_FUSED_SCORES)
def _drop_or_record(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, dropout: float, causal: int, scale: float, math: Math
) -> Tensor:
    """For the calls that PyTorch would break into steps, if they have dropout or need a gradient."""
    is_recorded = needs_gradient(q, k, v, mask)
    if is_recorded:
        require_free_saving()
    # This is the draw that PyTorch's steps would make, so nothing may decline from here on.
    dropout_mask = empty((*q.shape[:-1], k.shape[-2]), torch.bool).bernoulli_(1 - dropout) if dropout else None
    options: Options = {"scale": scale, "causal": bool(causal), "dropout": dropout, "math": math}
    if not is_recorded:
        result = empty(q.shape[:-1] + v.shape[-1:], q.dtype)
        _attention_forward(q, k, v, mask, dropout_mask, result, None, **options)
        return result

    # PyTorch's steps save none of the inputs, so the caller may change those, and they keep the result unrounded.
    q, k, v = q.clone(), k.clone(), v.clone()
    mask = mask if mask is None else (mask if needs_gradient(mask) else _distinct(mask)).clone()
    options |= {"causal_offset": 0, "window": 0, "dtype": work_dtype(q)}
    constants = None, None, None, dropout_mask
    result = Attention.record(q, k, v, *_bias_and_shown(mask), *constants, **options)
    return result.to(q.dtype, memory_format=torch.contiguous_format, copy=True)
