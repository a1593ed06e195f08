"""Convolutions and pooling, in one to three dimensions."""

import math
from functools import partial
from typing import Any

import torch
from torch.nn import functional

import dnnb

from .draw import IMAGES, PACKED, Draw, Problem, operation

MAX_EXTENT = {1: 8192, 2: 224, 3: 48}  # by the number of dimensions


def draw_space(draw: Draw) -> list[int]:
    rank = draw.choice(1, 2, 2, 2, 3)
    space = [draw.size(MAX_EXTENT[rank]) for _ in range(rank)]
    return space[:1] * rank if draw.chance(0.6) else space


def any_convolution(draw: Draw, groups: int, inputs: int, outputs: int, *, transposed: bool = False) -> Problem:
    """inputs and outputs count the channels of one group."""
    batch, space = draw.size(64), draw_space(draw)
    taps = [draw.choice(1, 1, 2, 3, 3, 3, 3, 4, 5, 7) for _ in space]
    if draw.chance(0.85):
        taps = taps[:1] * len(space)
    stride, dilation = draw.choice(1, 1, 1, 1, 2, 2, 2, 3, 4), draw.choice(1, 1, 1, 1, 1, 1, 2, 3)
    spans = [dilation * (each - 1) + 1 for each in taps]
    padding = draw.choice([0] * len(space), *[[(span - 1) // 2 for span in spans]] * 3)
    result = [
        (size - 1) * stride + span - 2 * pad if transposed else (size + 2 * pad - span) // stride + 1
        for size, span, pad in zip(space, spans, padding, strict=True)
    ]
    draw.require(min(result) > 0)
    weights = groups * inputs * outputs * math.prod(taps)
    images = batch * groups * max(inputs * math.prod(space), outputs * math.prod(result))
    draw.limit(max(weights, images), batch * weights * math.prod(space if transposed else result))

    layout = draw.choice(*IMAGES)
    # PyTorch's oneDNN writes out of bounds in this weight gradient, which would end the run.
    draw.require(not (draw.is_backward and layout == "channels-last" and stride > 1 and math.prod(taps) == 1))
    x = draw.tensor((batch, groups * inputs, *space), [layout])
    channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    w = draw.tensor((*channels, *taps), [layout] if layout == "channels-last" else PACKED)
    bias = draw.tensor((groups * outputs,), PACKED) if draw.chance(0.5) else None
    options = draw.options(stride=stride, padding=padding, dilation=dilation, groups=groups)
    ours = {**options, "transposed": transposed}

    def backward(_: torch.Tensor, dy: torch.Tensor) -> Any:
        out = [None if each is None else torch.empty_like(each) for each in (x, w, bias)]
        return dnnb.convolution_backward(x, w, dy, out=out, **ours)

    pytorch = getattr(functional, f"conv{'_transpose' if transposed else ''}{len(space)}d")
    return Problem((x, w, bias), partial(pytorch, **options), partial(dnnb.convolution, **ours), backward)


@operation()
def conv_dense(draw: Draw) -> Problem:
    return any_convolution(draw, 1, draw.size(1024), draw.size(1024))


@operation()
def conv_grouped(draw: Draw) -> Problem:
    return any_convolution(draw, 1 + draw.size(31), 1 + draw.size(63), draw.size(64))


@operation()
def conv_depthwise(draw: Draw) -> Problem:
    return any_convolution(draw, draw.size(1024), 1, draw.choice(1, 1, 1, 1, 2, 3))


@operation()
def conv_transposed(draw: Draw) -> Problem:
    groups = draw.choice(1, 1, 1, draw.size(32))
    return any_convolution(draw, groups, draw.size(512), draw.size(512), transposed=True)


def draw_images(draw: Draw) -> torch.Tensor:
    shape = draw.size(64), draw.size(1024), *draw_space(draw)
    draw.limit(math.prod(shape))
    return draw.tensor(shape, IMAGES)


def draw_windows(draw: Draw) -> tuple[torch.Tensor, int, int, int]:
    """Images, and the window, stride and padding."""
    window = draw.choice(2, 2, 3, 3, 3, 4, 5, 7)
    stride, padding = draw.choice(window, window, 1, 2), draw.choice(0, (window - 1) // 2)
    x = draw_images(draw)
    draw.require(min(x.shape[2:]) >= window and x.numel() * (window / stride) ** (x.ndim - 2) < 1 << 25)
    draw.options(window=window, stride=stride, padding=padding)
    return x, window, stride, padding


def pooling(draw: Draw, x: torch.Tensor, pytorch: Any, **options: Any) -> Problem:
    if options["mode"] == "max" and draw.is_backward:
        options["indices"] = torch.empty_like(pytorch(x), dtype=torch.int64)
    return Problem(
        (x,), pytorch, partial(dnnb.pooling, **options), lambda _, dy: dnnb.pooling_backward(x, dy, **options)
    )


@operation()
def max_pool(draw: Draw) -> Problem:
    x, window, stride, padding = draw_windows(draw)
    pytorch = partial(getattr(torch, f"max_pool{x.ndim - 2}d"), kernel_size=window, stride=stride, padding=padding)
    return pooling(draw, x, pytorch, mode="max", window=window, stride=stride, padding=padding)


@operation()
def avg_pool(draw: Draw) -> Problem:
    x, window, stride, padding = draw_windows(draw)
    draw.require(x.ndim < 5 or x.element_size() > 2)  # PyTorch has no such kernel
    pytorch = partial(getattr(functional, f"avg_pool{x.ndim - 2}d"), kernel_size=window, stride=stride, padding=padding)
    return pooling(draw, x, pytorch, mode="average", window=window, stride=stride, padding=padding, count_padding=True)


@operation()
def adaptive_pool(draw: Draw) -> Problem:
    x, mode, size = draw_images(draw), draw.choice("average", "average", "max"), draw.choice(1, 1, 1, 2, 3, 7)
    draw.require(min(x.shape[2:]) >= size)
    pytorch = getattr(functional, f"adaptive_{'max' if mode == 'max' else 'avg'}_pool{x.ndim - 2}d")
    return pooling(draw, x, partial(pytorch, output_size=size), **draw.options(mode=mode, output_size=size))
