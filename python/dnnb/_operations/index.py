"""Selecting and adding by index along any axis: dnnb/index.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type, shape_of
from .._calls import refuse_blending
from .._options import BlendOptions, CommonOptions, lists_options
from .copy import copy

if TYPE_CHECKING:
    from typing_extensions import Unpack

_index_select = _core.operations["dnnb_index_select"]
_index_add = _core.operations["dnnb_index_add"]


class IndexSelectOptions(CommonOptions, total=False):
    axis: int
    wraps: bool
    beta: float


class IndexAddOptions(BlendOptions, total=False):
    axis: int
    wraps: bool


def _selected_shape(whole: Sequence[int], indices: Sequence[int], axis: int) -> Shape:
    """Sizes may be symbolic."""
    if not -len(whole) <= axis < len(whole):
        raise ValueError(f"axis is {axis}, but whole has {len(whole)} dimensions")
    axis %= len(whole)
    return (*whole[:axis], *indices, *whole[axis + 1 :])


@lists_options(IndexSelectOptions, _index_select)
def index_select(whole: A, indices: Array, *, out: A | None = None, **options: Unpack[IndexSelectOptions]) -> A:
    """whole[..., indices, ...] along `axis`, as numpy.take does it. The indices are int32 or int64, of any shape.

    Its gradient is index_add(whole.shape, indices, dy).
    """
    if out is None:
        refuse_blending(options)
        dtype, shape = _core.describe(whole)
        out = empty(whole, _selected_shape(shape, shape_of(indices), options.get("axis", 0)), dtype)
    _index_select(whole, indices, out, **options)
    return out


@lists_options(IndexAddOptions, _index_add)
def index_add(
    whole: A | Shape, indices: Array, selected: A, *, out: A | None = None, **options: Unpack[IndexAddOptions]
) -> A:
    """beta * whole, with alpha * selected added at the indices along `axis`. A shape for whole stands for zeros.

    With out=whole it works in place, and a beta of 1 then touches only the places that the indices name.
    """
    shape = shape_of(whole)
    if out is not None and shape_of(out) != shape:
        raise ValueError(f"out is {list(shape_of(out))}, but whole is {list(shape)}")
    if isinstance(whole, tuple):
        options["beta"] = 0
        out = empty(selected, shape, result_type(selected)) if out is None else out
    elif out is not whole:  # the sums are made apart, so that a call that is refused leaves out as it was
        team: dict[str, Any] = {"threads": options["threads"]} if "threads" in options else {}
        sums: A = copy(whole, out=empty(whole, shape, result_type(whole, out)), **team)
        _index_add(indices, selected, sums, **options)
        return sums if out is None else copy(sums, out=out, **team)
    _index_add(indices, selected, out, **options)
    return out
