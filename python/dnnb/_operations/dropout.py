"""Dropout with no stored mask: dnnb/dropout.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A
from .._calls import run_gradient, run_same_shape
from .._options import RandomOptions, lists_options, require_seed

if TYPE_CHECKING:
    from typing_extensions import Unpack

_dropout_forward = _core.operations["dnnb_dropout_forward"]
_dropout_backward = _core.operations["dnnb_dropout_backward"]


class DropoutOptions(RandomOptions, total=False):
    probability: float
    beta: float
    beta_dx: float


@lists_options(DropoutOptions, _dropout_forward)
def dropout(x: A, *, out: A | None = None, **options: Unpack[DropoutOptions]) -> A:
    """Drops elements and scales up the rest. The seed and the offset choose them, so change one for each call."""
    require_seed(options, options.get("probability", True))
    return run_same_shape(_dropout_forward, x, (), out, options)


@lists_options(DropoutOptions, _dropout_backward)
def dropout_backward(dy: A, *, out: A | None = None, **options: Unpack[DropoutOptions]) -> A:
    """dx, given forward's probability, seed and offset."""
    require_seed(options, options.get("probability", True))
    return run_gradient(_dropout_backward, (dy,), out, options)
