"""Comparisons, and the choice between two arrays: dnnb/compare.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, Shape, as_bytes, broadcast_shape, empty, promote
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_compare = _core.operations["dnnb_compare"]
_select_forward = _core.operations["dnnb_select_forward"]
_select_backward = _core.operations["dnnb_select_backward"]

Comparison = Literal["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]


class SelectOptions(CommonOptions, total=False):
    beta: float
    beta_da: float
    beta_db: float


@lists_options(CommonOptions, _compare)
def compare(a: A, b: Array, comparison: Comparison, *, out: A | None = None, **options: Unpack[CommonOptions]) -> A:
    """A boolean array, which is true where a compares so with b. An out of a numeric type receives ones and zeros."""
    inputs = as_bytes(a), as_bytes(b)
    if out is None:
        out = empty(a, broadcast_shape(*inputs), "bool")
    _compare(*inputs, as_bytes(out), comparison=comparison, **options)
    return out


@lists_options(SelectOptions, _select_forward)
def select(condition: Array, a: A, b: Array, *, out: A | None = None, **options: Unpack[SelectOptions]) -> A:
    """a where condition is true or not 0, and otherwise b. All three broadcast."""
    condition = as_bytes(condition)
    if out is None:
        refuse_blending(options)
        of_a, of_b = _core.describe(a)[0], _core.describe(b)[0]
        dtype = promote(of_a, of_b, integers=of_a if of_a == of_b else "s32")
        out = empty(a, broadcast_shape(condition, a, b), dtype)
    _select_forward(condition, a, b, out, **options)
    return out


@lists_options(SelectOptions, _select_backward)
def select_backward(
    condition: Array,
    a: Array | Shape,
    b: Array | Shape,
    dc: Array,
    *,
    out: Outputs = None,
    **options: Unpack[SelectOptions],
) -> Gradients:
    """(da, db), each summed over what was broadcast. a and b are not read: they are the models of new gradients."""
    return run_gradients(_select_backward, (as_bytes(condition), dc), (a, b), out, options)
