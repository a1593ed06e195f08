"""The choice between two tensors, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from .._operator import Gradients, Operator, Options, apply, result_dtype


class Select(Operator):
    name, inputs, constants, results = "select", "a b", "condition", "c"

    @staticmethod
    def allocate(a: Tensor, b: Tensor, condition: Tensor, **settings: Any) -> list[Tensor]:
        dtype = result_dtype(a, b, integers=a.dtype if a.dtype == b.dtype else torch.int32)
        return [a.new_empty(torch.broadcast_shapes(condition.shape, a.shape, b.shape), dtype=dtype)]

    @staticmethod
    def forward(a: Tensor, b: Tensor, condition: Tensor, c: Tensor, **settings: Any) -> None:
        dnnb.select(condition, a, b, out=c, **settings)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["condition"]

    @staticmethod
    def backward(
        a: Tensor, b: Tensor, condition: Tensor, c: Tensor, dc: Tensor, out: Gradients, **settings: Any
    ) -> None:
        dnnb.select_backward(condition, a, b, dc, out=out, **settings)

    @staticmethod
    def formula(a: Tensor, b: Tensor, condition: Tensor, **settings: Any) -> Tensor:
        return torch.where(condition.bool(), a, b)


def select(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """a where condition is True or not 0, and otherwise b. All three broadcast."""
    return apply(torch.ops.dnnb.select, a, b, condition.detach())
