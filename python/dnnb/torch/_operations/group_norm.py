"""Group norm, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from .._operator import Operator, Options, apply, statistics_dtype
from .._shapes import refuse_extra_ones
from .batch_norm import scale_and_shift


class GroupNorm(Operator):
    name, inputs, results, options = "group_norm", "x weight? bias?", "y mean rstd", "int groups, float epsilon"

    @staticmethod
    def allocate(x: Tensor, weight: Tensor | None, bias: Tensor | None, **options: Any) -> list[Tensor]:
        shape = (*x.shape[:1], max(options["groups"], 0))
        mean = x.new_empty(shape, dtype=statistics_dtype(options["epsilon"], x, weight, bias))
        return [torch.empty_like(x), mean, torch.empty_like(mean)]

    @staticmethod
    def forward(x: Tensor, weight: Any, bias: Any, y: Tensor, mean: Tensor, rstd: Tensor, **options: Any) -> None:
        refuse_extra_ones(x.shape[1:2], weight=weight, bias=bias)
        dnnb.group_norm(x, weight, bias, out=y, mean=mean, rstd=rstd, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return "x", "weight", "mean", "rstd"

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        x, weight, _, _, mean, rstd, dy, out = tensors
        dnnb.group_norm_backward(x, weight, dy, mean=mean, rstd=rstd, out=out, **options)

    @staticmethod
    def formula(x: Tensor, weight: Tensor | None, bias: Tensor | None, **options: Any) -> Tensor:
        groups = x.unflatten(1, (options["groups"], -1)).flatten(2)
        variance, mean = torch.var_mean(groups, 2, correction=0, keepdim=True)
        return scale_and_shift(
            ((groups - mean) * (variance + options["epsilon"]).rsqrt()).reshape(x.shape), weight, bias
        )


def group_norm(
    x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, *, groups: int = 1, epsilon: float = 1e-5
) -> Tensor:
    """Normalises each group of each sample's channels."""
    return apply(torch.ops.dnnb.group_norm, x, weight, bias, groups=groups, epsilon=epsilon)
