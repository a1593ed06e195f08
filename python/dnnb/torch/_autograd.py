"""What the autograd nodes share. The first argument of a node is its options, and the rest are tensors or None."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function

from .._options import Math, Route
from ._memory import readable

Options = dict[str, Any]
Gradients = tuple[Tensor | None, ...]

# What the enclosing backend() blocks have set, for calls that do not say.
block_route: ContextVar[Route | None] = ContextVar("block_route", default=None)
block_math: ContextVar[Math | None] = ContextVar("block_math", default=None)


class Layout(NamedTuple):
    """Enough to make a gradient like its input, which autograd then keeps with no copy, without holding the input."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype

    def empty(self) -> Tensor:
        # Dimensions that were expanded go outermost.
        order = sorted(range(len(self.shape)), key=lambda i: (self.strides[i] != 0, -self.strides[i]))
        return torch.empty_permuted(self.shape, order, dtype=self.dtype, device="cpu")


def save_layouts(ctx: Any, options: Options, *inputs: Tensor | None) -> None:
    """Keeps the options, and the layout of each input whose gradient is wanted."""
    ctx.options = options
    ctx.layouts = [
        Layout(x.shape, x.stride(), x.dtype) if needed and x is not None else None
        for x, needed in zip(inputs, ctx.needs_input_grad[1:], strict=False)
    ]


def save_factors(ctx: Any, a: Tensor, b: Tensor | None, *others: Tensor | None) -> None:
    """Each factor of a product is read only for the other's gradient, and otherwise its shape will do."""
    ctx.save_for_backward(a if ctx.needs_input_grad[2] else None, b if ctx.needs_input_grad[1] else None, *others)
    ctx.shapes = a.shape, None if b is None else b.shape


def saved_factors(ctx: Any) -> tuple[Any, ...]:
    a, b, *others = ctx.saved_tensors
    return ctx.shapes[0] if a is None else a, ctx.shapes[1] if b is None else b, *others


def fills_gradients(fill: Callable[[Any, Tensor, Gradients], object]) -> Callable[..., Gradients]:
    """Makes a backward method of a function that fills the gradients that are wanted."""

    @wraps(fill)
    def backward(ctx: Any, incoming: Tensor) -> Gradients:
        # once_differentiable would let a gradient penalty count as a constant, with no word said.
        if torch.is_grad_enabled():
            raise RuntimeError("dnnb has no second derivatives: for create_graph=True, run the forward pass on PyTorch")
        gradients = tuple(layout and layout.empty() for layout in ctx.layouts)
        fill(ctx, readable(incoming.to_dense()), gradients)
        return None, *gradients, *[None] * (len(ctx.needs_input_grad) - 1 - len(gradients))

    return backward


def apply(
    node: type[Function], *tensors: Tensor | None, route: Route | None = None, math: Math | None = None, **options: Any
) -> Tensor:
    """The node keeps the block's settings as options, since its backward may run later or on another thread."""
    options["route"] = block_route.get() if route is None else route
    options["math"] = block_math.get() if math is None else math
    result: Tensor = node.apply(options, *[x if x is None else readable(x) for x in tensors])
    return result


def refuse_gradient(name: str, tensor: Tensor | None) -> None:
    if tensor is not None and tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(f"{name} requires grad, and dnnb has no gradient for it")
