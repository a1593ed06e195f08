"""Broadcasting copies and sums, each the gradient of the other: dnnb/copy.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type, shape_of
from .._calls import refuse_blending, run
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
        out = empty(x, own_shape if shape is None else shape, dtype)
    else:
        _check_shape(shape, out)
    run(_copy, (x,), (out,), options)
    return out


@lists_options(BlendOptions, _sum)
def sum(x: A, shape: Shape | None = None, *, out: A | None = None, **options: Unpack[BlendOptions]) -> A:
    """Sums x down to `shape` or to out's, which broadcasts to x's. With neither, the result is a scalar."""
    if out is None:
        refuse_blending(options)
        out = empty(x, shape or (), result_type(x, integers="s32"))
    else:
        _check_shape(shape, out)
    run(_sum, (x,), (out,), options)
    return out


def _check_shape(shape: Shape | None, out: Array) -> None:
    if shape is not None and tuple(shape) != shape_of(out):
        raise ValueError(f"shape is {tuple(shape)}, but out's is {shape_of(out)}")
