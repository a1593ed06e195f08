"""Recurrent layers, and PReLU."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb
from dnnb._operations.recurrent import GATES, Cell

from .draw import IMAGES, PACKED, Draw, Problem, operation

MAX_STEPS, MAX_BATCH, MAX_UNITS = 128, 64, 1024


def layer(draw: Draw, cell: Cell, pytorch: Any) -> Problem:
    """One layer, in one or both directions. Only y is compared, and only y has a gradient."""
    steps, batch, inputs, units = draw.size(MAX_STEPS), draw.size(MAX_BATCH), draw.size(MAX_UNITS), draw.size(MAX_UNITS)
    directions, rows, gates = draw.choice(1, 1, 2), steps * batch, GATES[cell] * units
    largest = max(gates * max(inputs, units), rows * inputs, directions * rows * gates)
    draw.limit(largest, directions * rows * gates * (inputs + units))
    options = draw.options(cell=cell, bidirectional=directions == 2)
    draw.options(units=units)
    x = draw.tensor((steps, batch, inputs), PACKED)
    # Larger hidden weights would let rounding errors grow from step to step.
    shapes = (gates, inputs), (gates, units), (gates,), (gates,)
    scales = inputs**-0.5, 0.3 * units**-0.5, 0.1, 0.1
    parameters = [draw.values(*each) for _ in range(directions) for each in zip(shapes, scales, strict=True)]
    lists = [parameters[kind::4] for kind in range(4)]
    zeros = torch.zeros(directions, batch, units, dtype=draw.dtype)
    saved = draw.statistics(directions, GATES[cell] + 3, rows, units) if draw.is_backward else None

    def theirs(x: Tensor, *weights: Tensor) -> Any:
        h0 = zeros.to(x.dtype)
        states = (h0, h0) if cell == "lstm" else h0
        return pytorch(x, states, weights, True, 1, 0.0, draw.is_backward, directions == 2, False)[0]

    def forward(*_: Tensor) -> Any:
        return dnnb.recurrent(x, lists[0], lists[1], lists[2], lists[3], saved=saved, **options)[0]

    def backward(_: Tensor, dy: Tensor) -> list[Tensor]:
        dx, _dh0, _dc0, *gradients = dnnb.recurrent_backward(x, lists[0], lists[1], dy, saved=saved, **options)
        return [dx, *[each[direction] for direction in range(directions) for each in gradients]]

    return Problem((x, *parameters), theirs, forward, backward)


@operation()
def lstm(draw: Draw) -> Problem:
    return layer(draw, "lstm", torch.lstm)


@operation()
def gru(draw: Draw) -> Problem:
    return layer(draw, "gru", torch.gru)


@operation()
def rnn(draw: Draw) -> Problem:
    return layer(draw, "tanh", torch.rnn_tanh) if draw.chance(0.7) else layer(draw, "relu", torch.rnn_relu)


@operation()
def prelu(draw: Draw) -> Problem:
    x = draw.tensor(draw.shape(64, 512, 128, 128), IMAGES) if draw.chance(0.7) else draw.tensor(draw.shape(4096, 4096))
    weight = draw.tensor((draw.choice(1, x.shape[1], x.shape[1]),), PACKED)
    slope = weight.view(-1, *[1] * (x.ndim - 2))

    def backward(_: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        dx, dslope = dnnb.prelu_backward(x, slope, dy)
        return dx, dslope.view(-1)

    return Problem((x, weight), functional.prelu, lambda *_: dnnb.prelu(x, slope), backward)
