"""Functions of one tensor, comparisons and choices."""

from functools import partial
from typing import Any, get_args

import torch

import dnnb
from dnnb._operations.compare import Comparison
from dnnb._operations.unary import UnaryFunction

from .draw import PACKED, Draw, Problem, operation
from .elementwise import ANY_LAYOUT, draw_shape

# PyTorch's own backward reads the result of these.
FROM_RESULT = "exp", "sqrt", "rsqrt"
OPERATORS = torch.eq, torch.ne, torch.lt, torch.le, torch.gt, torch.ge
COMPARISONS: dict[Any, Any] = dict(zip(get_args(Comparison), OPERATORS, strict=True))


@operation()
def unary(draw: Draw) -> Problem:
    x = draw.tensor(draw_shape(draw), ANY_LAYOUT)
    name = draw.options(name=draw.choice(*get_args(UnaryFunction)))["name"]
    draw.require(not draw.is_backward or name != "round")  # whose gradient is a fill
    options: dict[str, Any] = {}
    if name == "pow":
        options = draw.options(exponent=draw.choice(2, 2, 3, -1, 1.5, 0.3))
    elif name == "clamp":
        options = draw.options(low=-1, high=0.5)
    if name in ("log", "sqrt", "rsqrt", "pow"):
        x.abs_().add_(0.25)
    from_y = name in FROM_RESULT
    function = getattr(torch, name)
    return Problem(
        (x,),
        lambda x: function(x, *options.values()),
        partial(dnnb.unary, function=name, **options),
        lambda y, dy: dnnb.unary_backward(y if from_y else x, name, dy, from_y=from_y, **options),
    )


def draw_pair(draw: Draw) -> tuple[torch.Tensor, torch.Tensor]:
    """The second may be broadcast."""
    shape, layout = draw_shape(draw), draw.choice(*ANY_LAYOUT)
    other = shape if draw.chance(0.5) else [draw.choice(1, size) for size in shape]
    return draw.tensor(shape, [layout]), draw.tensor(other, [layout, layout, *PACKED])


@operation(has_backward=False)
def compare(draw: Draw) -> Problem:
    a, b = draw_pair(draw)
    name = draw.options(name=draw.choice(*COMPARISONS))["name"]
    c = COMPARISONS[name](a, b)  # in the inputs' layout, so dnnb is asked for that too
    return Problem((a, b), COMPARISONS[name], lambda a, b: dnnb.compare(a, b, name, out=torch.empty_like(c)))


@operation()
def select(draw: Draw) -> Problem:
    a, b = draw_pair(draw)
    condition = a > 0
    c = torch.where(condition, a, b)
    return Problem(
        (a, b),
        partial(torch.where, condition),
        lambda a, b: dnnb.select(condition, a, b, out=torch.empty_like(c)),
        lambda _, dc: dnnb.select_backward(condition, a, b, dc),
    )
