"""Broadcasting copies and sums, each the gradient of the other: dnnb/copy.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Shape, empty, result_type, shape_of, with_ones
from .._axes import Axes, refuse_axis_as_shape, shapes_without
from .._calls import check_shape, refuse_blending
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_copy = _core.operations["dnnb_copy"]
_sum = _core.operations["dnnb_sum"]


class CopyOptions(BlendOptions, total=False):
    truncates: bool


@lists_options(CopyOptions, _copy)
def copy(x: A, shape: Shape | None = None, *, out: A | None = None, **options: Unpack[CopyOptions]) -> A:
    """alpha * x + beta * out, with x broadcast to `shape` or to out's, and cast to out's type.

    A cast to integers rounds to nearest, or with truncates, towards 0 as NumPy's and PyTorch's do.
    """
    if out is None:
        refuse_blending(options)
        dtype, own_shape = _core.describe(x)
        out = empty(x, own_shape if shape is None else shape, "f32" if isinstance(x, _core.Weights) else dtype)
    else:
        check_shape(shape, out)
    _copy(x, out, **options)
    return out


@lists_options(BlendOptions, _sum)
def sum(
    x: A,
    shape: Shape | None = None,
    *,
    axis: Axes | None = None,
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
        check_shape(shape, out)
    _sum(x, out if kept is None else with_ones(out, kept), **options)
    return out
