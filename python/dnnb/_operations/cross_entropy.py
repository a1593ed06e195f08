"""Cross-entropy against integer labels: dnnb/cross_entropy.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, empty, result_type, shape_of
from .._calls import refuse_blending, run_gradient
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_cross_entropy_forward = _core.operations["dnnb_cross_entropy_forward"]
_cross_entropy_backward = _core.operations["dnnb_cross_entropy_backward"]

Reduction = Literal["none", "sum", "mean"]


class CrossEntropyOptions(BlendOptions, total=False):
    beta_dlogits: float
    label_smoothing: float
    ignore_index: int
    axis: int
    reduction: Reduction


@lists_options(CrossEntropyOptions, _cross_entropy_forward)
def cross_entropy(
    logits: A,
    labels: Array,
    weights: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[CrossEntropyOptions],
) -> A:
    """The negative log-likelihood of integer labels. The classes lie along `axis`, by default the last."""
    if out is None:
        refuse_blending(options)
        out = empty(logits, shape_of(labels) if options.get("reduction") == "none" else (), result_type(logits))
    _cross_entropy_forward(logits, labels, weights, out, **options)
    return out


@lists_options(CrossEntropyOptions, _cross_entropy_backward)
def cross_entropy_backward(
    logits: A,
    labels: Array,
    weights: Array | None = None,
    dloss: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[CrossEntropyOptions],
) -> A:
    """dlogits. An absent dloss counts as ones."""
    return run_gradient(_cross_entropy_backward, (logits, labels, weights, dloss), out, options)
