"""Layer norm and RMS norm, under PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

import dnnb

from .._autograd import (
    Gradients,
    Options,
    apply,
    fills_gradients,
    save_layouts,
)
from .._translate import HALVES, require, require_one_type, translates

_FLOAT32_TINY = torch.finfo(torch.float32).tiny


def _statistics_dtype(epsilon: float, *inputs: Tensor | None) -> torch.dtype:
    """rstd may be as large as 1 / sqrt(epsilon), so with next to no epsilon it could overflow float32."""
    wide = epsilon < _FLOAT32_TINY or any(x is not None and x.dtype == torch.float64 for x in inputs)
    return torch.float64 if wide else torch.float32


class LayerNorm(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        save_layouts(ctx, options, x, weight, bias)
        mean = rstd = None
        if any(ctx.needs_input_grad[1:3]):  # the bias's gradient reads no statistics
            rstd = x.new_empty(x.shape[: options["axis"]], dtype=_statistics_dtype(options["epsilon"], x, weight, bias))
            mean = None if options["rms"] else torch.empty_like(rstd)
        y = dnnb.layer_norm(x, weight, bias, mean=mean, rstd=rstd, **options)
        ctx.save_for_backward(x, weight, mean, rstd)
        return y

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        x, weight, mean, rstd = ctx.saved_tensors
        dnnb.layer_norm_backward(x, weight, dy, mean=mean, rstd=rstd, out=out, **ctx.options)


def layer_norm(
    x: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    rms: bool = False,
) -> Tensor:
    """Normalises over the dimensions from axis to the last."""
    return apply(LayerNorm, x, weight, bias, axis=axis, epsilon=epsilon, rms=rms)


def _first_axis(input: Tensor, normalized_shape: Sequence[int]) -> int:
    axis = -len(normalized_shape)
    require(axis and input.shape[axis:] == tuple(normalized_shape), "shapes that do not fit")
    return axis


@translates("layer_norm", functional.layer_norm, torch.layer_norm)
def translate_layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    if input.dtype in HALVES and weight is not None and weight.dtype == torch.float32:
        require_one_type(weight, bias)
    else:
        require_one_type(input, weight, bias)
    return layer_norm(input, weight, bias, axis=_first_axis(input, normalized_shape), epsilon=eps)


@translates("rms_norm", functional.rms_norm, torch.rms_norm)
def translate_rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    require_one_type(input, weight)
    if eps is None:
        eps = torch.finfo(torch.promote_types(input.dtype, torch.float32)).eps
    return layer_norm(input, weight, axis=_first_axis(input, normalized_shape), epsilon=eps, rms=True)
