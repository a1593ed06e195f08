"""Cross-entropy against integer labels, under PyTorch."""

from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._core import kernels
from ..._operations.cross_entropy import Reduction
from .._kernels import fuses, needs_gradient, records, require, require_floats, require_shapes
from .._layouts import empty
from .._operator import Gradients, Operator, Options, apply, refuse_gradient, result_dtype

_cross_entropy_forward = kernels["dnnb_cross_entropy_forward"]
_cross_entropy_backward = kernels["dnnb_cross_entropy_backward"]

_ATEN_REDUCTIONS: tuple[Reduction, ...] = "none", "mean", "sum"


class CrossEntropy(Operator):
    name, inputs, constants, results = "cross_entropy", "logits", "labels weights?", "loss"
    options = "int axis, str reduction, int ignore_index, float label_smoothing"

    @staticmethod
    def allocate(logits: Tensor, labels: Tensor, weights: Tensor | None, **options: Any) -> list[Tensor]:
        return [logits.new_empty(labels.shape if options["reduction"] == "none" else (), dtype=result_dtype(logits))]

    @staticmethod
    def forward(logits: Tensor, labels: Tensor, weights: Tensor | None, loss: Tensor, **options: Any) -> None:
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


@fuses("cross_entropy", "cross_entropy_loss")
def _cross_entropy_loss(
    logits: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    reduction: int = 1,
    ignore_index: int = -100,
    label_smoothing: float = 0,
) -> Tensor:
    require(labels.dtype == torch.int64, "targets that are not int64 labels")
    require_floats(logits, weights)
    require(not needs_gradient(weights), "weights that require grad")
    require(0 <= reduction < len(_ATEN_REDUCTIONS) and 0 <= label_smoothing <= 1, "an option out of range")
    axis = int(logits.ndim > 1)
    require_shapes(logits.ndim > 0 and labels.shape == logits.shape[:axis] + logits.shape[axis + 1 :])
    require_shapes(weights is None or weights.shape == logits.shape[axis : axis + 1])
    require(logits.numel() > 0, "no elements")
    options: Options = {"axis": axis, "ignore_index": ignore_index, "label_smoothing": label_smoothing}
    try:
        if records(logits):  # PyTorch saves their log-softmax, so the caller may change the logits
            return cross_entropy(logits.clone(), labels, weights, reduction=_ATEN_REDUCTIONS[reduction], **options)
        loss = empty(() if reduction else labels.shape, logits.dtype)
        _cross_entropy_forward(logits, labels, weights, loss, reduction=_ATEN_REDUCTIONS[reduction], **options)
    except dnnb.Error:
        is_class = (labels >= 0) & (labels < logits.shape[axis])
        require((is_class | (labels == ignore_index)).all(), "a label that is no class")
        raise
    return loss
