"""Scaled dot-product attention, under PyTorch."""

from collections.abc import Collection, Sequence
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
from .._shapes import refuse_trailing_ones
from .dropout import dropped

_attention_forward = kernels["dnnb_attention_forward"]

# A fused call that autograd records costs about 80 us. On Zen 5 it overtakes the steps at about so many scores.
_MIN_FUSED_SCORES = 1 << 15


def _lengths_hide(lengths: Tensor | None, count: int, scores: Tensor) -> Tensor:
    """True past each sequence's length, in a shape that broadcasts to [..., heads, count]."""
    if lengths is None:
        return scores.new_zeros(count, dtype=torch.bool)
    return torch.arange(count) >= (lengths[..., None, None] if scores.ndim > 2 else lengths)


def _hidden(scores: Tensor, causal_offsets: Tensor | None, options: Options) -> Tensor:
    """True where a key lies ahead of its query, or behind the window."""
    queries, keys = scores.shape[-2:]
    ahead = torch.arange(keys) - torch.arange(queries)[:, None] - options["causal_offset"]
    if causal_offsets is not None:
        ahead = ahead - (causal_offsets[..., None, None, None] if scores.ndim > 2 else causal_offsets)
    hidden: Tensor = (ahead > 0) & options["causal"] | (ahead <= -options["window"]) & (options["window"] > 0)
    return hidden


def _softmax(scores: Tensor, sinks: Tensor | None) -> Tensor:
    keys = scores.shape[-1]
    if sinks is not None:
        column = sinks[..., None, None] if scores.ndim > 2 else sinks
        scores = torch.cat([scores, column.expand(*scores.shape[:-1], 1)], -1)
    sees_nothing = scores.isneginf().all(-1, keepdim=True)
    return scores.masked_fill(sees_nothing, 0).softmax(-1).masked_fill(sees_nothing, 0).narrow(-1, 0, keys)


def _arguments(tensors: Sequence[Any]) -> tuple[tuple[Any, Any, Any, Any], Options]:
    """The operator's tensors, as the functions on arrays take them: by position, and by keyword."""
    q, k, v, bias, sinks, shown, query_lengths, key_lengths, seed, dropout_mask, causal_offsets = tensors
    keywords: Options = {"query_lengths": query_lengths, "key_lengths": key_lengths, "causal_offsets": causal_offsets}
    keywords |= {"sinks": sinks, "seed": as_integer(seed), "dropout_mask": dropout_mask}
    return (q, k, v, shown if bias is None else bias), keywords


class Attention(Operator):
    """A mask is one of two tensors, since only the bias, which is added, has a gradient."""

    name, inputs, results = "attention", "q k v bias? sinks?", "result lse"
    constants = "shown? query_lengths? key_lengths? seed? dropout_mask? causal_offsets?"
    options = (
        "float scale, bool causal, SymInt causal_offset, SymInt window, float dropout, float soft_cap, "
        "ScalarType? dtype"
    )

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
        *given, result, lse = tensors
        (q, k, v, mask), keywords = _arguments(given)
        refuse_trailing_ones("sinks", keywords["sinks"], q.shape[:-2])
        dnnb.attention(q, k, v, mask, out=result, lse=lse, **keywords, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return [*super().reads(wanted, options), "result", "lse"]

    @staticmethod
    def backward(*tensors: Any, dtype: Any, **options: Any) -> None:
        *given, result, lse, dresult, out = tensors
        (q, k, v, mask), keywords = _arguments(given)
        dnnb.attention_backward(q, k, v, mask, result, lse, dresult, out=out, **keywords, **options)

    @staticmethod
    def formula(*tensors: Any, **options: Any) -> Tensor:
        q, k, v, bias, sinks, shown, query_lengths, key_lengths, seed, dropout_mask, causal_offsets = tensors
        if q.ndim > 2 and k.shape[-3]:
            k, v = (x.repeat_interleave(q.shape[-3] // k.shape[-3], -3) for x in (k, v))
        scores = q @ k.mT * (options["scale"] or 1 / sqrt(max(q.shape[-1], 1)))
        if cap := options["soft_cap"]:
            scores = cap * (scores / cap).tanh()
        if bias is not None:
            scores = scores + bias
        queries, keys = scores.shape[-2:]
        hidden = _hidden(scores, causal_offsets, options) | _lengths_hide(query_lengths, queries, scores)[..., :, None]
        hidden = hidden | _lengths_hide(key_lengths, keys, scores)[..., None, :]
        weights = _softmax(scores.masked_fill(hidden if shown is None else hidden | (shown == 0), -inf), sinks)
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
    causal_offsets: Tensor | None = None,
    window: int = 0,
    soft_cap: float = 0,
    sinks: Tensor | None = None,
    dropout: float = 0,
    seed: int | None = None,
    dropout_mask: Tensor | None = None,
    math: Math | None = None,
) -> Tensor:
    """dropout(softmax(scale * q @ k.mT + mask)) @ v. A boolean mask keeps the True.

    A scale of 0 stands for 1 / sqrt(depth). Dropout keeps the weights where a boolean dropout_mask is True. Without
    that or a seed, it takes a seed from PyTorch's generator.

    causal_offsets has an integer for each sequence, which is added to causal_offset. sinks has a score for each head,
    which joins the softmax as a key whose value is 0. A soft_cap bounds the scores, by a tanh, before the mask.
    """
    bias, shown = _bias_and_shown(mask)
    drawn_from = as_tensor(seed) if dropout and dropout_mask is None else None
    constants = shown, query_lengths, key_lengths, drawn_from, dropout_mask, causal_offsets
    options: Options = {"scale": scale, "causal": causal, "causal_offset": causal_offset, "window": window}
    options |= {"dropout": dropout, "soft_cap": soft_cap, "dtype": None, "math": math}
    return apply(torch.ops.dnnb.attention, q, k, v, bias, sinks, *constants, **options)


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
        _attention_forward(q, k, v, mask, dropout_mask, None, None, result, None, None, **options)
        return result

    # PyTorch's steps save none of the inputs, so the caller may change those, and they keep the result unrounded.
    q, k, v = q.clone(), k.clone(), v.clone()
    mask = mask if mask is None else (mask if needs_gradient(mask) else _distinct(mask)).clone()
    options |= {"causal_offset": 0, "window": 0, "soft_cap": 0, "dtype": work_dtype(q)}
    bias, shown = _bias_and_shown(mask)
    constants = shown, None, None, None, dropout_mask, None
    result = Attention.record(q, k, v, bias, None, *constants, **options)
    return result.to(q.dtype, memory_format=torch.contiguous_format, copy=True)
