"""Broadcasting copies and sums, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._axes import refuse_axis_as_shape, shapes_without
from .._operator import Gradients, Operator, Options, apply, result_dtype


class Copy(Operator):
    name, inputs, results, options = "copy", "x", "y", "SymInt[] shape, ScalarType? dtype, bool truncates=False"

    @staticmethod
    def allocate(x: Tensor, *, shape: Sequence[int], dtype: torch.dtype | None, **settings: Any) -> list[Tensor]:
        return [x.new_empty(shape, dtype=dtype)]

    @staticmethod
    def forward(x: Tensor, y: Tensor, *, truncates: bool = False, **options: Any) -> None:
        dnnb.copy(x, out=y, truncates=truncates)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ()

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.sum(dy, out=out[0])

    @staticmethod
    def formula(x: Tensor, *, shape: Sequence[int], **options: Any) -> Tensor:
        return x.expand(shape)


def copy(
    x: Tensor, shape: Sequence[int] | None = None, *, dtype: torch.dtype | None = None, truncates: bool = False
) -> Tensor:
    """A packed copy of x, broadcast to shape and cast to dtype. Integers are rounded to nearest, or truncated."""
    return apply(torch.ops.dnnb.copy, x, shape=x.shape if shape is None else shape, dtype=dtype, truncates=truncates)


class Sum(Operator):
    name, inputs, results, options = "sum", "x", "y", "SymInt[] shape"

    @staticmethod
    def allocate(x: Tensor, *, shape: Sequence[int], **settings: Any) -> list[Tensor]:
        return [x.new_empty(shape, dtype=result_dtype(x, integers=torch.int32))]

    @staticmethod
    def forward(x: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.sum(x, out=y)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ()

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.copy(dy, out=out[0])

    @staticmethod
    def formula(x: Tensor, *, shape: Sequence[int], **settings: Any) -> Tensor:
        return x.sum_to_size(shape)


def sum(x: Tensor, shape: Sequence[int] = (), *, axis: int | Sequence[int] | None = None) -> Tensor:
    """Sums x down to a shape that broadcasts to its own, or else along axis, which it drops."""
    refuse_axis_as_shape(shape, axis)
    if axis is None:
        return apply(torch.ops.dnnb.sum, x, shape=tuple(shape))
    kept, dropped = shapes_without(x.shape, axis)
    return apply(torch.ops.dnnb.sum, x, shape=kept).view(dropped)
