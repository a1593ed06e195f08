"""dnnb's operations, recorded by autograd. They keep dnnb's rules, and raise where dnnb refuses."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from .._options import ActivationName, Reduction, Route
from . import _autograd
from ._memory import readable

# The route of the innermost backend() block, for calls that name none.
block_route: ContextVar[Route | None] = ContextVar("block_route", default=None)


def apply(
    node: type[torch.autograd.Function], *tensors: Tensor | None, route: Route | None = None, **options: Any
) -> Tensor:
    options["route"] = block_route.get() if route is None else route
    result: Tensor = node.apply(options, *[x if x is None else readable(x) for x in tensors])
    return result


def _refuse_gradient(name: str, tensor: Tensor | None) -> None:
    if tensor is not None and tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(f"{name} requires grad, and dnnb has no gradient for it")


def matmul(
    a: Tensor,
    b: Tensor,
    *,
    alpha: float = 1,
    transpose_a: bool = False,
    transpose_b: bool = False,
    route: Route | None = None,
) -> Tensor:
    """alpha * a @ b"""
    return apply(
        _autograd.Matmul, a, b, None, alpha=alpha, transpose_a=transpose_a, transpose_b=transpose_b, route=route
    )


def contract(a: Tensor, b: Tensor, pairs: Sequence[tuple[int, int]], *, route: Route | None = None) -> Tensor:
    """Sums a * b over pairs of (an axis of a, an axis of b)."""
    return apply(_autograd.Contract, a, b, pairs=tuple(pairs), route=route)


def einsum(equation: str, a: Tensor, b: Tensor | None = None, *, route: Route | None = None) -> Tensor:
    """NumPy's einsum, of one operand or two."""
    return apply(_autograd.Einsum, a, b, equation=equation, route=route)


def linear(
    x: Tensor, w: Tensor, bias: Tensor | None = None, *, activation: ActivationName = "none", route: Route | None = None
) -> Tensor:
    """activation(x @ w.T + bias)"""
    return apply(_autograd.Linear, x, w, bias, activation=activation, route=route)


def softmax(
    x: Tensor,
    *,
    axis: int = -1,
    scale: float = 1,
    causal: bool = False,
    causal_offset: int = 0,
    zero_masked_rows: bool = False,
    dtype: torch.dtype | None = None,
    route: Route | None = None,
) -> Tensor:
    """softmax(scale * x), rounded to dtype."""
    masking: dict[str, Any] = {"causal": causal, "causal_offset": causal_offset, "zero_masked_rows": zero_masked_rows}
    return apply(_autograd.Softmax, x, log=False, dtype=dtype, axis=axis, scale=scale, route=route, **masking)


def log_softmax(
    x: Tensor,
    *,
    axis: int = -1,
    scale: float = 1,
    causal: bool = False,
    causal_offset: int = 0,
    zero_masked_rows: bool = False,
    dtype: torch.dtype | None = None,
    route: Route | None = None,
) -> Tensor:
    """log(softmax(scale * x)), rounded to dtype."""
    masking: dict[str, Any] = {"causal": causal, "causal_offset": causal_offset, "zero_masked_rows": zero_masked_rows}
    return apply(_autograd.Softmax, x, log=True, dtype=dtype, axis=axis, scale=scale, route=route, **masking)


def activation(x: Tensor, name: ActivationName) -> Tensor:
    """The named function of each element."""
    return apply(_autograd.Activation, x, name=name)


def layer_norm(
    x: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    rms: bool = False,
) -> Tensor:
    """Normalises over the dimensions from axis to the last."""
    return apply(_autograd.LayerNorm, x, weight, bias, axis=axis, epsilon=epsilon, rms=rms)


def cross_entropy(
    logits: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    *,
    axis: int = -1,
    reduction: Reduction = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0,
) -> Tensor:
    """The negative log-likelihood of integer labels, with the classes along axis."""
    _refuse_gradient("weights", weights)
    options: dict[str, Any] = {
        "axis": axis,
        "reduction": reduction,
        "ignore_index": ignore_index,
        "label_smoothing": label_smoothing,
    }
    return apply(_autograd.CrossEntropy, logits, labels, weights, **options)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    *,
    scale: float = 0,
    causal: bool = False,
    causal_offset: int = 0,
) -> Tensor:
    """softmax(scale * q @ k.mT + mask) @ v. A scale of 0 stands for 1 / sqrt(depth); a boolean mask keeps the True."""
    _refuse_gradient("mask", mask)
    if mask is not None and mask.dtype == torch.bool:
        # What was expanded stays so, or a padding mask would grow to the size of the scores.
        distinct = mask[tuple(slice(None if stride else 1) for stride in mask.stride())]
        mask = torch.where(distinct, q.new_zeros(()), -math.inf).expand(mask.shape)
    return apply(_autograd.Attention, q, k, v, mask, scale=scale, causal=causal, causal_offset=causal_offset)


def copy(x: Tensor, shape: Sequence[int] | None = None, *, dtype: torch.dtype | None = None) -> Tensor:
    """A packed copy of x, broadcast to shape and cast to dtype."""
    return apply(_autograd.Copy, x, shape=x.shape if shape is None else shape, dtype=dtype)


def sum(x: Tensor, shape: Sequence[int] = ()) -> Tensor:
    """Sums x down to a shape that broadcasts to its own."""
    return apply(_autograd.Sum, x, shape=tuple(shape))
