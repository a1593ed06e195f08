"""Scaled dot-product attention, under PyTorch."""

from collections.abc import Collection
from math import inf, isfinite, nan, prod, sqrt
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend

import dnnb

from ..._core import aten, kernels
from ..._options import Math
from .._internals import choose_attention_backend
from .._kernels import (
    Declined,
    broadcasts_to,
    fuses,
    kernel,
    needs_gradient,
    records,
    require,
    require_floats,
    require_shapes,
)
from .._layouts import empty
from .._operator import (
    Gradients,
    Operator,
    Options,
    apply,
    result_dtype,
    work_dtype,
)
from .._seeds import as_integer, as_tensor
from .dropout import dropped

_attention_forward = kernels["dnnb_attention_forward"]
_attention_backward = kernels["dnnb_attention_backward"]

_BY_STEPS = SDPBackend.MATH.value
# A fused call that autograd records costs about 190 us. On Zen 5 it overtakes the steps at about so many scores. The
# steps also copy each head's queries and keys, and so many of those elements count as one score.
_MIN_RECORDED_SCORES, _ELEMENTS_PER_SCORE = 131072, 4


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


def _check(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float | None) -> None:
    require(scale is None or (scale != 0 and isfinite(scale)), "a scale of 0, or none that is finite")
    require_floats(q, k, v)
    queries, keys = q.shape, k.shape
    require(len(queries) == len(keys) >= 2 and queries[:-3] == keys[:-3], "batch dimensions that broadcast")
    require(keys[:-1] == v.shape[:-1], "batch dimensions that broadcast")
    require_shapes(queries[-1] == keys[-1])
    require(0 not in queries and 0 not in keys, "no elements")
    require(len(queries) == 2 or queries[-3] % keys[-3] == 0, "batch dimensions that broadcast")
    if mask is not None:
        require(mask.dtype in (torch.bool, torch.float32, q.dtype), "mixed types")
        require_shapes(mask.ndim >= 2 and broadcasts_to(mask.shape, (*queries[:-1], keys[-2])))


def _check_flash(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, dropout: float, scale: float | None) -> None:
    require(dropout == 0, "dropout")  # which PyTorch refuses here
    _check(q, k, v, mask, scale)
    require_shapes(q.ndim == 4 and q.shape[3] == v.shape[3])
    require_shapes(mask is None or (mask.ndim in (2, 4) and mask.dtype != torch.bool))


def _heads_within_tokens(like: Tensor, dtype: torch.dtype, rank: int = 4) -> Tensor:
    batch, heads, tokens, *depth = like.shape[:rank]
    return empty((batch, tokens, heads, *depth), dtype).transpose(1, 2)


@kernel("_scaled_dot_product_flash_attention_for_cpu")
def _flash(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    _check_flash(q, k, v, attn_mask, dropout_p, scale)
    result, lse = torch.empty_like(q), _heads_within_tokens(q, work_dtype(q), rank=3)
    _attention_forward(q, k, v, attn_mask, None, result, lse, scale=scale or 0, causal=is_causal)
    if attn_mask is not None:  # PyTorch's backward, which may be the one to run, needs 0 for a query that sees no key
        lse.nan_to_num_(nan, inf, 0)
    return result, lse


@kernel("_scaled_dot_product_flash_attention_for_cpu_backward")
def _flash_backward(
    dresult: Tensor | None,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    result: Tensor,
    lse: Tensor,
    dropout_p: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> Gradients:
    if dresult is None:
        raise Declined("an undefined gradient")
    _check_flash(q, k, v, attn_mask, dropout_p, scale)
    require_floats(q, result, dresult)
    require_shapes(q.shape == result.shape == dresult.shape and lse.shape == q.shape[:3] and lse.dtype == work_dtype(q))
    gradients = tuple(_heads_within_tokens(x, x.dtype) for x in (q, k, v))
    options = {"scale": scale or 0, "causal": is_causal}
    _attention_backward(q, k, v, attn_mask, result, lse, dresult, None, *gradients, **options)
    return gradients


def _size_in_scores(q: Tensor, k: Tensor) -> int:
    *heads, queries, depth = q.shape
    keys = k.shape[-2]
    return prod(heads) * (queries * keys + (queries + keys) * depth // _ELEMENTS_PER_SCORE)


@fuses("scaled_dot_product_attention")
def _scaled_dot_product_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor | None:
    """For the calls that PyTorch would break into steps. The others reach the kernels above."""
    require(0 <= dropout_p < 1, "dropout of everything, or outside 0 to 1")
    choice = choose_attention_backend(q, k, v, mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa)
    if choice != _BY_STEPS:
        return None
    _check(q, k, v, mask, scale)
    require(mask is None or not is_causal, "both a mask and is_causal")
    require_shapes(q.ndim > 2 if enable_gqa else k.shape[-3:-2] in (q.shape[-3:-2], (1,)))
    scores, is_recorded = (*q.shape[:-1], k.shape[-2]), records(q, k, v, mask)
    require(not is_recorded or _size_in_scores(q, k) >= _MIN_RECORDED_SCORES, "too small to gain")

    # This is the draw that PyTorch's steps would make, so nothing may decline from here on.
    dropout_mask = empty(scores, torch.bool).bernoulli_(1 - dropout_p) if dropout_p else None
    options: Options = {"scale": scale or 0, "causal": is_causal, "dropout": dropout_p}
    if not is_recorded:
        result = empty(q.shape[:-1] + v.shape[-1:], q.dtype)
        _attention_forward(q, k, v, mask, dropout_mask, result, None, **options)
        return result

    # PyTorch's steps save none of the inputs, so the caller may change those, and they keep the result unrounded.
    q, k, v = q.clone(), k.clone(), v.clone()
    mask = mask if mask is None else (mask if needs_gradient(mask) else _distinct(mask)).clone()
    options |= {"causal_offset": 0, "window": 0, "dtype": work_dtype(q), "math": aten.math_for(q)}
    constants = None, None, None, dropout_mask
    result = apply(torch.ops.dnnb.attention, q, k, v, *_bias_and_shown(mask), *constants, **options)
    return result.to(q.dtype, memory_format=torch.contiguous_format, copy=True)
