"""Softmax and log-softmax, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._options import Route
from .._operator import Gradients, Operator, Options, Tensors, apply, result_dtype, work_dtype


class Softmax(Operator):
    name, inputs, results = "softmax", "x", "y"
    options = (
        "bool log, ScalarType? dtype, int axis, float scale, bool causal, SymInt causal_offset, bool zero_masked_rows"
    )

    @staticmethod
    def allocate(x: Tensor, *, dtype: torch.dtype | None, **options: Any) -> list[Tensor]:
        return [x.new_empty(x.shape, dtype=dtype or result_dtype(x))]

    @staticmethod
    def forward(x: Tensor, y: Tensor, *, log: bool, dtype: object, **options: Any) -> None:
        (dnnb.log_softmax if log else dnnb.softmax)(x, out=y, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["y"]

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, *, log: bool, dtype: object, **options: Any) -> None:
        (dnnb.log_softmax_backward if log else dnnb.softmax_backward)(y, dy, out=out[0], **options)

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        dtype, axis = work_dtype(saved["x"], saved["y"]), options["axis"]
        y, dy = saved["y"].to(dtype), incoming[0].to(dtype)
        hidden = torch.zeros((), dtype=torch.bool, device="cpu")
        if options["causal"]:
            hidden = hidden.new_ones(y.shape[-2:]).triu(options["causal_offset"] + 1)
        if options["zero_masked_rows"]:
            hidden = hidden | (y.isneginf() if options["log"] else y == 0).all(axis, keepdim=True)
        dy = dy.masked_fill(hidden, 0)
        if options["log"]:
            dx = dy - y.exp() * dy.sum(axis, keepdim=True)
        else:
            dx = y * (dy - (y * dy).sum(axis, keepdim=True))
        return ((options["scale"] * dx).masked_fill(hidden, 0),)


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
    masking: Options = {"causal": causal, "causal_offset": causal_offset, "zero_masked_rows": zero_masked_rows}
    return apply(torch.ops.dnnb.softmax, x, log=False, dtype=dtype, axis=axis, scale=scale, route=route, **masking)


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
    masking: Options = {"causal": causal, "causal_offset": causal_offset, "zero_masked_rows": zero_masked_rows}
    return apply(torch.ops.dnnb.softmax, x, log=True, dtype=dtype, axis=axis, scale=scale, route=route, **masking)
