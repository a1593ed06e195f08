"""Layer, RMS, batch, group and instance norm."""

import math
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import functional

import dnnb

from .draw import IMAGES, PACKED, Draw, Problem, operation
from .vision import draw_space

EPSILON = 1e-5


def draw_affine(draw: Draw, size: int) -> tuple[Tensor | None, Tensor | None]:
    return (draw.tensor([size], PACKED), draw.tensor([size], PACKED)) if draw.chance(0.85) else (None, None)


def draw_channels(draw: Draw, channels: int) -> Tensor:
    shape = draw.size(256), channels, *draw.choice([], *[draw_space(draw)] * 5)
    draw.limit(math.prod(shape))
    return draw.tensor(shape, IMAGES)


@operation()
def layer_norm(draw: Draw) -> Problem:
    rows, width = draw.shape(1 << 15, 1 << 14)
    x, (weight, bias) = draw.tensor((rows, width)), draw_affine(draw, width)
    options: Any = {"epsilon": EPSILON, "mean": draw.statistics(rows), "rstd": draw.statistics(rows)}
    return Problem(
        (x, weight, bias),
        lambda x, weight, bias: functional.layer_norm(x, (width,), weight, bias, EPSILON),
        partial(dnnb.layer_norm, **options),
        lambda _, dy: dnnb.layer_norm_backward(x, weight, dy, **options),
    )


@operation()
def rms_norm(draw: Draw) -> Problem:
    rows, width = draw.shape(1 << 15, 1 << 14)
    x, weight = draw.tensor((rows, width)), draw.tensor([width], PACKED)
    options: Any = {"epsilon": EPSILON, "rms": True, "rstd": draw.statistics(rows)}
    return Problem(
        (x, weight),
        lambda x, weight: functional.rms_norm(x, (width,), weight, EPSILON),
        partial(dnnb.layer_norm, **options),
        lambda _, dy: dnnb.layer_norm_backward(
            x, weight, dy, out=(x.new_empty(x.shape), weight.new_empty(width), None), **options
        ),
    )


@operation()
def batch_norm(draw: Draw) -> Problem:
    channels = draw.size(2048)
    x, (weight, bias) = draw_channels(draw, channels), draw_affine(draw, channels)
    draw.require(x.numel() > channels)
    mean, variance = draw.values([channels]), 1 + draw.values([channels]).abs()
    options = draw.options(training=draw.chance(0.7))
    is_training = options["training"]
    options |= {"epsilon": EPSILON, "running_mean": mean, "running_variance": variance}
    if is_training:
        options |= {"mean": draw.statistics(channels), "rstd": draw.statistics(channels)}
    return Problem(
        (x, weight, bias),
        lambda x, weight, bias: functional.batch_norm(x, mean, variance, weight, bias, is_training, eps=EPSILON),
        partial(dnnb.batch_norm, **options),
        lambda _, dy: dnnb.batch_norm_backward(x, weight, dy, **options),
    )


def norm_of_groups(draw: Draw, x: Tensor, groups: int, pytorch: Any) -> Problem:
    batch, channels = x.shape[:2]
    draw.require(x.numel() > batch * groups)
    weight, bias = draw_affine(draw, channels)
    options = draw.options(groups=groups)
    options |= {"epsilon": EPSILON, "mean": draw.statistics(batch, groups), "rstd": draw.statistics(batch, groups)}
    return Problem(
        (x, weight, bias),
        lambda x, weight, bias: pytorch(x, weight=weight, bias=bias, eps=EPSILON),
        partial(dnnb.group_norm, **options),
        lambda _, dy: dnnb.group_norm_backward(x, weight, dy, **options),
    )


@operation()
def group_norm(draw: Draw) -> Problem:
    groups = draw.size(32)
    x = draw_channels(draw, groups * draw.size(64))
    return norm_of_groups(draw, x, groups, partial(functional.group_norm, num_groups=groups))


@operation()
def instance_norm(draw: Draw) -> Problem:
    channels = draw.size(512)
    return norm_of_groups(draw, draw_channels(draw, channels), channels, functional.instance_norm)
