"""Reductions other than the sum, and the losses against targets of the prediction's shape."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from .draw import PACKED, Draw, Problem, operation
from .elementwise import ANY_LAYOUT, draw_shape
from .softmax import MAX_CLASSES

REDUCTIONS: dict[Any, Any] = {
    "mean": torch.mean,
    "minimum": torch.amin,
    "maximum": torch.amax,
    "product": torch.prod,
    "norm": torch.linalg.vector_norm,
}


@operation()
def reduce(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw), ANY_LAYOUT)
    name = draw.options(name=draw.choice(*REDUCTIONS))["name"]
    axes = [axis for axis in range(x.ndim) if draw.chance(0.5)] or [x.ndim - 1]
    if name == "product":  # PyTorch's has one axis, and factors near 1 keep it in range
        axes = axes[-1:]
        x.div_(2 * math.sqrt(x.shape[axes[0]])).exp_()
    draw.options(axis=axes)
    options = draw.options(order=draw.choice(2, 2, 2, 3, math.inf)) if name == "norm" else {}
    function, dim = REDUCTIONS[name], axes[0] if name == "product" else axes
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    return Problem(
        (x,),
        lambda x: function(x, *options.values(), dim=dim, keepdim=True),
        partial(dnnb.reduce, operation=name, shape=shape, **options),
        lambda _, dy: dnnb.reduce_backward(x, name, dy, **options),
    )


@operation(has_backward=False)
def argmax(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw), ANY_LAYOUT)
    axis = draw.options(axis=draw.choice(-1, -1, 0, 1, None))["axis"]
    return Problem((x,), partial(torch.argmax, dim=axis), partial(dnnb.argmax, axis=axis))


def loss_problem(draw: Draw, x: Tensor, targets: Tensor, pytorch: Any, forward: Any, backward: Any) -> Problem:
    """As in training, the targets need no gradient."""
    options = draw.options(reduction=draw.choice("mean", "mean", "none"))
    return Problem(
        (x,),
        lambda x: pytorch(x, targets.to(x.dtype), **options),
        partial(forward, targets=targets, **options),
        lambda _, dloss: backward(x, targets, dloss=dloss, out=(torch.empty_like(x), None), **options),
    )


@operation()
def mean_squared_error(draw: Draw) -> Problem:
    shape = draw_shape(draw)
    x, targets = draw.tensor(shape), draw.tensor(shape, PACKED)
    ours = dnnb.mean_squared_error, dnnb.mean_squared_error_backward
    return loss_problem(draw, x, targets, functional.mse_loss, *ours)


@operation()
def binary_cross_entropy_with_logits(draw: Draw) -> Problem:
    shape = draw_shape(draw)
    x, targets = draw.tensor(shape), draw.tensor(shape, PACKED).sigmoid_()
    ours = dnnb.binary_cross_entropy_with_logits, dnnb.binary_cross_entropy_with_logits_backward
    return loss_problem(draw, x, targets, functional.binary_cross_entropy_with_logits, *ours)


@operation()
def soft_cross_entropy(draw: Draw) -> Problem:
    shape = draw.shape(1 << 14, MAX_CLASSES) if draw.chance(0.8) else draw.shape(64, 256, 1 << 14)
    x, targets = draw.tensor(shape), draw.tensor(shape, PACKED).softmax(1)
    ours = partial(dnnb.soft_cross_entropy, axis=1), partial(dnnb.soft_cross_entropy_backward, axis=1)
    return loss_problem(draw, x, targets, functional.cross_entropy, *ours)
