"""Max and average pooling: dnnb/pooling.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, Shape, empty_in_order, result_type
from .._calls import refuse_blending, run_gradient
from .._options import CommonOptions, Sizes, lists_options, on_both_sides

if TYPE_CHECKING:
    from typing_extensions import Unpack

_pooling_forward = _core.operations["dnnb_pooling_forward"]
_pooling_backward = _core.operations["dnnb_pooling_backward"]
_pooling_output_shape = _core.shape_queries["dnnb_pooling_output_shape"]

PoolingMode = Literal["max", "average"]


class PoolingOptions(CommonOptions, total=False):
    mode: PoolingMode
    window: Sizes
    stride: Sizes
    dilation: Sizes
    padding_before: Sizes
    padding_after: Sizes
    output_size: Sizes
    divisor: int
    count_padding: bool
    ceil_mode: bool
    beta: float
    beta_dx: float


@lists_options(PoolingOptions, _pooling_forward)
def pooling(
    x: A, *, padding: Sizes = 0, out: A | None = None, indices: Array | None = None, **options: Unpack[PoolingOptions]
) -> A:
    """Pools x, which is [batch, channels, space...], in sliding windows, or where window is 0, down to output_size.

    A stride of 0 is the window's. padding goes on each side that padding_before or padding_after does not set. indices,
    if given, is of int32 or int64 and receives the place of each maximum. A new result has x's order of dimensions.
    """
    settings = {**on_both_sides(padding), **options}
    if out is None:
        refuse_blending(options)
        out = empty_in_order(x, _pooling_output_shape(x, **settings), result_type(x))
    _pooling_forward(x, out, indices, **settings)
    return out


@lists_options(PoolingOptions, _pooling_backward)
def pooling_backward(
    x: A | Shape,
    dy: Array,
    *,
    padding: Sizes = 0,
    indices: Array | None = None,
    out: A | None = None,
    **options: Unpack[PoolingOptions],
) -> A:
    """dx. Only max pooling without forward's indices reads x."""
    return run_gradient(_pooling_backward, (x, indices, dy), out, {**on_both_sides(padding), **options})
