"""Losses against targets of the prediction's own shape: dnnb/losses.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, as_bytes, empty, result_type, shape_of
from .._axes import shapes_without
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import BlendOptions, lists_options
from .cross_entropy import Reduction

if TYPE_CHECKING:
    from typing_extensions import Unpack

_mean_squared_error_forward = _core.operations["dnnb_mean_squared_error_forward"]
_mean_squared_error_backward = _core.operations["dnnb_mean_squared_error_backward"]
_binary_cross_entropy_with_logits_forward = _core.operations["dnnb_binary_cross_entropy_with_logits_forward"]
_binary_cross_entropy_with_logits_backward = _core.operations["dnnb_binary_cross_entropy_with_logits_backward"]
_soft_cross_entropy_forward = _core.operations["dnnb_soft_cross_entropy_forward"]
_soft_cross_entropy_backward = _core.operations["dnnb_soft_cross_entropy_backward"]


class LossOptions(BlendOptions, total=False):
    beta_dx: float
    beta_dtargets: float
    reduction: Reduction


class SoftCrossEntropyOptions(LossOptions, total=False):
    label_smoothing: float
    axis: int


def _empty_loss(x: A, targets: Array, options: LossOptions, class_axes: tuple[int, ...] = ()) -> A:
    refuse_blending(options)
    shape = shapes_without(shape_of(x), class_axes)[1] if options.get("reduction") == "none" else ()
    loss: A = empty(x, shape, result_type(x, targets))
    return loss


@lists_options(LossOptions, _mean_squared_error_forward)
def mean_squared_error(x: A, targets: Array, *, out: A | None = None, **options: Unpack[LossOptions]) -> A:
    """The reduction of (x - targets) ** 2."""
    out = _empty_loss(x, targets, options) if out is None else out
    _mean_squared_error_forward(x, targets, out, **options)
    return out


@lists_options(LossOptions, _mean_squared_error_backward)
def mean_squared_error_backward(
    x: Array, targets: Array, dloss: Array | None = None, *, out: Outputs = None, **options: Unpack[LossOptions]
) -> Gradients:
    """(dx, dtargets). An absent dloss counts as ones."""
    return run_gradients(_mean_squared_error_backward, (x, targets, dloss), (x, targets), out, options)


@lists_options(LossOptions, _binary_cross_entropy_with_logits_forward)
def binary_cross_entropy_with_logits(
    x: A,
    targets: Array,
    weights: Array | None = None,
    positive_weights: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[LossOptions],
) -> A:
    """The cross-entropy of sigmoid(x) against targets, so x holds logits. Both weights broadcast to x."""
    targets = as_bytes(targets)
    out = _empty_loss(x, targets, options) if out is None else out
    _binary_cross_entropy_with_logits_forward(x, targets, weights, positive_weights, out, **options)
    return out


@lists_options(LossOptions, _binary_cross_entropy_with_logits_backward)
def binary_cross_entropy_with_logits_backward(
    x: Array,
    targets: Array,
    weights: Array | None = None,
    positive_weights: Array | None = None,
    dloss: Array | None = None,
    *,
    out: Outputs = None,
    **options: Unpack[LossOptions],
) -> Gradients:
    """(dx, dtargets). An absent dloss counts as ones."""
    targets = as_bytes(targets)
    inputs = x, targets, weights, positive_weights, dloss
    return run_gradients(_binary_cross_entropy_with_logits_backward, inputs, (x, targets), out, options)


@lists_options(SoftCrossEntropyOptions, _soft_cross_entropy_forward)
def soft_cross_entropy(
    x: A,
    targets: Array,
    weights: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[SoftCrossEntropyOptions],
) -> A:
    """The cross-entropy of softmax(x) against probabilities. The classes lie along `axis`, by default the last."""
    out = _empty_loss(x, targets, options, (options.get("axis", -1),)) if out is None else out
    _soft_cross_entropy_forward(x, targets, weights, out, **options)
    return out


@lists_options(SoftCrossEntropyOptions, _soft_cross_entropy_backward)
def soft_cross_entropy_backward(
    x: Array,
    targets: Array,
    weights: Array | None = None,
    dloss: Array | None = None,
    *,
    out: Outputs = None,
    **options: Unpack[SoftCrossEntropyOptions],
) -> Gradients:
    """(dx, dtargets). An absent dloss counts as ones."""
    return run_gradients(_soft_cross_entropy_backward, (x, targets, weights, dloss), (x, targets), out, options)
