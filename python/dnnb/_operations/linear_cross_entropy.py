"""A linear layer and its cross-entropy, without all the logits: dnnb/linear_cross_entropy.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, empty, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import BlendOptions, lists_options
from .._weights import Weights
from .cross_entropy import Reduction

if TYPE_CHECKING:
    from typing_extensions import Unpack

_linear_cross_entropy_forward = _core.operations["dnnb_linear_cross_entropy_forward"]
_linear_cross_entropy_backward = _core.operations["dnnb_linear_cross_entropy_backward"]


class LinearCrossEntropyOptions(BlendOptions, total=False):
    beta_dx: float
    beta_dw: float
    beta_dbias: float
    label_smoothing: float
    ignore_index: int
    reduction: Reduction
    chunk_tokens: int


@lists_options(LinearCrossEntropyOptions, _linear_cross_entropy_forward)
def linear_cross_entropy(
    x: A,
    w: Array | Weights,
    labels: Array,
    *,
    bias: Array | None = None,
    weights: Array | None = None,
    out: A | None = None,
    **options: Unpack[LinearCrossEntropyOptions],
) -> A:
    """cross_entropy(x @ w.T + bias, labels, weights)."""
    if out is None:
        refuse_blending(options)
        out = empty(x, shape_of(labels) if options.get("reduction") == "none" else (), result_type(x, w, bias))
    _linear_cross_entropy_forward(x, w, bias, labels, weights, out, **options)
    return out


@lists_options(LinearCrossEntropyOptions, _linear_cross_entropy_backward)
def linear_cross_entropy_backward(
    x: Array,
    w: Array | Weights,
    labels: Array,
    dloss: Array | None = None,
    *,
    bias: Array | None = None,
    weights: Array | None = None,
    loss: Array | None = None,
    out: Outputs = None,
    **options: Unpack[LinearCrossEntropyOptions],
) -> Gradients:
    """(dx, dw, dbias). loss, if given, receives the loss, so that a training step needs no forward call.

    For a Weights, dw is None.
    """
    inputs = x, w, bias, labels, weights, dloss
    models = x, None if isinstance(w, Weights) else w, bias
    return run_gradients(_linear_cross_entropy_backward, inputs, models, out, options, also_out=(loss,))
