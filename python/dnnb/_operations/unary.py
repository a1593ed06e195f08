"""Element-wise functions of one array: dnnb/unary.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, empty_like
from .._calls import refuse_blending, run_gradient
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_unary_forward = _core.operations["dnnb_unary_forward"]
_unary_backward = _core.operations["dnnb_unary_backward"]

UnaryFunction = Literal["exp", "log", "sqrt", "rsqrt", "pow", "abs", "sin", "cos", "erf", "clamp", "round"]


class UnaryOptions(BlendOptions, total=False):
    beta_dx: float
    exponent: float
    low: float
    high: float
    from_y: bool


@lists_options(UnaryOptions, _unary_forward)
def unary(x: A, function: UnaryFunction, *, out: A | None = None, **options: Unpack[UnaryOptions]) -> A:
    """The named function of each element. "pow" takes exponent, and "clamp" takes low and high."""
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    _unary_forward(x, out, function=function, **options)
    return out


@lists_options(UnaryOptions, _unary_backward)
def unary_backward(
    x: A, function: UnaryFunction, dy: Array, *, out: A | None = None, **options: Unpack[UnaryOptions]
) -> A:
    """dx, from the forward input. With from_y, x is the forward result of "exp", "sqrt" or "rsqrt"."""
    return run_gradient(_unary_backward, (x, dy), out, {"function": function, **options})
