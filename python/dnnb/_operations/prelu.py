"""Leaky ReLU with slopes that are learnt: dnnb/prelu.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, Shape, empty_in_order, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_prelu_forward = _core.operations["dnnb_prelu_forward"]
_prelu_backward = _core.operations["dnnb_prelu_backward"]


class PReLUOptions(CommonOptions, total=False):
    beta: float
    beta_dx: float
    beta_dslope: float


@lists_options(PReLUOptions, _prelu_forward)
def prelu(x: A, slope: Array, *, out: A | None = None, **options: Unpack[PReLUOptions]) -> A:
    """x where it is above 0, and otherwise slope * x. slope broadcasts to x, as in NumPy."""
    if out is None:
        refuse_blending(options)
        out = empty_in_order(x, shape_of(x), result_type(x, slope))
    _prelu_forward(x, slope, out, **options)
    return out


@lists_options(PReLUOptions, _prelu_backward)
def prelu_backward(
    x: Array, slope: Array | Shape, dy: Array, *, out: Outputs = None, **options: Unpack[PReLUOptions]
) -> Gradients:
    """(dx, dslope)."""
    return run_gradients(_prelu_backward, (x, slope, dy), (x, slope), out, options)
