"""Cross-entropy against integer labels, under PyTorch."""

from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from ..._operations.cross_entropy import Reduction
from .._kernels import fuses, needs_gradient, require, require_free_saving
from .._operator import Gradients, Operator, Options, apply, refuse_gradient, result_dtype
from .._shapes import refuse_extra_ones

_cross_entropy_backward = kernels["dnnb_cross_entropy_backward"]


class CrossEntropy(Operator):
    name, inputs, constants, results = "cross_entropy", "logits", "labels weights?", "loss"
    options = "int axis, str reduction, int ignore_index, float label_smoothing"

    @staticmethod
    def allocate(logits: Tensor, labels: Tensor, weights: Tensor | None, **options: Any) -> list[Tensor]:
        return [logits.new_empty(labels.shape if options["reduction"] == "none" else (), dtype=result_dtype(logits))]

    @staticmethod
    def forward(logits: Tensor, labels: Tensor, weights: Tensor | None, loss: Tensor, **options: Any) -> None:
        if -logits.ndim <= options["axis"] < logits.ndim:
            rows = list(logits.shape)
            classes = rows.pop(options["axis"])
            refuse_extra_ones(rows, labels=labels)
            refuse_extra_ones([classes], weights=weights)
        dnnb.cross_entropy(logits, labels, weights, out=loss, **options)

    @staticmethod
    def backward(
        logits: Tensor, labels: Tensor, weights: Any, loss: Tensor, dloss: Tensor, out: Gradients, **options: Any
    ) -> None:
        _cross_entropy_backward(logits, labels, weights, dloss, out[0], **options)

    @staticmethod
    def formula(logits: Tensor, labels: Tensor, weights: Tensor | None, **options: Any) -> Tensor:
        """Not functional.cross_entropy, which dnnb would fuse into this operator again."""
        labels, smoothing = labels.long(), options["label_smoothing"]
        is_counted = labels != options["ignore_index"]
        labels = labels.where(is_counted, 0)
        log_p = logits.movedim(options["axis"], -1).where(is_counted[..., None], 0).log_softmax(-1)
        weights = log_p.new_ones(log_p.shape[-1]) if weights is None else weights.to(log_p.dtype)
        of_labels = weights[labels].where(is_counted, 0)
        losses: Tensor = -(1 - smoothing) * of_labels * log_p.gather(-1, labels[..., None]).squeeze(-1)
        if smoothing:
            losses = losses - smoothing * (weights * log_p).mean(-1).where(is_counted, 0)
        if options["reduction"] == "none":
            return losses
        return losses.sum() if options["reduction"] == "sum" else losses.sum() / of_labels.sum()


def cross_entropy(
    logits: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    *,
    axis: int = -1,
    reduction: Reduction = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0,
) -> Tensor:
    """The negative log-likelihood of integer labels, with the classes along axis."""
    refuse_gradient("weights", weights)
    options: Options = {"reduction": reduction, "ignore_index": ignore_index, "label_smoothing": label_smoothing}
    return apply(torch.ops.dnnb.cross_entropy, logits, labels, weights, axis=axis, **options)


# With fewer, autograd's Python and the copy of the logits cost more than fusing saves.
# Measured with 10 to 32,000 classes, in both passes.
_MIN_FUSED_ELEMENTS = 1 << 21


@fuses("cross_entropy_loss", min_elements=_MIN_FUSED_ELEMENTS)
def _record_cross_entropy(
    logits: Tensor,
    labels: Tensor,
    weights: Tensor | None,
    axis: int,
    reduction: Reduction,
    ignored: int,
    smoothing: float,
) -> Tensor:
    require(not needs_gradient(weights), "weights that require grad")
    require_free_saving()
    logits = logits.clone()  # PyTorch saves their log-softmax, so the caller may change them
    return CrossEntropy.record(
        logits, labels, weights, axis=axis, reduction=reduction, ignore_index=ignored, label_smoothing=smoothing
    )
