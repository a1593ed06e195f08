"""Local response normalisation: dnnb/local_response_norm.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, empty_like
from .._calls import refuse_blending, run_gradient
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_local_response_norm_forward = _core.operations["dnnb_local_response_norm_forward"]
_local_response_norm_backward = _core.operations["dnnb_local_response_norm_backward"]


class LocalResponseNormOptions(CommonOptions, total=False):
    window: int
    scale: float
    exponent: float
    bias: float
    extra_after: bool
    beta: float
    beta_dx: float


@lists_options(LocalResponseNormOptions, _local_response_norm_forward)
def local_response_norm(x: A, *, out: A | None = None, **options: Unpack[LocalResponseNormOptions]) -> A:
    """x / (bias + scale / window * sum(x^2))^exponent, with the sum over a window of channels.

    x is [batch, channels, ...]. A new result has x's order of dimensions.
    """
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    _local_response_norm_forward(x, out, **options)
    return out


@lists_options(LocalResponseNormOptions, _local_response_norm_backward)
def local_response_norm_backward(
    x: A, dy: Array, *, out: A | None = None, **options: Unpack[LocalResponseNormOptions]
) -> A:
    """dx."""
    return run_gradient(_local_response_norm_backward, (x, dy), out, options)
