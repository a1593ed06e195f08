"""Element-wise arithmetic, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import shape_queries
from ..._operations.binary import Operation
from .._operator import Gradients, Operator, Options, apply, is_abstract, reads_factors, result_dtype

_binary_output_shape = shape_queries["dnnb_binary_output_shape"]


class Binary(Operator):
    name, inputs, results, options = "binary", "a b", "c", "str operation"

    @staticmethod
    def allocate(a: Tensor, b: Tensor, **options: Any) -> list[Tensor]:
        shape = torch.broadcast_shapes(a.shape, b.shape) if is_abstract(a) else _binary_output_shape(a, b)
        return [a.new_empty(shape, dtype=result_dtype(a, b))]

    @staticmethod
    def forward(a: Tensor, b: Tensor, c: Tensor, **options: Any) -> None:
        dnnb.binary(a, b, out=c, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        if options["operation"] in ("minimum", "maximum"):
            return ["a", "b"]
        factors = reads_factors(wanted, "a", "b")
        return {"multiply": factors, "divide": [*factors, "b"]}.get(options["operation"], [])

    @staticmethod
    def backward(
        a: Tensor, b: Tensor, c: Tensor, dc: Tensor, out: Gradients, *, operation: Operation, **options: Any
    ) -> None:
        dnnb.binary_backward(a, b, operation, dc, out=out, **options)

    @staticmethod
    def formula(a: Tensor, b: Tensor, **options: Any) -> Tensor:
        result: Tensor = getattr(torch, options["operation"])(a, b)
        return result


def binary(a: Tensor, b: Tensor, operation: Operation) -> Tensor:
    """a + b, a - b, a * b, a / b, or the smaller or larger of the two, by the operation's name."""
    return apply(torch.ops.dnnb.binary, a, b, operation=operation)
