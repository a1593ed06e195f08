"""Convolution, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from ..._core import shape_queries
from ..._operations.activation import NEGATIVE_SLOPE, ActivationName
from ..._operations.convolution import Algorithm
from ..._options import Math, Route, Sizes
from .._internals import format_of_convolution_backend, select_convolution_backend
from .._kernels import kernel, needs_gradient
from .._layouts import empty, empty_in_order
from .._operator import (
    Gradients,
    Operator,
    Options,
    Tensors,
    apply,
    for_each_dimension,
    for_each_side,
    is_abstract,
    reads_factors,
    result_dtype,
)
from .._shapes import refuse_extra_ones
from .._state import current_settings
from .activation import differentiate_layer, slope_from

_convolution_output_shape = shape_queries["dnnb_convolution_output_shape"]


def _sides_for_pad(before: Sequence[int], after: Sequence[int]) -> list[int]:
    return [side for pair in reversed(list(zip(before, after, strict=True))) for side in pair]


def _sums(x: Tensor, w: Tensor, bias: Tensor | None, **options: Any) -> Tensor:
    """PyTorch pads both sides alike, so here the padding is a step of its own."""
    before, after, zeros = options["padding_before"], options["padding_after"], [0] * (x.ndim - 2)
    if not options["transposed"]:
        x = functional.pad(x, _sides_for_pad(before, after))
    z = torch.convolution(
        x, w, None, options["stride"], zeros, options["dilation"], options["transposed"], zeros, options["groups"]
    )
    if options["transposed"]:
        z = functional.pad(
            z, _sides_for_pad(zeros, options["output_padding"])
        )  # first, since the cuts may reach into it
        z = functional.pad(z, [-cut for cut in _sides_for_pad(before, after)])
    return z if bias is None else z + bias.view(-1, *[1] * len(zeros))


class Convolution(Operator):
    """z is the pre-activation, and is empty without keeps_z."""

    name, inputs, results = "convolution", "x w bias?", "y z"
    options = (
        "int[] stride, int[] dilation, int[] padding_before, int[] padding_after, int[] output_padding, int groups, "
        "bool transposed, str activation, float negative_slope, str algorithm, bool keeps_z"
    )

    @staticmethod
    def allocate(x: Tensor, w: Tensor, bias: Tensor | None, *, keeps_z: bool, **options: Any) -> list[Tensor]:
        if is_abstract(x):
            shape: Sequence[int] = _sums(x.float(), w.float(), None, **options).shape
        else:
            shape = _convolution_output_shape(x, w, **options)
        y = empty_in_order(x, shape, result_dtype(x, w, bias))
        return [y, torch.empty_like(y) if keeps_z else y.new_empty(0)]

    @staticmethod
    def forward(x: Tensor, w: Tensor, bias: Any, y: Tensor, z: Tensor, *, keeps_z: bool, **options: Any) -> None:
        refuse_extra_ones(y.shape[1:2], bias=bias)
        dnnb.convolution(x, w, bias, out=y, z=z if keeps_z else None, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return [*reads_factors(wanted, "x", "w"), slope_from(options["activation"]) or ""]

    @staticmethod
    def backward(*tensors: Any, keeps_z: bool, **options: Any) -> None:
        x, w, _, y, z, dy, out = tensors
        dnnb.convolution_backward(x, w, dy, z=z if keeps_z else y, out=out, **options)

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        return differentiate_layer(lambda *inputs: _sums(*inputs, **options), saved, incoming, wanted, options)


def _algorithm_in_force() -> Algorithm:
    return current_settings().algorithm or "auto"


def convolution(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    stride: Sizes = 1,
    padding: Sizes = 0,
    padding_before: Sizes | None = None,
    padding_after: Sizes | None = None,
    dilation: Sizes = 1,
    groups: int = 1,
    transposed: bool = False,
    output_padding: Sizes = 0,
    activation: ActivationName = "none",
    negative_slope: float = NEGATIVE_SLOPE,
    algorithm: Algorithm | None = None,
    route: Route | None = None,
    math: Math | None = None,
) -> Tensor:
    """activation(x convolved with w, + bias). padding goes on each side that has none of its own."""
    return apply(
        torch.ops.dnnb.convolution,
        x,
        w,
        bias,
        **for_each_dimension(x, stride=stride, dilation=dilation, output_padding=output_padding),
        **for_each_side(x, padding, padding_before, padding_after),
        groups=groups,
        transposed=transposed,
        activation=activation,
        negative_slope=negative_slope,
        algorithm=algorithm or _algorithm_in_force(),
        keeps_z=slope_from(activation) == "z" and needs_gradient(x, w, bias),
        route=route,
        math=math,
    )


@kernel("_convolution", "convolution_backward")
def _has_channels_last(x: Tensor, w: Tensor, settings: Sequence[Any]) -> bool:
    """Whether PyTorch's results would. settings are ATen's, from the stride to the groups."""
    backend = select_convolution_backend(x, w, None, *settings, None)
    if x.ndim == 3:  # which PyTorch runs as a contiguous image of one row
        x, w = (x if x.is_contiguous() else empty(x.shape, x.dtype)).unsqueeze(2), w.unsqueeze(2)
    return bool(format_of_convolution_backend(x, w, backend) != torch.contiguous_format)
