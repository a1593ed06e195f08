"""Group norm, under PyTorch."""

from collections.abc import Collection, Sequence
from math import inf, prod
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from .._kernels import declining_errors, kernel, parameter_dtype, require, require_floats, require_shapes
from .._layouts import empty, empty_in_format, suggested_format
from .._operator import Gradients, Operator, Options, apply, statistics_dtype
from .batch_norm import scale_and_shift

_group_norm_forward = kernels["dnnb_group_norm_forward"]
_group_norm_backward = kernels["dnnb_group_norm_backward"]


class GroupNorm(Operator):
    name, inputs, results, options = "group_norm", "x weight? bias?", "y mean rstd", "int groups, float epsilon"

    @staticmethod
    def allocate(x: Tensor, weight: Tensor | None, bias: Tensor | None, **options: Any) -> list[Tensor]:
        shape = (*x.shape[:1], max(options["groups"], 0))
        mean = x.new_empty(shape, dtype=statistics_dtype(options["epsilon"], x, weight, bias))
        return [torch.empty_like(x), mean, torch.empty_like(mean)]

    @staticmethod
    def forward(x: Tensor, weight: Any, bias: Any, y: Tensor, mean: Tensor, rstd: Tensor, **options: Any) -> None:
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


def _result_like(x: Tensor, sizes: Sequence[int]) -> Tensor:
    """sizes are the batch, the channels, the pixels and the groups, as ATen repeats them."""
    require(x.numel(), "no elements")
    require_shapes((*x.shape[:2], prod(x.shape[2:])) == tuple(sizes[:3]) and sizes[3] > 0)
    return empty_in_format(x.shape, x.dtype, suggested_format(x))


@kernel("group_norm", "native_group_norm")
@declining_errors
def _native_group_norm(x: Tensor, weight: Any, bias: Any, *rest: Any) -> tuple[Tensor, Tensor, Tensor]:
    *sizes, epsilon = rest
    require(0 <= epsilon < inf, "an epsilon that is negative or infinite")
    dtype, y, shape = parameter_dtype(x, weight, bias), _result_like(x, sizes), (sizes[0], sizes[3])
    mean, rstd = empty(shape, dtype), empty(shape, dtype)
    _group_norm_forward(x, weight, bias, y, mean, rstd, groups=sizes[3], epsilon=epsilon)
    return y, mean, rstd


@kernel("group_norm", "native_group_norm_backward")
@declining_errors
def _native_group_norm_backward(
    dy: Tensor, x: Tensor, mean: Tensor, rstd: Tensor, weight: Any, *rest: Any
) -> Gradients:
    *sizes, wanted = rest
    require_floats(x, dy)
    dtype, dx = parameter_dtype(x, mean, rstd, weight), _result_like(x, sizes)
    dweight, dbias = (empty(x.shape[1:2], dtype) if is_wanted else None for is_wanted in wanted[1:])
    gradients = dx if wanted[0] else None, dweight, dbias
    _group_norm_backward(x, weight, mean, rstd, dy, *gradients, groups=sizes[3])
    return gradients
