"""Element-wise arithmetic with broadcasting: dnnb/binary.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import ProductOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_binary_forward = _core.operations["dnnb_binary_forward"]
_binary_backward = _core.operations["dnnb_binary_backward"]
_binary_output_shape = _core.shape_queries["dnnb_binary_output_shape"]

Operation = Literal["add", "subtract", "multiply", "divide", "minimum", "maximum"]


@lists_options(ProductOptions, _binary_forward)
def binary(a: A, b: Array, operation: Operation, *, out: A | None = None, **options: Unpack[ProductOptions]) -> A:
    """a + b, a - b, a * b, a / b, or the smaller or larger of the two, by the operation's name."""
    if out is None:
        refuse_blending(options)
        out = empty(a, _binary_output_shape(a, b), result_type(a, b))
    _binary_forward(a, b, out, operation=operation, **options)
    return out


@lists_options(ProductOptions, _binary_backward)
def binary_backward(
    a: Array | Shape,
    b: Array | Shape,
    operation: Operation,
    dc: Array,
    *,
    out: Outputs = None,
    **options: Unpack[ProductOptions],
) -> Gradients:
    """(da, db), each summed over what was broadcast."""
    return run_gradients(_binary_backward, (a, b, dc), (a, b), out, {"operation": operation, **options})
