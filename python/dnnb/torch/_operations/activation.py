"""Element-wise activations, under PyTorch."""

from typing import Any

from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

import dnnb

from ..._operations.activation import ActivationName
from .._autograd import Gradients, Options, apply, fills_gradients, save_layouts
from .._translate import require, require_one_type, translates

_GELUS: dict[str, ActivationName] = {"none": "gelu_erf", "tanh": "gelu_tanh"}


class Activation(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        save_layouts(ctx, options, x)
        ctx.save_for_backward(x)
        return dnnb.activation(x, **options)

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        (x,) = ctx.saved_tensors
        dnnb.activation_backward(x, dy=dy, out=out[0], **ctx.options)


def activation(x: Tensor, name: ActivationName) -> Tensor:
    """The named function of each element."""
    return apply(Activation, x, name=name)


@translates("gelu", functional.gelu)
def translate_gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    require_one_type(input)
    require(approximate in _GELUS, "an unknown approximation")
    return activation(input, _GELUS[approximate])


@translates("silu", functional.silu)
def translate_silu(input: Tensor, inplace: bool = False) -> Tensor:
    require_one_type(input)
    require(not inplace, "in place")
    return activation(input, "silu")
