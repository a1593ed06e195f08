"""Softmaxes, and the losses that are made of them."""

from functools import partial
from typing import Any

import torch
from torch.nn import functional

import dnnb

from .draw import PACKED, Draw, Problem, operation

MAX_CLASSES = 1 << 16


def along_an_axis(draw: Draw, pytorch: Any, forward: Any, backward: Any) -> Problem:
    is_last = draw.chance(0.7)
    x = draw.tensor(draw.shape(1 << 15, MAX_CLASSES) if is_last else draw.shape(256, 2048, 1 << 14))
    draw.options(axis=1)
    return Problem((x,), partial(pytorch, dim=1), partial(forward, axis=1), partial(backward, axis=1))


@operation()
def softmax(draw: Draw) -> Problem:
    return along_an_axis(draw, torch.softmax, dnnb.softmax, dnnb.softmax_backward)


@operation()
def log_softmax(draw: Draw) -> Problem:
    return along_an_axis(draw, torch.log_softmax, dnnb.log_softmax, dnnb.log_softmax_backward)


@operation()
def cross_entropy(draw: Draw) -> Problem:
    shape = draw.shape(1 << 14, MAX_CLASSES) if draw.chance(0.8) else draw.shape(64, 256, 1 << 14)
    logits, labels = draw.tensor(shape), draw.indices(shape[:1] + shape[2:], shape[1])
    options = draw.options(reduction=draw.choice("mean", "mean", "none"), label_smoothing=draw.choice(0, 0, 0, 0.1))
    return Problem(
        (logits,),
        partial(functional.cross_entropy, target=labels, **options),
        partial(dnnb.cross_entropy, labels=labels, axis=1, **options),
        lambda _, dloss: dnnb.cross_entropy_backward(logits, labels, None, dloss, axis=1, **options),
    )


@operation()
def linear_cross_entropy(draw: Draw) -> Problem:
    tokens, classes, width = draw.size(4096), draw.size(MAX_CLASSES), draw.size(2048)
    draw.limit(max(tokens * classes, tokens * width, classes * width), tokens * classes * width)
    x, w = draw.tensor((tokens, width)), draw.tensor((classes, width), PACKED, scale=width**-0.5)
    labels = draw.indices([tokens], classes)
    return Problem(
        (x, w),
        lambda x, w: functional.cross_entropy(functional.linear(x, w), labels),
        partial(dnnb.linear_cross_entropy, labels=labels),
        lambda _, dloss: dnnb.linear_cross_entropy_backward(x, w, labels, dloss),
        repeats_forward=True,
    )
