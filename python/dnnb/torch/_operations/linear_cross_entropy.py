"""A linear layer and its cross-entropy in one, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..._core import kernels
from ..._operations.cross_entropy import Reduction
from ..._options import Math, Route
from .._kernels import needs_gradient
from .._operator import Gradients, Operator, Options, Tensors, apply, refuse_gradient, result_dtype, work_dtype
from .._quantized.packed import weights_behind
from .._quantized.product import values_behind
from .._quantized.weight import is_packed
from .._shapes import refuse_extra_ones, refuse_padded_weights
from .cross_entropy import CrossEntropy

_linear_cross_entropy_backward = kernels["dnnb_linear_cross_entropy_backward"]
_binary_forward = kernels["dnnb_binary_forward"]


class LinearCrossEntropy(Operator):
    """Backward would have to make the logits again. So where the loss is one number, forward finds the gradients that
    `early` picks, unrounded, and backward only scales them. The others are empty."""

    name, inputs, constants, results = "linear_cross_entropy", "x w bias?", "labels weights?", "loss dx dw dbias"
    options = "str reduction, int ignore_index, float label_smoothing, int chunk_tokens, bool[] early"

    @staticmethod
    def allocate(x: Tensor, w: Tensor, bias: Any, labels: Tensor, weights: Any, **options: Any) -> list[Tensor]:
        loss = x.new_empty(labels.shape if options["reduction"] == "none" else (), dtype=result_dtype(x, w, bias))
        inputs, dtype = zip((x, w, bias), options["early"], strict=True), work_dtype(x, w, bias, weights)
        return [loss, *[x.new_empty(each.shape if is_early else 0, dtype=dtype) for each, is_early in inputs]]

    @staticmethod
    def forward(*tensors: Any, early: list[bool], math: Math | None, **options: Any) -> None:
        x, w, bias, labels, weights, loss, *gradients = tensors
        refuse_padded_weights(x, w)
        refuse_extra_ones(w.shape[:1], bias=bias, weights=weights)
        refuse_extra_ones(x.shape[:-1], labels=labels)
        out = [gradient if is_early else None for gradient, is_early in zip(gradients, early, strict=True)]
        _linear_cross_entropy_backward(x, w, bias, labels, weights, None, *out, loss, math=math or "default", **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return "x", "w", "bias", "labels", "weights", "dx", "dw", "dbias"

    @staticmethod
    def backward(*tensors: Any, early: list[bool], math: Math | None, **options: Any) -> None:
        x, w, bias, labels, weights, _, *gradients, dloss, out = tensors
        if not all(is_early or wanted is None for is_early, wanted in zip(early, out, strict=True)):
            inputs = x, w, bias, labels, weights, dloss
            _linear_cross_entropy_backward(*inputs, *out, None, math=math or "default", **options)
            return
        for gradient, wanted in zip(gradients, out, strict=True):
            if wanted is not None:
                _binary_forward(gradient, dloss, wanted, operation="multiply")

    @staticmethod
    def formula(x: Tensor, w: Tensor, bias: Any, labels: Tensor, weights: Any, **options: Any) -> Tensor:
        return CrossEntropy.formula(functional.linear(x, w, bias), labels, weights, axis=-1, **options)


class QuantizedLinearCrossEntropy(LinearCrossEntropy):
    """w is the handle of packed weights."""

    name = "quantized_linear_cross_entropy"

    @staticmethod
    def forward(*tensors: Any, **options: Any) -> None:
        LinearCrossEntropy.forward(tensors[0], weights_behind(tensors[1]), *tensors[2:], **options)

    @staticmethod
    def backward(*tensors: Any, **options: Any) -> None:
        LinearCrossEntropy.backward(tensors[0], weights_behind(tensors[1]), *tensors[2:], **options)

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        w = values_behind(saved["w"], *weights_behind(saved["w"]).shape, torch.float32)
        return super().differentiate(saved | {"w": w}, incoming, wanted, options)


def linear_cross_entropy(
    x: Tensor,
    w: Tensor,
    labels: Tensor,
    *,
    bias: Tensor | None = None,
    weights: Tensor | None = None,
    reduction: Reduction = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0,
    chunk_tokens: int = 512,
    route: Route | None = None,
    math: Math | None = None,
) -> Tensor:
    """cross_entropy(x @ w.T + bias, labels, weights), which holds the logits of only chunk_tokens at a time.

    w may be the weight of a quantized layer.
    """
    refuse_gradient("weights", weights)
    operator = torch.ops.dnnb.linear_cross_entropy
    if is_packed(w):
        operator, w = torch.ops.dnnb.quantized_linear_cross_entropy, w.handle
    options: Options = {"reduction": reduction, "ignore_index": ignore_index, "label_smoothing": label_smoothing}
    options |= {"chunk_tokens": chunk_tokens}
    options |= {"early": [reduction != "none" and needs_gradient(each) for each in (x, w, bias)]}
    return apply(operator, x, w, bias, labels, weights, route=route, math=math, **options)
