"""Broadcasting copies and sums, under PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

import dnnb

from .._autograd import (
    Gradients,
    Options,
    apply,
    fills_gradients,
    save_layouts,
)


class Copy(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        save_layouts(ctx, options, x)
        return dnnb.copy(x, out=x.new_empty(options["shape"], dtype=options["dtype"]))

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        dnnb.sum(dy, out=out[0])


def copy(x: Tensor, shape: Sequence[int] | None = None, *, dtype: torch.dtype | None = None) -> Tensor:
    """A packed copy of x, broadcast to shape and cast to dtype."""
    return apply(Copy, x, shape=x.shape if shape is None else shape, dtype=dtype)


class Sum(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        save_layouts(ctx, options, x)
        return dnnb.sum(x, **options)

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        dnnb.copy(dy, out=out[0])


def sum(x: Tensor, shape: Sequence[int] = ()) -> Tensor:
    """Sums x down to a shape that broadcasts to its own."""
    return apply(Sum, x, shape=tuple(shape))
