"""Batched matrix products, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

import dnnb

from ..._options import Math, Route
from .._autograd import Gradients, Options, apply, fills_gradients, save_factors, save_layouts, saved_factors
from .._memory import readable
from .._translate import product_operands, require, translates
from .linear import linear


class Matmul(Function):
    """alpha * a @ b + beta * addend"""

    @staticmethod
    def forward(ctx: Any, options: Options, a: Tensor, b: Tensor, addend: Tensor | None) -> Tensor:
        save_layouts(ctx, options, a, b, addend)
        save_factors(ctx, a, b)
        out = None if addend is None else dnnb.copy(addend, (*a.shape[:-1], b.shape[-1]))
        return dnnb.matmul(a, b, out=out, **options)

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dc: Tensor, out: Gradients) -> None:
        a, b = saved_factors(ctx)
        da, db, daddend = out
        if da is not None or db is not None:
            dnnb.matmul_backward(a, b, dc, out=(da, db), **ctx.options)
        if daddend is not None:
            dnnb.sum(dc, out=daddend, alpha=ctx.options["beta"])


def matmul(
    a: Tensor,
    b: Tensor,
    *,
    alpha: float = 1,
    transpose_a: bool = False,
    transpose_b: bool = False,
    route: Route | None = None,
    math: Math | None = None,
) -> Tensor:
    """alpha * a @ b"""
    return apply(
        Matmul, a, b, None, alpha=alpha, transpose_a=transpose_a, transpose_b=transpose_b, route=route, math=math
    )


@translates("matmul", torch.matmul, torch.linalg.matmul, Tensor.matmul, Tensor.__matmul__)
def translate_matmul(input: Tensor, other: Tensor) -> Tensor:
    return matmul(*product_operands(input, other))


def _require_matrices(rank: int, a: Tensor, b: Tensor) -> None:
    require(a.ndim == b.ndim == rank and a.shape[:-2] == b.shape[:-2], "shapes that do not fit")


@translates("mm", torch.mm, Tensor.mm)
def translate_mm(input: Tensor, mat2: Tensor) -> Tensor:
    _require_matrices(2, input, mat2)
    return translate_matmul(input, mat2)


@translates("bmm", torch.bmm, Tensor.bmm)
def translate_bmm(input: Tensor, mat2: Tensor) -> Tensor:
    _require_matrices(3, input, mat2)
    return translate_matmul(input, mat2)


def _add_product(rank: int, addend: Tensor, a: Tensor, b: Tensor, alpha: float, beta: float) -> Tensor:
    _require_matrices(rank, a, b)
    require(addend.ndim <= rank, "shapes that do not fit")
    require(isinstance(alpha, int | float) and isinstance(beta, int | float), "alpha or beta is no real number")
    addend, a, b = product_operands(addend, a, b)
    if rank == 2 and alpha == beta == 1 and addend.shape == b.shape[1:]:
        return linear(a, readable(b).t(), addend)  # a view would keep b from moving
    return apply(Matmul, a, b, addend, alpha=alpha, beta=beta)


@translates("addmm", torch.addmm, Tensor.addmm)
def translate_addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return _add_product(2, input, mat1, mat2, alpha, beta)


@translates("baddbmm", torch.baddbmm, Tensor.baddbmm)
def translate_baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return _add_product(3, input, batch1, batch2, alpha, beta)
