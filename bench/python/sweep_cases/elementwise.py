"""Activations, dropout, arithmetic, copies, sums, embeddings and fills."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import torch
from torch import Tensor
from torch.nn import functional

import dnnb
from dnnb._operations.activation import ActivationName
from dnnb.torch._operations.activation import formula_of

from .draw import FLOAT_TYPES, MATRICES, PACKED, ROWS, Draw, Problem, operation

ACTIVATIONS: dict[Any, Callable[[Tensor], Tensor]] = {
    **{name: formula_of(name) for name in get_args(ActivationName) if name != "none"},
    # dnnb writes these two in steps, which would be no fair peer.
    "hard_swish": functional.hardswish,
    "hard_sigmoid": functional.hardsigmoid,
}
ARITHMETIC: dict[Any, Any] = {
    "add": torch.add,
    "subtract": torch.sub,
    "multiply": torch.mul,
    "divide": torch.div,
    "minimum": torch.minimum,
    "maximum": torch.maximum,
}
ANY_LAYOUT = (*ROWS, "channels-last")


def draw_shape(draw: Draw) -> list[int]:
    return draw.shape(*draw.choice((1 << 14, 1 << 14), (64, 1024, 4096), (64, 512, 128, 128)))


@operation()
def activation(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw), ANY_LAYOUT)
    name = draw.options(name=draw.choice(*ACTIVATIONS))["name"]
    return Problem(
        (x,), ACTIVATIONS[name], lambda x: dnnb.activation(x, name), lambda _, dy: dnnb.activation_backward(x, name, dy)
    )


@operation()
def gated_activation(draw: Draw) -> Problem:
    shape = draw.shape(1 << 13, 1 << 14)
    gate, x = draw.tensor(shape), draw.tensor(shape)
    options = draw.options(activation=draw.choice("silu", "silu", "gelu_erf", "gelu_tanh", "relu", "sigmoid"))
    function = ACTIVATIONS[options["activation"]]
    return Problem(
        (gate, x),
        lambda gate, x: function(gate) * x,
        partial(dnnb.gated_activation, **options),
        lambda _, dy: dnnb.gated_activation_backward(gate, x, dy, **options),
    )


@operation()
def dropout(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw), ANY_LAYOUT)
    options = draw.options(probability=draw.choice(0.1, 0.5))
    return Problem(
        (x,),
        partial(functional.dropout, p=options["probability"]),
        partial(dnnb.dropout, seed=1, **options),
        lambda _, dy: dnnb.dropout_backward(dy, seed=1, **options),
        is_random=True,
    )


@operation()
def binary(draw: Draw) -> Problem:
    shape = draw_shape(draw)
    other = shape if draw.chance(0.5) else [draw.choice(1, size) for size in shape]
    layout = draw.choice(*ANY_LAYOUT)
    a, b = draw.tensor(shape, [layout]), draw.tensor(other, [layout, layout, *PACKED])
    name = draw.options(name=draw.choice(*ARITHMETIC))["name"]
    if name == "divide":
        b.abs_().add_(1)
    # The gradient of a term of a sum is the sum's own, which PyTorch passes on without a copy.
    draw.require(not draw.is_backward or name not in ("add", "subtract"))
    c = ARITHMETIC[name](a, b)  # in the inputs' layout, so dnnb is asked for that too
    return Problem(
        (a, b),
        ARITHMETIC[name],
        lambda a, b: dnnb.binary(a, b, name, out=torch.empty_like(c)),
        lambda _, dc: dnnb.binary_backward(a, b, name, dc),
    )


@operation(has_backward=False)
def copy(draw: Draw) -> Problem:
    shape = draw_shape(draw)
    x = draw.tensor(shape, (*MATRICES, "channels-last"))
    to = draw.options(to=draw.choice("f32", "bf16"))["to"]
    out = torch.empty(shape, dtype=FLOAT_TYPES[to])
    return Problem((x,), out.copy_, partial(dnnb.copy, out=out))


@operation(has_backward=False)
def sum(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw), ANY_LAYOUT)
    axes = draw.options(axis=[axis for axis in range(x.ndim) if draw.chance(0.5)] or [x.ndim - 1])["axis"]
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    return Problem((x,), partial(torch.sum, dim=axes, keepdim=True), partial(dnnb.sum, shape=shape))


@operation()
def embedding(draw: Draw) -> Problem:
    rows, width, tokens = draw.size(1 << 16), draw.size(4096), draw.size(1 << 14)
    draw.limit(max(rows, tokens) * width)
    table, indices = draw.tensor((rows, width), PACKED), draw.indices([tokens], rows)
    draw.options(tokens=tokens)
    return Problem(
        (table,),
        partial(functional.embedding, indices),
        partial(dnnb.embedding, indices=indices),
        lambda _, dy: dnnb.embedding_backward(rows, indices, dy),
    )


@operation(has_backward=False)
def uniform(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw))
    return Problem((x,), Tensor.uniform_, partial(dnnb.uniform, seed=1), is_random=True)


@operation(has_backward=False)
def normal(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw))
    return Problem((x,), Tensor.normal_, partial(dnnb.normal, seed=1), is_random=True)
