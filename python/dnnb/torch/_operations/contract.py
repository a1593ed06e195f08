"""Tensor contractions, by pairs of axes or by an equation, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.contract import _contract_output_shape, _einsum_output_shape
from ..._options import Math, Route
from .._operator import Gradients, Operator, Options, apply, is_abstract, reads_factors, result_dtype


def _paired(axes_a: Sequence[int], axes_b: Sequence[int], **settings: Any) -> Options:
    return {"pairs": list(zip(axes_a, axes_b, strict=True)), **settings}


class Contract(Operator):
    name, inputs, results, options = "contract", "a b", "c", "int[] axes_a, int[] axes_b"

    @staticmethod
    def allocate(a: Tensor, b: Tensor, **options: Any) -> list[Tensor]:
        if is_abstract(a):
            shape: Sequence[int] = Contract.formula(a.float(), b.float(), **options).shape
        else:
            shape = _contract_output_shape(a, b, **_paired(**options))
        return [a.new_empty(shape, dtype=result_dtype(a, b, integers=torch.int32))]

    @staticmethod
    def forward(a: Tensor, b: Tensor, c: Tensor, **options: Any) -> None:
        dnnb.contract(a, b, out=c, **_paired(**options))

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return reads_factors(wanted, "a", "b")

    @staticmethod
    def backward(a: Tensor, b: Tensor, c: Tensor, dc: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.contract_backward(a, b, dc=dc, out=out, **_paired(**options))

    @staticmethod
    def formula(a: Tensor, b: Tensor, *, axes_a: list[int], axes_b: list[int], **settings: Any) -> Tensor:
        c: Tensor = torch.tensordot(a, b, (axes_a, axes_b))
        return c


def contract(
    a: Tensor, b: Tensor, pairs: Sequence[tuple[int, int]], *, route: Route | None = None, math: Math | None = None
) -> Tensor:
    """Sums a * b over pairs of (an axis of a, an axis of b)."""
    axes_a, axes_b = [axis for axis, _ in pairs], [axis for _, axis in pairs]
    return apply(torch.ops.dnnb.contract, a, b, axes_a=axes_a, axes_b=axes_b, route=route, math=math)


class Einsum(Operator):
    name, inputs, results, options = "einsum", "a b?", "c", "str equation"

    @staticmethod
    def allocate(a: Tensor, b: Tensor | None, **options: Any) -> list[Tensor]:
        if is_abstract(a):
            shape: Sequence[int] = Einsum.formula(a.float(), b if b is None else b.float(), **options).shape
        else:
            shape = _einsum_output_shape(a, b, **options)
        return [a.new_empty(shape, dtype=result_dtype(a, b, integers=torch.int32))]

    @staticmethod
    def forward(a: Tensor, b: Tensor | None, c: Tensor, **options: Any) -> None:
        dnnb.einsum(a=a, b=b, out=c, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return reads_factors(wanted, "a", "b")

    @staticmethod
    def backward(a: Tensor, b: Tensor | None, c: Tensor, dc: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.einsum_backward(a=a, b=b, dc=dc, out=out, **options)

    @staticmethod
    def formula(a: Tensor, b: Tensor | None, *, equation: str, **settings: Any) -> Tensor:
        return torch.einsum(equation, [a] if b is None else [a, b])


def einsum(
    equation: str, a: Tensor, b: Tensor | None = None, *, route: Route | None = None, math: Math | None = None
) -> Tensor:
    """NumPy's einsum, of one operand or two."""
    return apply(torch.ops.dnnb.einsum, a, b, equation=equation, route=route, math=math)
