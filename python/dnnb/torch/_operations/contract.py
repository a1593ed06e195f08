"""Tensor contractions, by pairs of axes or by an equation, under PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

import dnnb

from ..._options import Math, Route
from .._autograd import Gradients, Options, apply, fills_gradients, save_factors, save_layouts, saved_factors
from .._translate import autocast, require, require_one_type, translates


class Contract(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, a: Tensor, b: Tensor) -> Tensor:
        save_layouts(ctx, options, a, b)
        save_factors(ctx, a, b)
        return dnnb.contract(a, b, **options)

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dc: Tensor, out: Gradients) -> None:
        a, b = saved_factors(ctx)
        dnnb.contract_backward(a, b, dc=dc, out=out, **ctx.options)


def contract(
    a: Tensor, b: Tensor, pairs: Sequence[tuple[int, int]], *, route: Route | None = None, math: Math | None = None
) -> Tensor:
    """Sums a * b over pairs of (an axis of a, an axis of b)."""
    return apply(Contract, a, b, pairs=tuple(pairs), route=route, math=math)


class Einsum(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, a: Tensor, b: Tensor | None) -> Tensor:
        save_layouts(ctx, options, a, b)
        save_factors(ctx, a, b)
        return dnnb.einsum(a=a, b=b, **options)

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dc: Tensor, out: Gradients) -> None:
        a, b = saved_factors(ctx)
        dnnb.einsum_backward(a=a, b=b, dc=dc, out=out, **ctx.options)


def einsum(
    equation: str, a: Tensor, b: Tensor | None = None, *, route: Route | None = None, math: Math | None = None
) -> Tensor:
    """NumPy's einsum, of one operand or two."""
    return apply(Einsum, a, b, equation=equation, route=route, math=math)


def _require_no_autocast(*operands: Tensor) -> None:
    """PyTorch breaks a contraction into steps, and which of them autocast casts depends on the shapes."""
    require_one_type(*operands)
    require(autocast(operands[0].new_empty(0))[0].dtype == operands[0].dtype, "autocast")


@translates("einsum", torch.einsum)
def translate_einsum(equation: str, *operands: Any) -> Tensor:
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    require(len(operands) == 2, "not two operands")  # of one, PyTorch may return a view
    _require_no_autocast(*operands)
    return einsum(equation, *operands)


@translates("tensordot", torch.tensordot)
def translate_tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    _require_no_autocast(a, b)
    if isinstance(dims, int):
        require(0 <= dims <= min(a.ndim, b.ndim), "shapes that do not fit")
        dims = range(-dims, 0), range(dims)
    require(isinstance(dims, list | tuple), "dims is a tensor")
    axes_a, axes_b = dims
    return contract(a, b, list(zip(axes_a, axes_b, strict=True)))
