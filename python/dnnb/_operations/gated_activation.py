"""SwiGLU, GeGLU and the like: dnnb/gated_activation.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, lists_options
from .activation import NEGATIVE_SLOPE, ActivationName

if TYPE_CHECKING:
    from typing_extensions import Unpack

_gated_activation_forward = _core.operations["dnnb_gated_activation_forward"]
_gated_activation_backward = _core.operations["dnnb_gated_activation_backward"]


class GatedActivationOptions(CommonOptions, total=False):
    activation: ActivationName
    beta: float
    beta_dgate: float
    beta_dx: float


@lists_options(GatedActivationOptions, _gated_activation_forward)
def gated_activation(
    gate: A,
    x: Array,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    out: A | None = None,
    **options: Unpack[GatedActivationOptions],
) -> A:
    """activation(gate) * x."""
    if out is None:
        refuse_blending(options)
        out = empty(gate, shape_of(gate), result_type(gate, x))
    _gated_activation_forward(gate, x, out, negative_slope=negative_slope, **options)
    return out


@lists_options(GatedActivationOptions, _gated_activation_backward)
def gated_activation_backward(
    gate: Array,
    x: Array | Shape,
    dy: Array,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    out: Outputs = None,
    **options: Unpack[GatedActivationOptions],
) -> Gradients:
    """(dgate, dx)."""
    settings = {"negative_slope": negative_slope, **options}
    return run_gradients(_gated_activation_backward, (gate, x, dy), (gate, x), out, settings)
