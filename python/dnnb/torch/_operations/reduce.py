"""Means, extremes, products and norms, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._axes import Axes, refuse_axis_as_shape, shapes_without
from ..._operations.reduce import ReduceOperation
from .._operator import Gradients, Operator, Options, apply, result_dtype

_ALONG_ROWS: dict[str, Any] = {"mean": torch.mean, "minimum": torch.amin, "maximum": torch.amax, "product": torch.prod}


def _as_rows(x: Tensor, shape: Sequence[int]) -> Tensor:
    """With the terms of each result along a last axis. PyTorch's product takes one axis, and no axes mean all."""
    padded = [1] * (x.ndim - len(shape)) + list(shape)
    reduced = [axis for axis, size in enumerate(padded) if size == 1]
    kept = [axis for axis, size in enumerate(padded) if size != 1]
    return x.permute(kept + reduced)[..., None].flatten(len(kept))


class Reduce(Operator):
    name, inputs, results, options = "reduce", "x", "y", "str operation, SymInt[] shape, float order"

    @staticmethod
    def allocate(x: Tensor, *, operation: str, shape: Sequence[int], **options: Any) -> list[Tensor]:
        return [x.new_empty(shape, dtype=x.dtype if operation in ("minimum", "maximum") else result_dtype(x))]

    @staticmethod
    def forward(x: Tensor, y: Tensor, *, shape: Sequence[int], **options: Any) -> None:
        dnnb.reduce(x, out=y, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return [] if options["operation"] == "mean" else ["x"]

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, *, shape: Sequence[int], **options: Any) -> None:
        dnnb.reduce_backward(x, dy=dy, out=out[0], **options)

    @staticmethod
    def formula(x: Tensor, *, operation: str, shape: Sequence[int], order: float, **settings: Any) -> Tensor:
        rows = _as_rows(x, shape)
        y: Tensor = (
            torch.linalg.vector_norm(rows, order, -1) if operation == "norm" else _ALONG_ROWS[operation](rows, -1)
        )
        return y.reshape(shape)


def reduce(
    x: Tensor, operation: ReduceOperation, shape: Sequence[int] = (), *, axis: Axes | None = None, order: float = 2
) -> Tensor:
    """Reduces x down to a shape that broadcasts to its own, or else along axis, which it drops.

    Equal extremes share the gradient, as in torch.amax. order is a norm's.
    """
    refuse_axis_as_shape(shape, axis, "reduce", "third")
    if axis is None:
        return apply(torch.ops.dnnb.reduce, x, operation=operation, shape=tuple(shape), order=order)
    kept, dropped = shapes_without(x.shape, axis)
    return apply(torch.ops.dnnb.reduce, x, operation=operation, shape=kept, order=order).view(dropped)
