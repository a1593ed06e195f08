"""Element-wise activations, under PyTorch."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from ..._operations.activation import NEGATIVE_SLOPE, ActivationName
from .._operator import Gradients, Operator, Options, Tensors, apply, gradients_of, result_dtype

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
    "mish": functional.mish,
}
_SOFTPLUS_THRESHOLD = 40  # past which softplus is x even in float64; PyTorch's own, 20, is for float32


def formula_of(
    name: str, negative_slope: float = NEGATIVE_SLOPE, elu_alpha: float = 1, softplus_beta: float = 1
) -> Callable[[Tensor], Tensor]:
    if name == "elu":
        return partial(functional.elu, alpha=elu_alpha)
    if name == "softplus":
        return partial(functional.softplus, beta=softplus_beta, threshold=_SOFTPLUS_THRESHOLD)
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
    name, inputs, results = "activation", "x", "y"
    options = f"str name, float negative_slope={NEGATIVE_SLOPE}, float elu_alpha=1.0, float softplus_beta=1.0"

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
        return formula_of(name, options["negative_slope"], options["elu_alpha"], options["softplus_beta"])(x)


def activation(
    x: Tensor,
    name: ActivationName,
    *,
    negative_slope: float = NEGATIVE_SLOPE,
    elu_alpha: float = 1,
    softplus_beta: float = 1,
) -> Tensor:
    """The named function of each element."""
    options: Options = {"negative_slope": negative_slope, "elu_alpha": elu_alpha, "softplus_beta": softplus_beta}
    return apply(torch.ops.dnnb.activation, x, name=name, **options)
