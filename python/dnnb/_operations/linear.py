"""A linear layer, with a fused bias and activation: dnnb/linear.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, Shape, empty, empty_like, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, lists_options
from .._weights import Weights
from .activation import NEGATIVE_SLOPE, ActivationName, refuse_unsaved_z

if TYPE_CHECKING:
    from typing_extensions import Unpack

_linear_forward = _core.operations["dnnb_linear_forward"]
_linear_backward = _core.operations["dnnb_linear_backward"]


class LinearOptions(CommonOptions, total=False):
    activation: ActivationName
    beta: float
    beta_dx: float
    beta_dw: float
    beta_dbias: float


def _outputs_of(x: tuple[int, ...], w: tuple[int, ...]) -> tuple[int, ...]:
    """(out,), for a w that is [out, in] but for its sizes of 1."""
    if len(w) == 2 and w[1:] == x[-1:]:
        return w[:1]
    sizes = tuple(size for size in w if size != 1)
    return sizes[:1] if sizes and sizes != x[-1:] else (1,)


@lists_options(LinearOptions, _linear_forward)
def linear(
    x: A,
    w: Array | Weights,
    bias: Array | None = None,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    out: A | None = None,
    z: Array | None = None,
    **options: Unpack[LinearOptions],
) -> A:
    """activation(x @ w.T + bias). z, if given, receives the pre-activation."""
    if out is None:
        refuse_blending(options)
        out = empty(x, shape_of(x)[:-1] + _outputs_of(shape_of(x), shape_of(w)), result_type(x, w, bias))
    _linear_forward(x, w, bias, out, z, negative_slope=negative_slope, **options)
    return out


@lists_options(LinearOptions, _linear_backward)
def linear_backward(
    x: Array | Shape,
    w: Array | Weights | Shape,
    dy: Array,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    z: Array | None = None,
    out: Outputs = None,
    **options: Unpack[LinearOptions],
) -> Gradients:
    """(dx, dw, dbias). With an activation, z is the pre-activation. For a Weights, dw is None."""
    refuse_unsaved_z(options.get("activation"), z, "linear")
    if out is None:
        refuse_blending(options)
        dw, like = (None, dy) if isinstance(w, Weights) else (empty_like(w), w)
        out = empty_like(x), dw, empty(like, shape_of(dy)[-1:], result_type(like))
    return run_gradients(
        _linear_backward, (x, w, z, dy), (x, w, None), out, {"negative_slope": negative_slope, **options}
    )
