"""Element-wise functions of one tensor, under PyTorch."""

from math import inf
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.unary import UnaryFunction
from .._operator import Gradients, Operator, apply, result_dtype


class Unary(Operator):
    name, inputs, results, options = "unary", "x", "y", "str function, float exponent, float low, float high"

    @staticmethod
    def allocate(x: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x, dtype=result_dtype(x))]

    @staticmethod
    def forward(x: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.unary(x, out=y, **options)

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.unary_backward(x, dy=dy, out=out[0], **options)

    @staticmethod
    def formula(x: Tensor, *, function: str, **options: Any) -> Tensor:
        arguments = {"pow": [options["exponent"]], "clamp": [options["low"], options["high"]]}.get(function, [])
        result: Tensor = getattr(torch, function)(x, *arguments)
        return result


def unary(x: Tensor, function: UnaryFunction, *, exponent: float = 1, low: float = -inf, high: float = inf) -> Tensor:
    """The named function of each element. "pow" takes exponent, and "clamp" takes low and high."""
    return apply(torch.ops.dnnb.unary, x, function=function, exponent=exponent, low=low, high=high)
