"""Max and average pooling, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels, shape_queries
from ..._operations.pooling import PoolingMode
from ..._options import Sizes
from .._kernels import declining_errors, fuses, kernel, records, require, require_floats, require_shapes
from .._layouts import empty_in_format, empty_in_order, suggested_format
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
_pooling_backward = kernels["dnnb_pooling_backward"]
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


def _sliding(window: Sequence[int], stride: Sequence[int], padding: Sequence[int]) -> Options:
    require_shapes(window and padding and min([*window, *stride]) > 0)
    taps = [*window] * (len(padding) if len(window) == 1 else 1)
    sides = [*padding] * (len(taps) if len(padding) == 1 else 1)
    require(all(2 * side <= each for side, each in zip(sides, taps, strict=False)), "padding of over half the window")
    return {"window": window, "stride": stride or window, "padding_before": padding, "padding_after": padding}


def _maximum(
    window: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> Options:
    return {**_sliding(window, stride, padding), "dilation": dilation, "ceil_mode": ceil_mode}


def _average(
    x: Tensor,
    space: int,
    window: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    ceil_mode: bool = False,
    count_padding: bool = True,
    divisor: int | None = None,
) -> Options:
    require(divisor is None or divisor > 0, "a divisor that is not positive")
    taps = [*window] * (space if len(window) == 1 else 1)
    require_shapes(space == 2 or all(size >= each for size, each in zip(x.shape[-3:], taps, strict=False)))
    settings = {"mode": "average", "ceil_mode": ceil_mode, "count_padding": count_padding, "divisor": divisor or 0}
    return _sliding(window, stride, padding) | settings


def _format(x: Tensor, space: int, keeps_format: bool) -> torch.memory_format:
    require_floats(x)
    require_shapes(x.ndim - space in (1, 2))
    require(x.numel(), "no elements")
    return suggested_format(x) if keeps_format and x.ndim == space + 2 else torch.contiguous_format


def _batched(space: int, *tensors: Any) -> list[Any]:
    return [x if x is None or x.ndim == space + 2 else x.unsqueeze(0) for x in tensors]


def _forward(x: Tensor, space: int, options: Options, keeps_format: bool = True, out: Tensor | None = None) -> Any:
    memory_format = _format(x, space, keeps_format)
    shape = _pooling_output_shape(*_batched(space, x), **options)[-x.ndim :]
    require(out is None or (out.shape, out.dtype) == (shape, x.dtype), "an out= of another shape or type")
    y = empty_in_format(shape, x.dtype, memory_format) if out is None else out
    indices = None if "mode" in options else empty_in_format(shape, torch.int64, memory_format)
    _pooling_forward(*_batched(space, x, y, indices), **options)
    return y if indices is None else (y, indices)


def _backward(
    dy: Tensor, x: Tensor, indices: Tensor | None, space: int, options: Options, keeps_format: bool = True
) -> Tensor:
    require_floats(x, dy)
    require_shapes(dy.ndim == x.ndim and (indices is None or indices.dtype is torch.int64))
    dx = empty_in_format(x.shape, x.dtype, _format(x, space, keeps_format))
    _pooling_backward(*_batched(space, x, indices, dy, dx), **options)
    return dx


def _adaptive(sizes: Sequence[int], space: int) -> Options:
    require_shapes(len(sizes) == space)
    return {"output_size": sizes}


def _register(space: int) -> None:
    """In three dimensions, only PyTorch's sliding maximum keeps channels last."""
    keeps_format = space == 2

    @kernel("max_pool", f"max_pool{space}d_with_indices")
    @declining_errors
    def maximum(x: Tensor, *settings: Any) -> Any:
        return _forward(x, space, _maximum(*settings))

    @kernel("max_pool", f"max_pool{space}d_with_indices_backward")
    @declining_errors
    def maximum_backward(dy: Tensor, x: Tensor, *rest: Any) -> Tensor:
        return _backward(dy, x, rest[-1], space, _maximum(*rest[:-1]))

    @kernel("avg_pool", f"avg_pool{space}d", f"avg_pool{space}d.out")
    @declining_errors
    def average(x: Tensor, *settings: Any, out: Tensor | None = None) -> Any:
        return _forward(x, space, _average(x, space, *settings), keeps_format, out)

    @kernel("avg_pool", f"avg_pool{space}d_backward")
    @declining_errors
    def average_backward(dy: Tensor, x: Tensor, *settings: Any) -> Tensor:
        return _backward(dy, x, None, space, _average(x, space, *settings), keeps_format)

    @kernel("adaptive_max_pool", f"adaptive_max_pool{space}d")
    @declining_errors
    def adaptive_maximum(x: Tensor, sizes: Sequence[int]) -> Any:
        return _forward(x, space, _adaptive(sizes, space), keeps_format)

    @kernel("adaptive_max_pool", f"adaptive_max_pool{space}d_backward")
    @declining_errors
    def adaptive_maximum_backward(dy: Tensor, x: Tensor, indices: Tensor) -> Tensor:
        return _backward(dy, x, indices, space, _adaptive(dy.shape[-space:], space), keeps_format)

    @kernel("adaptive_avg_pool", f"_adaptive_avg_pool{space}d")
    @declining_errors
    def adaptive_average(x: Tensor, sizes: Sequence[int]) -> Any:
        return _forward(x, space, _adaptive(sizes, space) | {"mode": "average"}, keeps_format)

    @fuses("adaptive_avg_pool", f"adaptive_avg_pool{space}d")
    def global_average(x: Tensor, sizes: Sequence[int]) -> Any:
        """PyTorch would take a mean, which is not dnnb's."""
        if list(sizes) != [1] * space:
            return None
        memory_format = _format(x, space, keeps_format=True)
        if not records(x):
            return _forward(x, space, {"mode": "average"}).clone(memory_format=memory_format)
        y = pooling(*_batched(space, x), mode="average")
        return (y if x.ndim == y.ndim else y[0]).clone(memory_format=memory_format)

    @kernel("adaptive_avg_pool", f"_adaptive_avg_pool{space}d_backward")
    @declining_errors
    def adaptive_average_backward(dy: Tensor, x: Tensor) -> Tensor:
        return _backward(dy, x, None, space, _adaptive(dy.shape[-space:], space) | {"mode": "average"}, keeps_format)


_register(2)
_register(3)
