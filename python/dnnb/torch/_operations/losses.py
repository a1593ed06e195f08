"""Losses against targets of the prediction's own shape, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from ..._axes import shapes_without
from ..._operations.cross_entropy import Reduction
from .._operator import Operator, Options, apply, refuse_gradient, result_dtype
from .._shapes import refuse_extra_ones


def _empty_loss(x: Tensor, targets: Tensor, reduction: str, class_axes: tuple[int, ...] = ()) -> list[Tensor]:
    shape = shapes_without(x.shape, class_axes)[1] if reduction == "none" else ()
    return [x.new_empty(shape, dtype=result_dtype(x, targets))]


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


def _times(factors: Tensor, logarithms: Tensor) -> Tensor:
    """0 times -inf is 0. A finite logarithm stays, since it is the gradient of its factor."""
    return factors * logarithms.masked_fill((factors == 0) & logarithms.isneginf(), 0)


class MeanSquaredError(Operator):
    name, inputs, results, options = "mean_squared_error", "x targets", "loss", "str reduction"

    @staticmethod
    def allocate(x: Tensor, targets: Tensor, **options: Any) -> list[Tensor]:
        return _empty_loss(x, targets, options["reduction"])

    @staticmethod
    def forward(x: Tensor, targets: Tensor, loss: Tensor, **options: Any) -> None:
        dnnb.mean_squared_error(x, targets, out=loss, **options)

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        x, targets, _, dloss, out = tensors
        dnnb.mean_squared_error_backward(x, targets, dloss, out=out, **options)

    @staticmethod
    def formula(x: Tensor, targets: Tensor, **options: Any) -> Tensor:
        return _reduced((x - targets).square(), options["reduction"])


def mean_squared_error(x: Tensor, targets: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The reduction of (x - targets) ** 2."""
    return apply(torch.ops.dnnb.mean_squared_error, x, targets, reduction=reduction)


class BinaryCrossEntropy(Operator):
    name, inputs, constants = "binary_cross_entropy_with_logits", "x targets", "weights? positive_weights?"
    results, options = "loss", "str reduction"

    @staticmethod
    def allocate(x: Tensor, targets: Tensor, *weights: Tensor | None, **options: Any) -> list[Tensor]:
        return _empty_loss(x, targets, options["reduction"])

    @staticmethod
    def forward(*tensors: Any, **options: Any) -> None:
        x, targets, weights, positive_weights, loss = tensors
        dnnb.binary_cross_entropy_with_logits(x, targets, weights, positive_weights, out=loss, **options)

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        x, targets, weights, positive_weights, _, dloss, out = tensors
        dnnb.binary_cross_entropy_with_logits_backward(x, targets, weights, positive_weights, dloss, out=out, **options)

    @staticmethod
    def formula(
        x: Tensor, targets: Tensor, weights: Tensor | None, positive_weights: Tensor | None, **options: Any
    ) -> Tensor:
        positives = targets if positive_weights is None else positive_weights * targets
        losses = -_times(positives, functional.logsigmoid(x)) - _times(1 - targets, functional.logsigmoid(-x))
        return _reduced(losses if weights is None else weights * losses, options["reduction"])


def binary_cross_entropy_with_logits(
    x: Tensor,
    targets: Tensor,
    weights: Tensor | None = None,
    positive_weights: Tensor | None = None,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """PyTorch's binary_cross_entropy_with_logits: x holds logits. Both weights broadcast to x."""
    refuse_gradient("weights", weights)
    refuse_gradient("positive_weights", positive_weights)
    return apply(
        torch.ops.dnnb.binary_cross_entropy_with_logits, x, targets, weights, positive_weights, reduction=reduction
    )


class SoftCrossEntropy(Operator):
    name, inputs, constants, results = "soft_cross_entropy", "x targets", "weights?", "loss"
    options = "int axis, str reduction, float label_smoothing"

    @staticmethod
    def allocate(x: Tensor, targets: Tensor, weights: Tensor | None, **options: Any) -> list[Tensor]:
        return _empty_loss(x, targets, options["reduction"], (options["axis"],))

    @staticmethod
    def forward(x: Tensor, targets: Tensor, weights: Tensor | None, loss: Tensor, **options: Any) -> None:
        if -x.ndim <= options["axis"] < x.ndim:
            refuse_extra_ones([x.shape[options["axis"]]], weights=weights)
        dnnb.soft_cross_entropy(x, targets, weights, out=loss, **options)

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        x, targets, weights, _, dloss, out = tensors
        dnnb.soft_cross_entropy_backward(x, targets, weights, dloss, out=out, **options)

    @staticmethod
    def formula(x: Tensor, targets: Tensor, weights: Tensor | None, **options: Any) -> Tensor:
        axis, smoothing = options["axis"], options["label_smoothing"]
        factors = (1 - smoothing) * targets.movedim(axis, -1) + smoothing / max(x.shape[axis], 1)
        terms = _times(factors if weights is None else weights * factors, x.movedim(axis, -1).log_softmax(-1))
        return _reduced(-terms.sum(-1), options["reduction"])


def soft_cross_entropy(
    x: Tensor,
    targets: Tensor,
    weights: Tensor | None = None,
    *,
    axis: int = -1,
    reduction: Reduction = "mean",
    label_smoothing: float = 0,
) -> Tensor:
    """The cross-entropy of softmax(x) against probabilities, with the classes along axis."""
    refuse_gradient("weights", weights)
    options: Options = {"axis": axis, "reduction": reduction, "label_smoothing": label_smoothing}
    return apply(torch.ops.dnnb.soft_cross_entropy, x, targets, weights, **options)
