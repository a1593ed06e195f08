"""Max and average pooling, under PyTorch."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels, shape_queries
from ..._operations.pooling import PoolingMode
from ..._options import Sizes
from .._kernels import fuses, require
from .._layouts import empty_in_order
from .._operator import (
    Gradients,
    Operator,
    Options,
    Tensors,
    apply,
    for_each_dimension,
    for_each_side,
    gradients_of,
    is_abstract,
)

_pooling_forward = kernels["dnnb_pooling_forward"]
_pooling_output_shape = shape_queries["dnnb_pooling_output_shape"]


def _output_size(size: int, i: int, options: Options) -> int:
    """For a size that may be symbolic."""
    taps, before = options["window"][i], options["padding_before"][i]
    if not taps:
        return int(options["output_size"][i])
    stride = options["stride"][i] or taps
    slack = size + before + options["padding_after"][i] - (taps - 1) * options["dilation"][i] - 1
    count: int = (slack + (stride - 1) * options["ceil_mode"]) // stride + 1
    return count - 1 if options["ceil_mode"] and count > 1 and (count - 1) * stride - before >= size else count


def _average_along(x: Tensor, i: int, options: Options) -> Tensor:
    """Pools one dimension of space, in PyTorch's own operators. With a divisor it only sums."""
    size, taps = x.shape[2 + i], options["window"][i]
    outputs = torch.arange(_output_size(size, i, options))[:, None]
    if taps:
        positions = outputs * (options["stride"][i] or taps) + torch.arange(taps) * options["dilation"][i]
        positions -= options["padding_before"][i]
        inside = (positions >= 0) & (positions < size)
        counted = positions < size + options["padding_after"][i] if options["count_padding"] else inside
    else:
        count = max(len(outputs), 1)
        positions = outputs * size // count + torch.arange(size // count + 2)
        inside = counted = positions * count < (outputs + 1) * size
    sums = x.movedim(2 + i, -1)[..., positions.clamp(0, size - 1)].where(inside, 0).sum(-1)
    return (sums if options["divisor"] else sums / counted.sum(-1).clamp(min=1)).movedim(-1, 2 + i)


class Pooling(Operator):
    """indices is empty for an average. kind is the mode, which is a word that PyTorch's tracer keeps for itself."""

    name, inputs, results = "pooling", "x", "y indices"
    options = (
        "str kind, int[] window, int[] stride, int[] dilation, int[] padding_before, int[] padding_after, "
        "int[] output_size, int divisor, bool count_padding, bool ceil_mode"
    )

    @staticmethod
    def allocate(x: Tensor, *, kind: PoolingMode, **options: Any) -> list[Tensor]:
        if is_abstract(x):
            shape = (*x.shape[:2], *[_output_size(size, i, options) for i, size in enumerate(x.shape[2:])])
        else:
            shape = _pooling_output_shape(x, mode=kind, **options)
        y = empty_in_order(x, shape, x.dtype)
        return [y, torch.empty_like(y if kind == "max" else y.new_empty(0), dtype=torch.int64)]

    @staticmethod
    def forward(x: Tensor, y: Tensor, indices: Tensor, *, kind: PoolingMode, **options: Any) -> None:
        dnnb.pooling(x, out=y, indices=indices if kind == "max" else None, mode=kind, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["indices"]

    @staticmethod
    def backward(
        x: Tensor, y: Tensor, indices: Tensor, dy: Tensor, out: Gradients, *, kind: PoolingMode, **options: Any
    ) -> None:
        dnnb.pooling_backward(x, dy, indices=indices if kind == "max" else None, mode=kind, out=out[0], **options)

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        """Once the indices are known, both modes are linear."""

        def pool(x: Tensor) -> Tensor:
            if options["kind"] == "max":
                indices = saved["indices"]
                return (
                    x.flatten(2).gather(2, indices.flatten(2).clamp(min=0)).view(indices.shape).where(indices >= 0, 0)
                )
            for i in range(x.ndim - 2):
                x = _average_along(x, i, options)
            return x / options["divisor"] if options["divisor"] else x

        return gradients_of(pool, {"x": saved["x"]}, wanted, incoming[0])


def pooling(
    x: Tensor,
    *,
    mode: PoolingMode = "max",
    window: Sizes = 0,
    stride: Sizes = 0,
    padding: Sizes = 0,
    padding_before: Sizes | None = None,
    padding_after: Sizes | None = None,
    dilation: Sizes = 1,
    output_size: Sizes = 1,
    divisor: int = 0,
    count_padding: bool = True,
    ceil_mode: bool = False,
) -> Tensor:
    """Pools in sliding windows, or where window is 0, down to output_size. A stride of 0 is the window's."""
    return apply(
        torch.ops.dnnb.pooling,
        x,
        kind=mode,
        **for_each_dimension(x, window=window, stride=stride, dilation=dilation, output_size=output_size),
        **for_each_side(x, padding, padding_before, padding_after),
        divisor=divisor,
        count_padding=count_padding,
        ceil_mode=ceil_mode,
    )


# With fewer, autograd's Python costs more than PyTorch's mean does. Measured on images of 7 to 56 pixels a side.
_MIN_FUSED_ELEMENTS = 1 << 17


@cache
def mean_divides_each_pixel() -> bool:
    """Its backward does in PyTorch 2.13, and that is the work that fusing saves. In 2.16 it gives an expanded view."""
    with torch.enable_grad():
        x = torch.ones(2, device="cpu", requires_grad=True)
        return torch.autograd.grad(x.mean(0), x)[0].is_contiguous()


class _GlobalAverage(torch.autograd.Function):
    """The gradient is in PyTorch's own operators, so it has PyTorch's strides, and can be differentiated again."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, space: int, has_channels_last: bool) -> Tensor:
        ctx.shape, ctx.pixels = x.shape, x.shape[-space:].numel()
        last = torch.channels_last if space == 2 else torch.channels_last_3d
        memory_format = last if has_channels_last else torch.contiguous_format
        y = torch.empty(x.shape[:-space] + (1,) * space, dtype=x.dtype, device="cpu", memory_format=memory_format)
        _pooling_forward(*((x, y) if x.ndim == space + 2 else (x[None], y[None])), None, mode="average")
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> Gradients:
        return (dy / ctx.pixels).expand(ctx.shape).clone(), None, None


@fuses("adaptive_avg_pool2d", "adaptive_avg_pool3d", min_elements=_MIN_FUSED_ELEMENTS)
def _record_global_average(x: Tensor, space: int, has_channels_last: bool) -> Tensor:
    require(mean_divides_each_pixel(), "this PyTorch's mean is as fast")
    y: Tensor = _GlobalAverage.apply(x, space, has_channels_last)  # type: ignore[no-untyped-call]
    return y
