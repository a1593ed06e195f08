"""A linear layer, with a fused bias and activation, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from ..._operations.activation import NEGATIVE_SLOPE, ActivationName
from ..._options import Math, Route
from .._kernels import needs_gradient
from .._operator import (
    Gradients,
    Operator,
    Options,
    Tensors,
    apply,
    reads_factors,
    result_dtype,
)
from .._shapes import refuse_extra_ones, refuse_padded_weights
from .activation import differentiate_layer, slope_from


class Linear(Operator):
    """z is the pre-activation, and is empty without keeps_z."""

    name, inputs, results = "linear", "x w bias?", "y z"
    options = f"str activation, bool keeps_z, float negative_slope={NEGATIVE_SLOPE}"

    @staticmethod
    def allocate(x: Tensor, w: Tensor, bias: Tensor | None, *, keeps_z: bool, **options: Any) -> list[Tensor]:
        shape = x.shape[:-1] + w.shape[:1]
        y = x.new_empty(shape, dtype=result_dtype(x, w, bias))
        return [y, x.new_empty(shape if keeps_z else 0, dtype=result_dtype(x, w, integers=y.dtype))]

    @staticmethod
    def forward(x: Tensor, w: Tensor, bias: Any, y: Tensor, z: Tensor, *, keeps_z: bool, **options: Any) -> None:
        refuse_padded_weights(x, w)
        refuse_extra_ones(w.shape[:1], bias=bias)
        dnnb.linear(x, w, bias, out=y, z=z if keeps_z else None, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return [*reads_factors(wanted, "x", "w"), slope_from(options["activation"]) or ""]

    @staticmethod
    def backward(*tensors: Any, keeps_z: bool, **options: Any) -> None:
        x, w, _, y, z, dy, out = tensors
        dnnb.linear_backward(
            x, w, dy, z=z if keeps_z else y if options["activation"] == "relu" else None, out=out, **options
        )

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        return differentiate_layer(functional.linear, saved, incoming, wanted, options)


def linear(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    activation: ActivationName = "none",
    negative_slope: float = NEGATIVE_SLOPE,
    route: Route | None = None,
    math: Math | None = None,
) -> Tensor:
    """activation(x @ w.T + bias)"""
    keeps_z = slope_from(activation) == "z" and needs_gradient(x, w, bias)
    options: Options = {"activation": activation, "negative_slope": negative_slope, "route": route, "math": math}
    return apply(torch.ops.dnnb.linear, x, w, bias, keeps_z=keeps_z, **options)
