"""Element-wise activations: dnnb/activation.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, empty_like
from .._calls import refuse_blending, run, run_gradient
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_activation_forward = _core.operations["dnnb_activation_forward"]
_activation_backward = _core.operations["dnnb_activation_backward"]

ActivationName = Literal["none", "relu", "gelu_erf", "gelu_tanh", "silu", "tanh", "sigmoid"]


class ActivationOptions(BlendOptions, total=False):
    beta_dx: float


@lists_options(ActivationOptions, _activation_forward)
def activation(x: A, name: ActivationName, *, out: A | None = None, **options: Unpack[ActivationOptions]) -> A:
    """The named function of each element."""
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    run(_activation_forward, (x,), (out,), {"activation": name, **options})
    return out


@lists_options(ActivationOptions, _activation_backward)
def activation_backward(
    x: A, name: ActivationName, dy: Array, *, out: A | None = None, **options: Unpack[ActivationOptions]
) -> A:
    """dx, from the forward input."""
    return run_gradient(_activation_backward, (x, dy), out, {"activation": name, **options})
