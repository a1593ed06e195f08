"""Means, extremes, products and norms over any axes: dnnb/reduce.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, Shape, as_bytes, empty, promote, shape_of, with_ones
from .._axes import Axes, refuse_axis_as_shape, shapes_without
from .._calls import check_shape, refuse_blending, run_gradient
from .._options import BlendOptions, CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_reduce_forward = _core.operations["dnnb_reduce_forward"]
_reduce_backward = _core.operations["dnnb_reduce_backward"]

ReduceOperation = Literal["mean", "minimum", "maximum", "product", "norm"]


class IndexOptions(CommonOptions, total=False):
    last_index: bool


class ReduceOptions(BlendOptions, IndexOptions, total=False):
    beta_dx: float
    order: float


def _with_axes(x: Array | Shape, axis: Axes | None, **reduced: Array | None) -> list[Array | None]:
    """Views of arrays that lack x's axes, with a size of 1 there, as the library takes them."""
    if axis is None:
        return list(reduced.values())
    kept, dropped = shapes_without(shape_of(x), axis)
    for name, array in reduced.items():
        if array is not None:
            check_shape(dropped, array, name)
    return [None if array is None else with_ones(array, kept) for array in reduced.values()]


@lists_options(ReduceOptions, _reduce_forward)
def reduce(
    x: A,
    operation: ReduceOperation,
    shape: Shape | None = None,
    *,
    axis: Axes | None = None,
    indices: Array | None = None,
    out: A | None = None,
    **options: Unpack[ReduceOptions],
) -> A:
    """Reduces x along axis, which it drops, or down to `shape` or out's, which broadcasts to x's. With none of those,
    the result is a scalar.

    indices, if given, is of int32 or int64, has the result's shape, and receives the place of each minimum or maximum
    among the reduced dimensions, in row-major order.
    """
    refuse_axis_as_shape(shape, axis, "reduce", "third")
    x = as_bytes(x)
    if out is None:
        refuse_blending(options)
        dtype, own_shape = _core.describe(x)
        dtype = dtype if operation in ("minimum", "maximum") else promote(dtype)
        out = empty(x, (shape or ()) if axis is None else shapes_without(own_shape, axis)[1], dtype)
    elif axis is None:
        check_shape(shape, out)
    _reduce_forward(x, *_with_axes(x, axis, out=out, indices=indices), operation=operation, **options)
    return out


@lists_options(ReduceOptions, _reduce_backward)
def reduce_backward(
    x: A | Shape,
    operation: ReduceOperation,
    dy: Array,
    *,
    axis: Axes | None = None,
    indices: Array | None = None,
    out: A | None = None,
    **options: Unpack[ReduceOptions],
) -> A:
    """dx, given forward's axis if it had one. Equal extremes share the gradient, unless forward's indices name one.

    With indices, and for a mean, x is not read.
    """
    inputs = x, *_with_axes(x, axis, indices=indices, dy=dy)
    return run_gradient(_reduce_backward, inputs, out, {"operation": operation, **options})


def _empty_indices(x: A, axis: Axes | None) -> A:
    indices: A = empty(x, () if axis is None else shapes_without(shape_of(x), axis)[1], "s64")
    return indices


@lists_options(IndexOptions, _reduce_forward)
def argmin(x: A, axis: Axes | None = None, *, out: A | None = None, **options: Unpack[IndexOptions]) -> A:
    """The int64 place of the first minimum or NaN along axis, or in all of x. Several axes count in row-major order."""
    x = as_bytes(x)
    out = _empty_indices(x, axis) if out is None else out
    _reduce_forward(x, None, *_with_axes(x, axis, out=out), operation="minimum", **options)
    return out


@lists_options(IndexOptions, _reduce_forward)
def argmax(x: A, axis: Axes | None = None, *, out: A | None = None, **options: Unpack[IndexOptions]) -> A:
    """The int64 place of the first maximum or NaN along axis, or in all of x. Several axes count in row-major order."""
    x = as_bytes(x)
    out = _empty_indices(x, axis) if out is None else out
    _reduce_forward(x, None, *_with_axes(x, axis, out=out), operation="maximum", **options)
    return out
