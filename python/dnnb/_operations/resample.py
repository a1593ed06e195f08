"""Nearest and linear resampling: dnnb/resample.h."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from .. import _core
from .._arrays import A, Array, Shape, empty_in_order, empty_like, result_type, shape_of
from .._calls import refuse_blending
from .._options import CommonOptions, Scales, Sizes, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_resample_forward = _core.operations["dnnb_resample_forward"]
_resample_backward = _core.operations["dnnb_resample_backward"]

ResampleMode = Literal["nearest", "nearest_exact", "linear"]


class ResampleOptions(CommonOptions, total=False):
    mode: ResampleMode
    scale: Scales
    align_corners: bool
    beta: float
    beta_dx: float


def _one_for_each(name: str, given: Sizes | Scales, space: int) -> list[Any]:
    listed = list(given) if isinstance(given, Sequence) else [given]
    if len(listed) not in (1, space):
        raise ValueError(f"{name} is {given!r}, but x has {space} dimensions of space")
    return listed * space if len(listed) == 1 else listed


def _resampled_shape(shape: Sequence[int], size: Sizes | None, scale: Scales) -> Shape:
    """Sizes may be symbolic."""
    space = shape[2:]
    if size is not None:
        sizes = _one_for_each("size", size, len(space))
        if any(isinstance(each, float) or (isinstance(each, int) and each < 0) for each in sizes):
            raise ValueError(f"size is {size!r}, but must be whole and not negative; a factor goes in scale=")
        return (*shape[:2], *sizes)
    if scale == 0:
        raise ValueError("there is neither a size nor a scale")
    scales = _one_for_each("scale", scale, len(space))
    if not all(0 < each < math.inf for each in scales):
        raise ValueError(f"scale is {scale!r}, but without a size it must be positive and finite")
    return (*shape[:2], *[math.floor(length * each) for length, each in zip(space, scales, strict=True)])


@lists_options(ResampleOptions, _resample_forward)
def resample(x: A, size: Sizes | None = None, *, out: A | None = None, **options: Unpack[ResampleOptions]) -> A:
    """Resamples x, which is [batch, channels, space...], to `size`, or to out's size, or to floor(scale * its own).

    A scale also spaces the samples, as PyTorch's scale_factor does, and unlike that, even if the size stays the same. A
    new result has x's order of dimensions.
    """
    if out is None:
        refuse_blending(options)
        out = empty_in_order(x, _resampled_shape(shape_of(x), size, options.get("scale", 0)), result_type(x))
    elif size is not None and shape_of(out) != _resampled_shape(shape_of(x), size, 0):
        raise ValueError(f"out is {list(shape_of(out))}, but x is {list(shape_of(x))} and size is {size!r}")
    _resample_forward(x, out, **options)
    return out


@lists_options(ResampleOptions, _resample_backward)
def resample_backward(x: A | Shape, dy: Array, *, out: A | None = None, **options: Unpack[ResampleOptions]) -> A:
    """dx. x is not read, so it may be given as its shape."""
    if out is None:
        refuse_blending(options)
        out = empty_in_order(dy, x, result_type(dy)) if isinstance(x, tuple) else empty_like(x)
    elif shape_of(out) != shape_of(x):
        raise ValueError(f"out is {list(shape_of(out))}, but x is {list(shape_of(x))}")
    _resample_backward(dy, out, **options)
    return out
