"""Cross-entropy against integer labels, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

import dnnb

from ..._operations.cross_entropy import Reduction
from .._autograd import Gradients, Options, apply, fills_gradients, refuse_gradient, save_layouts
from .._translate import HALVES, require, require_one_type, translates


class CrossEntropy(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, logits: Tensor, labels: Tensor, weights: Tensor | None) -> Tensor:
        save_layouts(ctx, options, logits)
        ctx.save_for_backward(logits, labels, weights)
        return dnnb.cross_entropy(logits, labels, weights, **options)

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dloss: Tensor, out: Gradients) -> None:
        logits, labels, weights = ctx.saved_tensors
        dnnb.cross_entropy_backward(logits, labels, weights, dloss, out=out[0], **ctx.options)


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
    options: dict[str, Any] = {
        "axis": axis,
        "reduction": reduction,
        "ignore_index": ignore_index,
        "label_smoothing": label_smoothing,
    }
    return apply(CrossEntropy, logits, labels, weights, **options)


@translates("cross_entropy", functional.cross_entropy)
def translate_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: Any = "mean",
    label_smoothing: float = 0,
) -> Tensor:
    require(size_average is None and reduce is None, "size_average or reduce")
    require(target.dtype == torch.int64, "targets that are not int64 labels")
    if torch.is_autocast_enabled("cpu"):
        input = input.float() if input.dtype in HALVES else input
        weight = weight.float() if weight is not None and weight.dtype in HALVES else weight
    require_one_type(input, weight)
    return cross_entropy(
        input,
        target,
        weight,
        axis=int(input.ndim > 1),
        reduction=reduction,
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
    )
