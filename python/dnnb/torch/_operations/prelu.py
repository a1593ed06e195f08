"""Leaky ReLU with slopes that are learnt, under PyTorch."""

from typing import Any

import torch
from torch import Tensor

from ..._core import kernels
from .._kernels import fuses, require_free_saving
from .._operator import Gradients, Operator, apply, result_dtype
from .._shapes import refuse_trailing_ones

_prelu_forward = kernels["dnnb_prelu_forward"]
_prelu_backward = kernels["dnnb_prelu_backward"]


class PReLU(Operator):
    name, inputs, results = "prelu", "x slope", "y"

    @staticmethod
    def allocate(x: Tensor, slope: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x, dtype=result_dtype(x, slope))]

    @staticmethod
    def forward(x: Tensor, slope: Tensor, y: Tensor, **options: Any) -> None:
        refuse_trailing_ones("slope", slope, x.shape)
        _prelu_forward(x, slope, y, **options)

    @staticmethod
    def backward(x: Tensor, slope: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        _prelu_backward(x, slope, dy, *out, **options)

    @staticmethod
    def formula(x: Tensor, slope: Tensor, **options: Any) -> Tensor:
        """The mask keeps an x of infinity out of the slope's gradient."""
        is_positive = x > 0
        return x.where(is_positive, slope * x.masked_fill(is_positive, 0))


def prelu(x: Tensor, slope: Tensor) -> Tensor:
    """x where it is above 0, and otherwise slope * x.

    slope broadcasts to x, so one for each channel of [batch, channels, height, width] is [channels, 1, 1].
    """
    return apply(torch.ops.dnnb.prelu, x, slope)


# PyTorch's backward kernel writes a slope's gradient for every element, which autograd then sums. From about so
# many, on Zen 5, that costs more than autograd's Python.
_MIN_FUSED_ELEMENTS = 1 << 15


@fuses("prelu", min_elements=_MIN_FUSED_ELEMENTS)
def _record_prelu(x: Tensor, weight: Tensor) -> Tensor:
    require_free_saving()
    return PReLU.record(x, weight.view([-1] + [1] * (x.ndim - 2) if x.ndim > 1 else []))
