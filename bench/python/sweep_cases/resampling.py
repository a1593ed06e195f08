"""Resampling in one to three dimensions, and local response normalisation."""

import math
from functools import partial
from typing import Any

from torch.nn import functional

import dnnb

from .draw import IMAGES, Draw, Problem, operation
from .vision import draw_images, draw_space


def resampling(draw: Draw, mode: str, scale: float, *, align_corners: bool = False) -> Problem:
    batch, channels, space = draw.size(64), draw.size(1024), draw_space(draw)
    size = [math.floor(scale * each) for each in space]
    draw.require(min(size) > 0)
    draw.limit(batch * channels * max(math.prod(space), math.prod(size)))
    x = draw.tensor((batch, channels, *space), IMAGES)
    options = draw.options(mode=mode, align_corners=align_corners)
    draw.options(scale=scale)

    theirs: dict[str, Any] = {"mode": mode.replace("_", "-")}
    if mode == "linear":
        theirs = {"mode": ("linear", "bilinear", "trilinear")[len(space) - 1], "align_corners": align_corners}
    return Problem(
        (x,),
        partial(functional.interpolate, size=size, **theirs),
        partial(dnnb.resample, size=size, **options),
        lambda _, dy: dnnb.resample_backward(x, dy, **options),
    )


@operation()
def resample_nearest(draw: Draw) -> Problem:
    """At other ratios, PyTorch's rounding may pick other pixels."""
    return resampling(draw, draw.choice("nearest", "nearest", "nearest_exact"), draw.choice(2, 2, 2, 3, 4, 8))


@operation()
def resample_linear(draw: Draw) -> Problem:
    scale = draw.choice(2, 2, 2, 4, 8, 0.5, round(draw.random.uniform(0.2, 3), 2))
    return resampling(draw, "linear", scale, align_corners=draw.chance(0.3))


@operation()
def local_response_norm(draw: Draw) -> Problem:
    x = draw_images(draw)
    draw.require(x.ndim == 3 or x.element_size() > 2)  # PyTorch lacks the pooling that it would use
    options = draw.options(window=draw.choice(2, 3, 5, 5, 5, 9), exponent=draw.choice(0.75, 0.75, 0.5, 0.6), scale=0.1)
    return Problem(
        (x,),
        partial(functional.local_response_norm, size=options["window"], alpha=0.1, beta=options["exponent"]),
        partial(dnnb.local_response_norm, **options),
        lambda _, dy: dnnb.local_response_norm_backward(x, dy, **options),
    )
