"""Batch norm, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.activation import NEGATIVE_SLOPE
from ..._operations.batch_norm import Rectifier
from .._operator import Operator, Options, apply_whole, refuse_gradient, statistics_dtype
from .._shapes import refuse_extra_ones
from .activation import formula_of


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    return values.view(-1, *[1] * (x.ndim - 2))


def scale_and_shift(n: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    n = n if weight is None else n * _per_channel(weight, n)
    return n if bias is None else n + _per_channel(bias, n)


class BatchNorm(Operator):
    """It changes no argument. The last three results are the batch's in training, and otherwise empty."""

    name, inputs, constants = "batch_norm", "x weight? bias? residual?", "running_mean? running_variance?"
    results = "y mean rstd variance"
    options = f"bool training, float epsilon, str activation, bool biased, float negative_slope={NEGATIVE_SLOPE}"

    @staticmethod
    def allocate(x: Tensor, *others: Tensor | None, training: bool, **options: Any) -> list[Tensor]:
        dtype = statistics_dtype(options["epsilon"], x, *others)
        return [torch.empty_like(x), *[x.new_empty(x.shape[1:2] if training else 0, dtype=dtype) for _ in range(3)]]

    @staticmethod
    def forward(*tensors: Any, **options: Any) -> None:
        x, weight, bias, residual, running_mean, running_variance, y, mean, rstd, variance = tensors
        refuse_extra_ones(x.shape[1:2], weight=weight, bias=bias)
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
        return formula_of(options["activation"], options["negative_slope"])(z if residual is None else z + residual)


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
    negative_slope: float = NEGATIVE_SLOPE,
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
        negative_slope=negative_slope,
        biased=biased or running_variance is None,
    )
    with torch.no_grad():
        for statistic, of_batch in zip(running, (mean, variance), strict=True):
            if training and statistic is not None and x.numel():
                statistic.copy_(momentum * of_batch + (1 - momentum) * statistic.to(of_batch.dtype))
    return y
