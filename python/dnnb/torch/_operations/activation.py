"""Element-wise activations, under PyTorch."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from ..._core import kernels
from ..._operations.activation import NEGATIVE_SLOPE, ActivationName
from .._kernels import Declined, kernel, output, require, require_floats
from .._layouts import elementwise_output
from .._operator import Gradients, Operator, Options, Tensors, apply, gradients_of, result_dtype

_activation_forward = kernels["dnnb_activation_forward"]
_activation_backward = kernels["dnnb_activation_backward"]

_FORMULAS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": torch.clone,
    "relu": torch.relu,
    "gelu_erf": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "relu6": functional.relu6,
    "hard_swish": lambda x: x * functional.relu6(x + 3) / 6,
    "hard_sigmoid": lambda x: functional.relu6(x + 3) / 6,  # PyTorch's own has no second derivative
}


def formula_of(name: str, negative_slope: float = NEGATIVE_SLOPE) -> Callable[[Tensor], Tensor]:
    return partial(functional.leaky_relu, negative_slope=negative_slope) if name == "leaky_relu" else _FORMULAS[name]


def slope_from(name: str) -> str | None:
    """The result of a layer from which backward takes the activation's slope."""
    return None if name == "none" else "y" if name == "relu" else "z"


def differentiate_layer(
    sums: Callable[..., Tensor], saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
) -> Gradients:
    """For an operator whose results are y = activation(z) and z = sums(x, w, bias).

    A factor may not have been saved, so higher derivatives reach the inputs through z.
    """
    dz, also_dz = incoming[0], incoming[1] if options["keeps_z"] else None
    if source := slope_from(options["activation"]):
        function = formula_of(options["activation"], options["negative_slope"])
        (dz,) = gradients_of(function, {"z": saved[source]}, ["z"], dz)
    inputs = {name: saved[name] for name in ("x", "w", "bias")}
    return gradients_of(sums, inputs, wanted, dz if also_dz is None else dz + also_dz)


class Activation(Operator):
    name, inputs, results, options = "activation", "x", "y", f"str name, float negative_slope={NEGATIVE_SLOPE}"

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
        return formula_of(name, options["negative_slope"])(x)


def activation(x: Tensor, name: ActivationName, *, negative_slope: float = NEGATIVE_SLOPE) -> Tensor:
    """The named function of each element."""
    return apply(torch.ops.dnnb.activation, x, name=name, negative_slope=negative_slope)


def _run(
    operation: Callable[..., None], name: str, x: Tensor, dy: Tensor | None, out: Tensor | None, **options: float
) -> Tensor:
    require_floats(x, dy)
    require(dy is None or dy.shape == x.shape, "a gradient that broadcasts")
    if out is None or out.shape != x.shape:
        made = elementwise_output(x) if dy is None else elementwise_output(dy, x)
        out = made if out is None else output(out, x.shape, x).as_strided_(x.shape, made.stride())
    else:
        require_floats(x, out)
    operation(*((x,) if dy is None else (x, dy)), out, activation=name, **options)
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


# The gradients of leaky ReLU, ReLU6 and hard-sigmoid stay PyTorch's. Where x is NaN those are numbers and dnnb's are
# NaN, which would spoil a model that masks such elements afterwards.


def _slope(negative_slope: Any) -> float:
    limits = torch.finfo(torch.float32)
    is_real = isinstance(negative_slope, int | float)
    require(
        is_real and (negative_slope == 0 or limits.tiny <= abs(negative_slope) <= limits.max), "a slope beyond float32"
    )
    return float(negative_slope)


@kernel("leaky_relu", "leaky_relu", "leaky_relu.out", "leaky_relu_")
def _leaky_relu(x: Tensor, negative_slope: Any = NEGATIVE_SLOPE, *, out: Tensor | None = None) -> Tensor:
    return _run(_activation_forward, "leaky_relu", x, None, out, negative_slope=_slope(negative_slope))


@kernel("hardtanh", "hardtanh", "hardtanh_")
def _hardtanh(x: Tensor, low: Any = -1, high: Any = 1, *, out: Tensor | None = None) -> Tensor:
    require((low, high) == (0, 6), "bounds other than ReLU6's")
    return _run(_activation_forward, "relu6", x, None, torch.empty_like(x) if out is None else out)


@kernel("hardswish", "hardswish", "hardswish.out", "hardswish_")
def _hardswish(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    return _run(_activation_forward, "hard_swish", x, None, out)


@kernel("hardswish", "hardswish_backward")
def _hardswish_backward(dy: Tensor, x: Tensor) -> Tensor:
    return _run(_activation_backward, "hard_swish", x, dy, None)


@kernel("hardsigmoid", "hardsigmoid", "hardsigmoid.out", "hardsigmoid_")
def _hardsigmoid(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    return _run(_activation_forward, "hard_sigmoid", x, None, out)
