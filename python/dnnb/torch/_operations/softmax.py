"""Softmax and log-softmax, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

import dnnb

from ..._options import Route
from .._autograd import Gradients, Options, apply, fills_gradients, save_layouts
from .._translate import FLOATS, Declined, require, require_one_type, translates


class Softmax(Function):
    """Besides dnnb's options: log, and the result's dtype."""

    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        ctx.log, dtype = options.pop("log"), options.pop("dtype")
        save_layouts(ctx, options, x)
        out = None if dtype is None else x.new_empty(x.shape, dtype=dtype)
        y = (dnnb.log_softmax if ctx.log else dnnb.softmax)(x, out=out, **options)
        ctx.save_for_backward(y)
        return y

    @staticmethod
    @fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        (y,) = ctx.saved_tensors
        (dnnb.log_softmax_backward if ctx.log else dnnb.softmax_backward)(y, dy, out=out[0], **ctx.options)


def softmax(
    x: Tensor,
    *,
    axis: int = -1,
    scale: float = 1,
    causal: bool = False,
    causal_offset: int = 0,
    zero_masked_rows: bool = False,
    dtype: torch.dtype | None = None,
    route: Route | None = None,
) -> Tensor:
    """softmax(scale * x), rounded to dtype."""
    masking: dict[str, Any] = {"causal": causal, "causal_offset": causal_offset, "zero_masked_rows": zero_masked_rows}
    return apply(Softmax, x, log=False, dtype=dtype, axis=axis, scale=scale, route=route, **masking)


def log_softmax(
    x: Tensor,
    *,
    axis: int = -1,
    scale: float = 1,
    causal: bool = False,
    causal_offset: int = 0,
    zero_masked_rows: bool = False,
    dtype: torch.dtype | None = None,
    route: Route | None = None,
) -> Tensor:
    """log(softmax(scale * x)), rounded to dtype."""
    masking: dict[str, Any] = {"causal": causal, "causal_offset": causal_offset, "zero_masked_rows": zero_masked_rows}
    return apply(Softmax, x, log=True, dtype=dtype, axis=axis, scale=scale, route=route, **masking)


def _checked_input(input: Tensor, dtype: Any) -> Tensor:
    require_one_type(input)
    if dtype is not None:
        require(dtype in FLOATS, "not a real floating-point type")
        if torch.promote_types(input.dtype, dtype) != dtype:  # PyTorch rounds the input first
            input = input.to(dtype)
    return input


@translates("softmax", functional.softmax, torch.softmax, torch.special.softmax, Tensor.softmax)
def translate_softmax(input: Tensor, dim: int | None, dtype: Any = None, *, _stacklevel: int = 3) -> Tensor:
    if dim is None:
        raise Declined("no dim")
    return softmax(_checked_input(input, dtype), axis=dim, dtype=dtype)


@translates("log_softmax", functional.log_softmax, torch.log_softmax, torch.special.log_softmax, Tensor.log_softmax)
def translate_log_softmax(input: Tensor, dim: int | None, dtype: Any = None, *, _stacklevel: int = 3) -> Tensor:
    if dim is None:
        raise Declined("no dim")
    return log_softmax(_checked_input(input, dtype), axis=dim, dtype=dtype)
