"""Batched matrix products, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from ..._operations.matmul import _matmul_output_shape
from ..._options import Math, Route
from .._kernels import (
    broadcasts_to,
    count_as,
    kernel,
    output,
    require,
    require_floats,
    require_shapes,
)
from .._layouts import empty
from .._operator import Gradients, Operator, Options, apply, is_abstract, reads_factors, result_dtype

_FLOAT32_MAX = torch.finfo(torch.float32).max

_copy = kernels["dnnb_copy"]
_linear_forward = kernels["dnnb_linear_forward"]
_matmul_forward = kernels["dnnb_matmul_forward"]


class Matmul(Operator):
    name, inputs, results, options = "matmul", "a b", "c", "float alpha, bool transpose_a, bool transpose_b"

    @staticmethod
    def allocate(a: Tensor, b: Tensor, **options: Any) -> list[Tensor]:
        if is_abstract(a):
            shape: Sequence[int] = Matmul.formula(a.float(), b.float(), **options).shape
        else:
            shape = _matmul_output_shape(a, b, **options)
        return [a.new_empty(shape, dtype=result_dtype(a, b, integers=torch.int32))]

    @staticmethod
    def forward(a: Tensor, b: Tensor, c: Tensor, **options: Any) -> None:
        dnnb.matmul(a, b, out=c, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return reads_factors(wanted, "a", "b")

    @staticmethod
    def backward(a: Tensor, b: Tensor, c: Tensor, dc: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.matmul_backward(a, b, dc, out=out, **options)

    @staticmethod
    def formula(a: Tensor, b: Tensor, *, alpha: float, transpose_a: bool, transpose_b: bool, **settings: Any) -> Tensor:
        return (a.mT if transpose_a and a.ndim > 1 else a) @ (b.mT if transpose_b and b.ndim > 1 else b) * alpha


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
    options: Options = {"alpha": alpha, "transpose_a": transpose_a, "transpose_b": transpose_b}
    return apply(torch.ops.dnnb.matmul, a, b, route=route, math=math, **options)


def _product_shape(a: Tensor, b: Tensor, rank_a: int, rank_b: int) -> tuple[int, ...]:
    """ATen's products have operands of fixed ranks, and do not broadcast them."""
    of_a, of_b = a.shape, b.shape
    require_shapes(len(of_a) == rank_a and len(of_b) == rank_b)
    require_shapes(of_a[:-2] == of_b[:-2] and of_a[-1] == of_b[-min(rank_b, 2)])
    return (*of_a[:-1], of_b[-1]) if rank_b > 1 else tuple(of_a[:-1])


def _multiply(a: Tensor, b: Tensor, rank: int, out: Tensor | None) -> Tensor:
    require_floats(a, b)
    c = output(out, _product_shape(a, b, rank, rank), a)
    _matmul_forward(a, b, c)
    return c


@kernel("mm", "mm", "mm.out")
def _mm(a: Tensor, b: Tensor, *, out: Tensor | None = None) -> Tensor:
    return _multiply(a, b, 2, out)


@kernel("bmm", "bmm", "bmm.out")
def _bmm(a: Tensor, b: Tensor, *, out: Tensor | None = None) -> Tensor:
    return _multiply(a, b, 3, out)


@kernel("dot", "dot")
def _dot(a: Tensor, b: Tensor) -> Tensor:
    return _multiply(a, b, 1, None)


@kernel("int_mm", "_int_mm", "_int_mm.out")
def _int_mm(a: Tensor, b: Tensor, *, out: Tensor | None = None) -> Tensor:
    require(a.dtype == b.dtype == torch.int8, "factors that are not int8")
    shape = _product_shape(a, b, 2, 2)
    c = empty(shape, torch.int32) if out is None else out
    require_shapes(c.shape == shape and c.dtype == torch.int32 and c.is_contiguous())
    _matmul_forward(a, b, c)
    return c


def _add_product(
    addend: Tensor,
    a: Tensor,
    b: Tensor,
    shape: tuple[int, ...],
    activation: str = "none",
    *,
    beta: Any = 1,
    alpha: Any = 1,
    out: Tensor | None = None,
) -> Tensor:
    require_floats(a, b, addend)
    if len(shape) == 2 and addend.shape == shape[1:] and (alpha, beta) == (1, 1) and out is not addend:
        c = output(out, shape, a)
        _linear_forward(a, b.t(), addend, c, None, activation=activation)
        return c

    require(activation == "none", "an addend that is no bias")
    for scalar in alpha, beta:
        require(not isinstance(scalar, complex) and abs(scalar) <= _FLOAT32_MAX, "an alpha or a beta beyond float32")
    require_shapes(addend.shape == shape if out is addend else broadcasts_to(addend.shape, shape))
    c = output(out, shape, a)
    if beta and c is not addend:
        _copy(addend, c)
    _matmul_forward(a, b, c, alpha=alpha, beta=beta)
    return c


@kernel("addmm", "addmm", "addmm.out", "addmm_")
def _addmm(addend: Tensor, a: Tensor, b: Tensor, **keywords: Any) -> Tensor:
    return _add_product(addend, a, b, _product_shape(a, b, 2, 2), **keywords)


@kernel("addmm", "_addmm_activation", "_addmm_activation.out")
def _addmm_activation(addend: Tensor, a: Tensor, b: Tensor, *, use_gelu: bool = False, **keywords: Any) -> Tensor:
    return _add_product(addend, a, b, _product_shape(a, b, 2, 2), "gelu_erf" if use_gelu else "relu", **keywords)


@kernel("baddbmm", "baddbmm", "baddbmm.out", "baddbmm_")
def _baddbmm(addend: Tensor, a: Tensor, b: Tensor, **keywords: Any) -> Tensor:
    return _add_product(addend, a, b, _product_shape(a, b, 3, 3), **keywords)


@kernel("addmv", "addmv", "addmv.out", "addmv_")
def _addmv(addend: Tensor, a: Tensor, b: Tensor, **keywords: Any) -> Tensor:
    return _add_product(addend, a, b, _product_shape(a, b, 2, 1), **keywords)


count_as("matmul", "matmul", "matmul.out")
