"""Gated activations, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.activation import NEGATIVE_SLOPE, ActivationName
from .._operator import Gradients, Operator, Options, apply, result_dtype
from .activation import formula_of


class GatedActivation(Operator):
    name, inputs, results, options = "gated_activation", "gate x", "y", "str activation, float negative_slope"

    @staticmethod
    def allocate(gate: Tensor, x: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(gate, dtype=result_dtype(gate, x))]

    @staticmethod
    def forward(gate: Tensor, x: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.gated_activation(gate, x, out=y, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["gate", "x"] if "gate" in wanted else ["gate"]

    @staticmethod
    def backward(gate: Tensor, x: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.gated_activation_backward(gate, x, dy, out=out, **options)

    @staticmethod
    def formula(gate: Tensor, x: Tensor, **options: Any) -> Tensor:
        return formula_of(options["activation"], options["negative_slope"])(gate) * x


def gated_activation(
    gate: Tensor, x: Tensor, *, activation: ActivationName = "silu", negative_slope: float = NEGATIVE_SLOPE
) -> Tensor:
    """activation(gate) * x: SwiGLU by default, and GeGLU with a GELU."""
    return apply(torch.ops.dnnb.gated_activation, gate, x, activation=activation, negative_slope=negative_slope)
