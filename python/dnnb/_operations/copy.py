"""Broadcasting copies and sums, each the gradient of the other: dnnb/copy.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays import A, Array, Shape, empty, is_tensor, result_type, shape_of
from .._axes import refuse_axis_as_shape, shapes_without
from .._calls import refuse_blending
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_copy = _core.operations["dnnb_copy"]
_sum = _core.operations["dnnb_sum"]


@lists_options(BlendOptions, _copy)
def copy(x: A, shape: Shape | None = None, *, out: A | None = None, **options: Unpack[BlendOptions]) -> A:
    """alpha * x + beta * out, with x broadcast to `shape` or to out's, and cast to out's type."""
    if out is None:
        refuse_blending(options)
        dtype, own_shape = _core.describe(x)
        out = empty(x, own_shape if shape is None else shape, "f32" if isinstance(x, _core.Weights) else dtype)
    else:
        _check_shape(shape, out)
    _copy(x, out, **options)
    return out


@lists_options(BlendOptions, _sum)
def sum(
    x: A,
    shape: Shape | None = None,
    *,
    axis: int | Sequence[int] | None = None,
    out: A | None = None,
    **options: Unpack[BlendOptions],
) -> A:
    """Sums x along axis, which it drops, or down to `shape` or out's, which broadcasts to x's. With none of those, the
    result is a scalar."""
    refuse_axis_as_shape(shape, axis)
    kept = None
    if axis is not None:
        kept, shape = shapes_without(shape_of(x), axis)
    if out is None:
        refuse_blending(options)
        out = empty(x, shape or (), result_type(x, integers="s32"))
    else:
        _check_shape(shape, out)
    _sum(x, out if kept is None else _with_ones(out, kept), **options)
    return out


def _with_ones(out: Any, shape: Shape) -> Any:
    """Dimensions of size 1 can be added to any layout with no copy."""
    return (out if is_tensor(out.__class__) else np.from_dlpack(out)).reshape(shape)


def _check_shape(shape: Shape | None, out: Array) -> None:
    if shape is not None and tuple(shape) != shape_of(out):
        raise ValueError(f"shape is {tuple(shape)}, but out's is {shape_of(out)}")
