"""Batched matrix products, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.matmul import _matmul_output_shape
from ..._options import Math, Route
from .._operator import Gradients, Operator, Options, apply, is_abstract, reads_factors, result_dtype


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
