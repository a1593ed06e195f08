"""Softmax and log-softmax: dnnb/softmax.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array
from .._calls import run_gradient, run_same_shape
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_softmax_forward = _core.operations["dnnb_softmax_forward"]
_softmax_backward = _core.operations["dnnb_softmax_backward"]
_logsoftmax_forward = _core.operations["dnnb_logsoftmax_forward"]
_logsoftmax_backward = _core.operations["dnnb_logsoftmax_backward"]


class SoftmaxOptions(BlendOptions, total=False):
    beta_dx: float
    scale: float
    mode: Literal["axis", "instance", "channel"]
    axis: int
    zero_masked_rows: bool
    causal: bool
    causal_offset: int


@lists_options(SoftmaxOptions, _softmax_forward)
def softmax(x: A, *, out: A | None = None, **options: Unpack[SoftmaxOptions]) -> A:
    """softmax(scale * x) along `axis`, by default the last."""
    return run_same_shape(_softmax_forward, x, (), out, options)


@lists_options(SoftmaxOptions, _softmax_backward)
def softmax_backward(y: A, dy: Array, *, out: A | None = None, **options: Unpack[SoftmaxOptions]) -> A:
    """dx, from the forward result."""
    return run_gradient(_softmax_backward, (y, dy), out, options)


@lists_options(SoftmaxOptions, _logsoftmax_forward)
def log_softmax(x: A, *, out: A | None = None, **options: Unpack[SoftmaxOptions]) -> A:
    """log(softmax(scale * x)) along `axis`, by default the last."""
    return run_same_shape(_logsoftmax_forward, x, (), out, options)


@lists_options(SoftmaxOptions, _logsoftmax_backward)
def log_softmax_backward(y: A, dy: Array, *, out: A | None = None, **options: Unpack[SoftmaxOptions]) -> A:
    """dx, from the forward result."""
    return run_gradient(_logsoftmax_backward, (y, dy), out, options)
