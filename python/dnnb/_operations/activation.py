"""Element-wise activations: dnnb/activation.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, get_args

from .. import _core
from .._arrays import A, Array, empty_like
from .._calls import refuse_blending, refuse_unsaved, run_gradient
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_activation_forward = _core.operations["dnnb_activation_forward"]
_activation_backward = _core.operations["dnnb_activation_backward"]

ActivationName = Literal[
    "none",
    "relu",
    "gelu_erf",
    "gelu_tanh",
    "silu",
    "tanh",
    "sigmoid",
    "leaky_relu",
    "relu6",
    "hard_swish",
    "hard_sigmoid",
    "elu",
    "softplus",
    "mish",
]
NEGATIVE_SLOPE = 0.01  # PyTorch's. C's default is 0.


class ActivationOptions(BlendOptions, total=False):
    beta_dx: float
    elu_alpha: float
    softplus_beta: float
    from_y: bool


def refuse_unsaved_z(name: object, z: Array | None, forward: str) -> None:
    if name in get_args(ActivationName)[1:]:
        refuse_unsaved("z", z, forward)


@lists_options(ActivationOptions, _activation_forward)
def activation(
    x: A,
    name: ActivationName,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    out: A | None = None,
    **options: Unpack[ActivationOptions],
) -> A:
    """The named function of each element, times alpha, plus beta * out.

    ELU's own parameter is elu_alpha, and that of softplus is softplus_beta. Both are 1 by default.
    """
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    _activation_forward(x, out, activation=name, negative_slope=negative_slope, **options)
    return out


@lists_options(ActivationOptions, _activation_backward)
def activation_backward(
    x: A,
    name: ActivationName,
    dy: Array,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    out: A | None = None,
    **options: Unpack[ActivationOptions],
) -> A:
    """dx, from the forward input. With from_y, x is the forward result, which must determine the slope."""
    return run_gradient(
        _activation_backward, (x, dy), out, {"activation": name, "negative_slope": negative_slope, **options}
    )
