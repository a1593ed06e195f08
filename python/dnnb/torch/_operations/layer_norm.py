"""Layer norm and RMS norm, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from .._kernels import HALVES, fuses, require_free_saving
from .._operator import Operator, Options, apply, result_dtype, statistics_dtype
from .._shapes import refuse_extra_ones


class LayerNorm(Operator):
    name, inputs, results = "layer_norm", "x weight? bias?", "y mean rstd"
    options = "int axis, float epsilon, bool rms"

    @staticmethod
    def allocate(x: Tensor, weight: Tensor | None, bias: Tensor | None, **options: Any) -> list[Tensor]:
        mean = x.new_empty(x.shape[: options["axis"]], dtype=statistics_dtype(options["epsilon"], x, weight, bias))
        return [x.new_empty(x.shape, dtype=result_dtype(x)), mean, torch.empty_like(mean)]

    @staticmethod
    def forward(x: Tensor, weight: Any, bias: Any, y: Tensor, mean: Tensor, rstd: Tensor, **options: Any) -> None:
        refuse_extra_ones(x.shape[options["axis"] :], weight=weight, bias=bias)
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


# With fewer, autograd's Python costs more than the steps do. Measured with rows of 64 to 1,024, in both passes.
_MIN_FUSED_ELEMENTS = 1 << 15


@fuses("rms_norm", min_elements=_MIN_FUSED_ELEMENTS)
def _record_rms_norm(x: Tensor, weight: Tensor | None, axis: int, epsilon: float, keeps_layout: bool) -> Tensor:
    require_free_saving()
    # PyTorch saves a float32 copy of a half, and only the normalised rows of a constant, so the caller may change x.
    if x.dtype in HALVES or not x.requires_grad:
        x = x.clone()
    y = LayerNorm.record(x, weight, None, axis=axis, epsilon=epsilon, rms=True)
    return torch.empty_like(x).copy_(y) if keeps_layout else y
