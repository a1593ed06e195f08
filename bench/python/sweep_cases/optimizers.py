"""Optimizer steps. dnnb's state is at least f32, and PyTorch's has the parameters' type."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.rmsprop import rmsprop as pytorch_rmsprop
from torch.optim.sgd import sgd as pytorch_sgd

import dnnb

from .draw import Draw, Problem, operation

RATE, DECAY, MOMENTUM = 0.25, 0.01, 0.9  # a rate at which one step shows in the values


def draw_parameters(draw: Draw) -> tuple[list[Tensor], list[Tensor]]:
    """Values and gradients."""
    most = draw.size(1 << 22)
    sizes = [draw.choice(most, draw.size(most)) for _ in range(draw.size(64))]
    draw.limit(sum(sizes))
    draw.options(tensors=len(sizes), elements=sum(sizes))
    return [draw.values([size]) for size in sizes], [draw.values([size]) for size in sizes]


def draw_state(draw: Draw, values: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """Zeros for dnnb and for PyTorch."""
    return [draw.statistics(len(each)).zero_() for each in values], [torch.zeros_like(each) for each in values]


@operation(has_backward=False)
def adamw(draw: Draw) -> Problem:
    values, gradients = draw_parameters(draw)
    (means, their_means), (squares, their_squares) = draw_state(draw, values), draw_state(draw, values)
    steps = [torch.ones(()) for _ in values]

    def pytorch() -> list[Tensor]:
        state = their_means, their_squares, [], steps  # type: ignore[var-annotated]
        torch._fused_adamw_(
            values,
            gradients,
            *state,
            lr=RATE,
            beta1=0.9,
            beta2=0.999,
            weight_decay=DECAY,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        return values

    def forward() -> list[Tensor]:
        dnnb.adamw_step(values, gradients, means, squares, step=1, learning_rate=RATE, weight_decay=DECAY)
        return values

    return Problem((), pytorch, forward, updated=[*values, *means, *squares, *their_means, *their_squares])


@operation(has_backward=False)
def sgd(draw: Draw) -> Problem:
    values, gradients = draw_parameters(draw)
    momentum = draw.options(momentum=draw.choice(0, MOMENTUM))["momentum"]
    velocities, theirs = draw_state(draw, values if momentum else [])
    buffers: Any = theirs or [None] * len(values)
    # PyTorch 2.13's fused step leaves most 16-bit values as they were.
    step = partial(pytorch_sgd, fused=values[0].element_size() > 2)

    def pytorch() -> list[Tensor]:
        step(
            values,
            gradients,
            buffers,
            lr=RATE,
            weight_decay=DECAY,
            momentum=momentum,
            dampening=0,
            nesterov=False,
            maximize=False,
        )
        return values

    def forward() -> list[Tensor]:
        dnnb.sgd_step(values, gradients, velocities or None, learning_rate=RATE, weight_decay=DECAY, momentum=momentum)
        return values

    return Problem((), pytorch, forward, updated=[*values, *velocities, *theirs])


def draw_squares(draw: Draw, values: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """Ones, since PyTorch's epsilon and small squares would be 0 in f16."""
    ours, theirs = draw_state(draw, values)
    return [each.add_(1) for each in ours], [each.add_(1) for each in theirs]


@operation(has_backward=False)
def rmsprop(draw: Draw) -> Problem:
    """PyTorch has no fused step."""
    values, gradients = draw_parameters(draw)
    momentum = draw.options(momentum=draw.choice(0, MOMENTUM))["momentum"]
    squares, their_squares = draw_squares(draw, values)
    velocities, buffers = draw_state(draw, values if momentum else [])
    steps = [torch.ones(()) for _ in values]
    options: dict[str, Any] = {"weight_decay": DECAY, "momentum": momentum}
    step = partial(pytorch_rmsprop, alpha=0.99, eps=1e-8, centered=False)

    def pytorch() -> list[Tensor]:
        step(values, gradients, their_squares, [], buffers, steps, lr=RATE, **options)
        return values

    def forward() -> list[Tensor]:
        dnnb.rmsprop_step(values, gradients, squares, velocities=velocities or None, learning_rate=RATE, **options)
        return values

    return Problem((), pytorch, forward, updated=[*values, *squares, *velocities, *their_squares, *buffers])


@operation(has_backward=False)
def adagrad(draw: Draw) -> Problem:
    values, gradients = draw_parameters(draw)
    squares, theirs = draw_squares(draw, values)
    steps = [torch.ones(()) for _ in values]

    def pytorch() -> list[Tensor]:
        torch._fused_adagrad_(
            values, gradients, theirs, steps, lr=RATE, lr_decay=0, weight_decay=DECAY, eps=1e-10, maximize=False
        )
        return values

    def forward() -> list[Tensor]:
        dnnb.adagrad_step(values, gradients, squares, step=1, learning_rate=RATE, weight_decay=DECAY)
        return values

    return Problem((), pytorch, forward, updated=[*values, *squares, *theirs])


@operation(has_backward=False)
def global_norm(draw: Draw) -> Problem:
    _, gradients = draw_parameters(draw)
    return Problem((), lambda: torch.nn.utils.get_total_norm(gradients), lambda: dnnb.global_norm(gradients))
