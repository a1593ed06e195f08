"""Batch norm, under PyTorch."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from ..._operations.batch_norm import Rectifier
from .._kernels import HALVES, declining_errors, kernel, parameter_dtype, require, require_floats
from .._layouts import empty, empty_in_format, suggested_format
from .._operator import Gradients, Operator, Options, apply_whole, refuse_gradient, statistics_dtype
from .activation import formula_of

_batch_norm_forward = kernels["dnnb_batch_norm_forward"]
_batch_norm_backward = kernels["dnnb_batch_norm_backward"]
_batch_norm_inference_forward = kernels["dnnb_batch_norm_inference_forward"]
_batch_norm_inference_backward = kernels["dnnb_batch_norm_inference_backward"]

_FORMATS = {4: (torch.contiguous_format, torch.channels_last), 5: (torch.contiguous_format, torch.channels_last_3d)}


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    return values.view(-1, *[1] * (x.ndim - 2))


def scale_and_shift(n: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    n = n if weight is None else n * _per_channel(weight, n)
    return n if bias is None else n + _per_channel(bias, n)


class BatchNorm(Operator):
    """It changes no argument. The last three results are the batch's in training, and otherwise empty."""

    name, inputs, constants = "batch_norm", "x weight? bias? residual?", "running_mean? running_variance?"
    results, options = "y mean rstd variance", "bool training, float epsilon, str activation, bool biased"

    @staticmethod
    def allocate(x: Tensor, *others: Tensor | None, training: bool, **options: Any) -> list[Tensor]:
        dtype = statistics_dtype(options["epsilon"], x, *others)
        return [torch.empty_like(x), *[x.new_empty(x.shape[1:2] if training else 0, dtype=dtype) for _ in range(3)]]

    @staticmethod
    def forward(*tensors: Any, **options: Any) -> None:
        x, weight, bias, residual, running_mean, running_variance, y, mean, rstd, variance = tensors
        if options["training"]:
            statistics = {"mean": mean, "rstd": rstd, "running_variance": variance.zero_(), "momentum": 1}
        else:
            statistics = {"running_mean": running_mean, "running_variance": running_variance}
        dnnb.batch_norm(x, weight, bias, residual, out=y, **statistics, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        """Only the formula reads the bias and the residual, to find the activation's slope."""
        always = ["x", "weight", "running_mean", "running_variance", "mean", "rstd"]
        return always if options["activation"] == "none" else [*always, "y", "bias", "residual"]

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        x, weight, _, _, running_mean, running_variance, y, mean, rstd, _, dy, out = tensors
        running = {"running_mean": running_mean, "running_variance": running_variance}
        dnnb.batch_norm_backward(x, weight, dy, mean=mean, rstd=rstd, y=y, out=out, **running, **options)

    @staticmethod
    def formula(x: Tensor, weight: Any, bias: Any, residual: Any, mean: Any, variance: Any, **options: Any) -> Tensor:
        if options["training"]:
            variance, mean = torch.var_mean(x, [0, *range(2, x.ndim)], correction=0)
        z = scale_and_shift(
            (x - _per_channel(mean, x)) * _per_channel(variance + options["epsilon"], x).rsqrt(), weight, bias
        )
        return formula_of(options["activation"])(z if residual is None else z + residual)


def batch_norm(
    x: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    *,
    training: bool = True,
    running_mean: Tensor | None = None,
    running_variance: Tensor | None = None,
    momentum: float = 0.1,
    epsilon: float = 1e-5,
    biased: bool = False,
    activation: Rectifier = "none",
) -> Tensor:
    """activation(the normalised x * weight + bias + residual). Training updates the running statistics, if given."""
    running = running_mean, running_variance
    for name, statistic in zip(("running_mean", "running_variance"), running, strict=True):
        if statistic is not None and statistic.shape != x.shape[1:2]:
            raise ValueError(f"{name} is {list(statistic.shape)}, but must be {list(x.shape[1:2])}")
        if not training:
            refuse_gradient(name, statistic)
    # Backward reads copies, since a call that trains may update the statistics before then.
    frozen = [None if training or statistic is None else statistic.clone() for statistic in running]
    y, mean, _, variance = apply_whole(
        torch.ops.dnnb.batch_norm,
        x,
        weight,
        bias,
        residual,
        *frozen,
        training=training,
        epsilon=epsilon,
        activation=activation,
        biased=biased or running_variance is None,
    )
    with torch.no_grad():
        for statistic, of_batch in zip(running, (mean, variance), strict=True):
            if training and statistic is not None and x.numel():
                statistic.copy_(momentum * of_batch + (1 - momentum) * statistic.to(of_batch.dtype))
    return y


def _result_like(x: Tensor) -> Tensor:
    """A dense x keeps its format, even where a batch of one has a stride that suggests the other."""
    dense = (each for each in _FORMATS.get(x.ndim, ()) if x.is_contiguous(memory_format=each))
    return empty_in_format(x.shape, x.dtype, next(dense, None) or suggested_format(x))


def _check(x: Tensor, epsilon: float, *parameters: Tensor | None) -> torch.dtype:
    require(x.numel(), "no elements")
    require(0 < epsilon < inf, "an epsilon that is not positive and finite")
    return parameter_dtype(x, *parameters)


@kernel("batch_norm", "native_batch_norm", "_native_batch_norm_legit")
@declining_errors
def _native_batch_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_variance: Tensor | None,
    training: bool,
    momentum: float,
    epsilon: float,
) -> tuple[Tensor, Tensor, Tensor]:
    running = running_mean, running_variance
    require((running_mean is None) == (running_variance is None), "only one running statistic")
    dtype, channels = _check(x, epsilon, weight, bias, *running), x.shape[1:2] if training else (0,)
    y, mean, rstd = _result_like(x), empty(channels, dtype), empty(channels, dtype)
    if training:
        _batch_norm_forward(x, weight, bias, None, y, *running, mean, rstd, epsilon=epsilon, momentum=momentum)
    else:
        _batch_norm_inference_forward(x, weight, bias, None, *running, y, epsilon=epsilon)
    return y, mean, rstd


@kernel("batch_norm", "_native_batch_norm_legit.no_stats")
def _batch_norm_without_statistics(x: Tensor, weight: Tensor | None, bias: Tensor | None, *settings: Any) -> Any:
    return _native_batch_norm(x, weight, bias, None, None, *settings)


@kernel("batch_norm", "native_batch_norm_backward")
@declining_errors
def _native_batch_norm_backward(
    dy: Tensor,
    x: Tensor,
    weight: Tensor | None,
    running_mean: Tensor | None,
    running_variance: Tensor | None,
    mean: Tensor | None,
    rstd: Tensor | None,
    training: bool,
    epsilon: float,
    wanted: Sequence[bool],
) -> Gradients:
    require_floats(x, dy)
    statistics = (mean, rstd) if training else (running_mean, running_variance)
    dtype = _check(x, epsilon, weight, *statistics)
    dx = _result_like(x) if wanted[0] else None
    dweight, dbias = (empty(x.shape[1:2], dtype) if is_wanted else None for is_wanted in wanted[1:])
    if training and dtype in HALVES:  # computing rstd again costs nothing, and spares its rounding
        statistics = mean, None
    operation = _batch_norm_backward if training else _batch_norm_inference_backward
    operation(x, weight, *statistics, None, dy, dx, dweight, dbias, None, epsilon=epsilon)
    return dx, dweight, dbias
