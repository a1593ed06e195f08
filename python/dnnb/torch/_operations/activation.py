"""Element-wise activations, under PyTorch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from ..._core import kernels
from ..._operations.activation import ActivationName
from .._kernels import Declined, kernel, output, require, require_floats
from .._layouts import elementwise_output
from .._operator import Gradients, Operator, apply, result_dtype

_activation_forward = kernels["dnnb_activation_forward"]
_activation_backward = kernels["dnnb_activation_backward"]

FORMULAS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": torch.clone,
    "relu": torch.relu,
    "gelu_erf": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
}


class Activation(Operator):
    name, inputs, results, options = "activation", "x", "y", "str name"

    @staticmethod
    def allocate(x: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x, dtype=result_dtype(x))]

    @staticmethod
    def forward(x: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.activation(x, out=y, **options)

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.activation_backward(x, dy=dy, out=out[0], **options)

    @staticmethod
    def formula(x: Tensor, *, name: str, **options: Any) -> Tensor:
        return FORMULAS[name](x)


def activation(x: Tensor, name: ActivationName) -> Tensor:
    """The named function of each element."""
    return apply(torch.ops.dnnb.activation, x, name=name)


def _run(operation: Callable[..., None], name: str, x: Tensor, dy: Tensor | None, out: Tensor | None) -> Tensor:
    require_floats(x, dy)
    require(dy is None or dy.shape == x.shape, "a gradient that broadcasts")
    if out is None or out.shape != x.shape:
        made = elementwise_output(x) if dy is None else elementwise_output(dy, x)
        out = made if out is None else output(out, x.shape, x).as_strided_(x.shape, made.stride())
    else:
        require_floats(x, out)
    operation(*((x,) if dy is None else (x, dy)), out, activation=name)
    return out


def _gelu_name(approximate: str) -> str:
    if approximate not in ("none", "tanh"):
        raise Declined("an unknown approximation")
    return "gelu_erf" if approximate == "none" else "gelu_tanh"


@kernel("gelu", "gelu", "gelu.out", "gelu_")
def _gelu(x: Tensor, *, approximate: str = "none", out: Tensor | None = None) -> Tensor:
    return _run(_activation_forward, _gelu_name(approximate), x, None, out)


@kernel("gelu", "gelu_backward", "gelu_backward.grad_input")
def _gelu_backward(dy: Tensor, x: Tensor, *, approximate: str = "none", grad_input: Tensor | None = None) -> Tensor:
    return _run(_activation_backward, _gelu_name(approximate), x, dy, grad_input)


@kernel("silu", "silu", "silu.out", "silu_")
def _silu(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    return _run(_activation_forward, "silu", x, None, out)


@kernel("silu", "silu_backward", "silu_backward.grad_input")
def _silu_backward(dy: Tensor, x: Tensor, *, grad_input: Tensor | None = None) -> Tensor:
    return _run(_activation_backward, "silu", x, dy, grad_input)
