"""A linear layer, with a fused bias and activation, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

import dnnb

from ..._operations.activation import ActivationName
from ..._options import Math, Route
from .._autograd import Gradients, Options, apply, fills_gradients, save_factors, save_layouts, saved_factors
from .._translate import product_operands, translates


class Linear(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor, w: Tensor, bias: Tensor | None) -> Tensor:
        save_layouts(ctx, options, x, w, bias)
        z = None
        if options["activation"] not in ("none", "relu") and any(ctx.needs_input_grad):
            z = x.new_empty(x.shape[:-1] + w.shape[:1], dtype=torch.promote_types(x.dtype, w.dtype))
        y = dnnb.linear(x, w, bias, z=z, **options)
        save_factors(ctx, x, w, y if options["activation"] == "relu" else z)
        return y

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        x, w, z = saved_factors(ctx)
        dnnb.linear_backward(x, w, dy, z=z, out=out, **ctx.options)


def linear(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    activation: ActivationName = "none",
    route: Route | None = None,
    math: Math | None = None,
) -> Tensor:
    """activation(x @ w.T + bias)"""
    return apply(Linear, x, w, bias, activation=activation, route=route, math=math)


@translates("linear", functional.linear)
def translate_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return linear(*product_operands(input, weight, bias))
