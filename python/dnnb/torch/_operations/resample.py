"""Resampling, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.resample import ResampleMode, _one_for_each, _resampled_shape
from ..._options import Scales, Sizes
from .._layouts import empty_in_order
from .._operator import Gradients, Operator, Options, apply


def _positions(size: int, i: int, options: Options) -> Tensor:
    """Where the outputs lie in x along one dimension of space. A nearest mode takes the floor of these.

    Each has one division, so a position that is a whole number comes out as one.
    """
    count, scale, kind = options["output_size"][i], options["scale"][i], options["kind"]
    outputs = torch.arange(count, dtype=torch.float64, device="cpu")
    if options["align_corners"]:
        positions = outputs * (size - 1) / max(count - 1, 1)
    else:
        shift = 0 if kind == "nearest" else 0.5
        positions = ((outputs + shift) / scale if scale else (outputs + shift) * size / count) - shift
    return (positions + 0.5 if kind == "nearest_exact" else positions).clamp(0, size - 1)


def _resample_along(x: Tensor, i: int, options: Options) -> Tensor:
    positions = _positions(x.shape[2 + i], i, options)
    below = x.index_select(2 + i, positions.long())
    if options["kind"] != "linear":
        return below
    weights = positions.frac().to(x.dtype).view(len(positions), *[1] * (x.ndim - 3 - i))
    return (1 - weights) * below + weights * x.index_select(2 + i, positions.ceil().long())


class Resample(Operator):
    """kind is the mode."""

    name, inputs, results = "resample", "x", "y"
    options = "str kind, SymInt[] output_size, float[] scale, bool align_corners"

    @staticmethod
    def allocate(x: Tensor, *, output_size: list[int], **options: Any) -> list[Tensor]:
        return [empty_in_order(x, (*x.shape[:2], *output_size), x.dtype)]

    @staticmethod
    def forward(x: Tensor, y: Tensor, *, kind: ResampleMode, output_size: list[int], **options: Any) -> None:
        dnnb.resample(x, out=y, mode=kind, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ()

    @staticmethod
    def backward(
        x: Tensor, y: Tensor, dy: Tensor, out: Gradients, *, kind: ResampleMode, output_size: list[int], **options: Any
    ) -> None:
        dnnb.resample_backward(x, dy, out=out[0], mode=kind, **options)

    @staticmethod
    def formula(x: Tensor, **options: Any) -> Tensor:
        for i in range(x.ndim - 2):
            x = _resample_along(x, i, options)
        return x


def resample(
    x: Tensor,
    size: Sizes | None = None,
    *,
    scale: Scales = 0.0,
    mode: ResampleMode = "nearest",
    align_corners: bool = False,
) -> Tensor:
    """Resamples [batch, channels, space...] to size, or to floor(scale * its own). A scale also spaces the samples."""
    return apply(
        torch.ops.dnnb.resample,
        x,
        kind=mode,
        output_size=list(_resampled_shape(x.shape, size, scale)[2:]),
        scale=[float(each) for each in _one_for_each("scale", scale, x.ndim - 2)],
        align_corners=align_corners,
    )
