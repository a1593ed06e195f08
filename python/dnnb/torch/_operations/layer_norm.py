"""Layer norm and RMS norm, under PyTorch."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from .._kernels import HALVES, fuses, kernel, parameter_dtype, records, require, require_floats, require_shapes
from .._layouts import elementwise_output, empty, is_like_channels_last
from .._operator import Gradients, Operator, Options, apply, result_dtype, statistics_dtype, work_dtype

_layer_norm_forward = kernels["dnnb_layer_norm_forward"]
_layer_norm_forward_with_stats = kernels["dnnb_layer_norm_forward_with_stats"]
_layer_norm_backward_with_stats = kernels["dnnb_layer_norm_backward_with_stats"]


class LayerNorm(Operator):
    name, inputs, results = "layer_norm", "x weight? bias?", "y mean rstd"
    options = "int axis, float epsilon, bool rms"

    @staticmethod
    def allocate(x: Tensor, weight: Tensor | None, bias: Tensor | None, **options: Any) -> list[Tensor]:
        mean = x.new_empty(x.shape[: options["axis"]], dtype=statistics_dtype(options["epsilon"], x, weight, bias))
        return [x.new_empty(x.shape, dtype=result_dtype(x)), mean, torch.empty_like(mean)]

    @staticmethod
    def forward(x: Tensor, weight: Any, bias: Any, y: Tensor, mean: Tensor, rstd: Tensor, **options: Any) -> None:
        dnnb.layer_norm(x, weight, bias, out=y, mean=mean, rstd=rstd, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ("x", "mean", "rstd", "weight") if "x" in wanted else ("x", "mean", "rstd")

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        x, weight, _, _, mean, rstd, dy, out = tensors
        dnnb.layer_norm_backward(x, weight, dy, mean=mean, rstd=rstd, out=out, **options)

    @staticmethod
    def formula(x: Tensor, weight: Tensor | None, bias: Tensor | None, **options: Any) -> Tensor:
        row = list(range(x.ndim))[options["axis"] :]
        if not options["rms"]:
            x = x - x.mean(row, keepdim=True)
        y = x * (x.square().mean(row, keepdim=True) + options["epsilon"]).rsqrt()
        y = y if weight is None else y * weight
        result: Tensor = y if bias is None else y + bias
        return result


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
    return apply(torch.ops.dnnb.layer_norm, x, weight, bias, axis=axis, epsilon=epsilon, rms=rms)


def _first_axis(x: Tensor, row: Sequence[int], weight: Tensor | None, bias: Tensor | None, epsilon: float) -> int:
    row = tuple(row)
    require_shapes(row and x.shape[-len(row) :] == row)
    require_shapes((weight is None or weight.shape == row) and (bias is None or bias.shape == row))
    require(0 not in row, "no elements")
    require(0 <= epsilon < inf, "an epsilon that is negative or infinite")
    return -len(row)


@kernel("layer_norm", "native_layer_norm")
def _native_layer_norm(
    x: Tensor, row: Sequence[int], weight: Tensor | None, bias: Tensor | None, epsilon: float
) -> tuple[Tensor, Tensor, Tensor]:
    dtype, axis = parameter_dtype(x, weight, bias), _first_axis(x, row, weight, bias, epsilon)
    shape = x.shape
    rows = shape[:axis] + (1,) * -axis
    y, mean, rstd = empty(shape, x.dtype), empty(rows, dtype), empty(rows, dtype)
    _layer_norm_forward_with_stats(x, weight, bias, y, mean, rstd, axis=axis, epsilon=epsilon)
    return y, mean, rstd


@kernel("layer_norm", "native_layer_norm_backward")
def _native_layer_norm_backward(
    dy: Tensor,
    x: Tensor,
    row: Sequence[int],
    mean: Tensor,
    rstd: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    wanted: Sequence[bool],
) -> Gradients:
    dtype, axis = parameter_dtype(x, weight, bias), _first_axis(x, row, weight, bias, 0)
    require_floats(x, dy)
    require(mean.dtype == rstd.dtype == dtype, "mixed types")
    require_shapes(dy.shape == x.shape and mean.shape == rstd.shape == x.shape[:axis] + (1,) * -axis)
    models = [model if is_wanted else None for model, is_wanted in zip((x, weight, bias), wanted, strict=True)]
    require([model is not None for model in models] == list(wanted), "the gradient of a parameter that is absent")
    gradients = tuple(model if model is None else empty(model.shape, model.dtype) for model in models)
    _layer_norm_backward_with_stats(x, weight, mean, rstd, dy, *gradients, axis=axis)
    return gradients


@fuses("rms_norm", "rms_norm")
def _rms_norm(x: Tensor, row: Sequence[int], weight: Tensor | None = None, epsilon: float | None = None) -> Tensor:
    require_floats(x, weight)
    require(x.numel() > 0, "no elements")
    if epsilon is None:
        epsilon = torch.finfo(work_dtype(x)).eps
    axis = _first_axis(x, row, weight, None, epsilon)
    keeps_layout = is_like_channels_last(x)  # PyTorch's result is contiguous for any other
    if not records(x, weight):
        y = elementwise_output(x) if keeps_layout else empty(x.shape, x.dtype)
        _layer_norm_forward(x, weight, None, y, axis=axis, epsilon=epsilon, rms=True)
        return y
    # PyTorch saves a float32 copy of a half, and only the normalised rows of a constant, so the caller may change x.
    if x.dtype in HALVES or not x.requires_grad:
        x = x.clone()
    y = layer_norm(x, weight, axis=axis, epsilon=epsilon, rms=True)
    return elementwise_output(x).copy_(y) if keeps_layout else y
