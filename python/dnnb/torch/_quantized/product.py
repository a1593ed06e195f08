"""The custom operators on packed weights, which they are given as a handle."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor
from torch.library import Library
from torch.nn import functional

from ..._core import aten, kernels
from .._internals import hide_from_dynamo
from .._kernels import FLOATS, needs_gradient
from .._layouts import empty
from .._operator import Operator, Options, apply, is_transformed, may_skip_dispatcher
from .._shapes import refuse_extra_ones
from .packed import Packed, weights_behind

_copy = kernels["dnnb_copy"]
_linear_forward = kernels["dnnb_linear_forward"]
_linear_backward = kernels["dnnb_linear_backward"]

_AUTOCAST_TYPES = FLOATS - {torch.float64}


@hide_from_dynamo
def _dequantize(handle: Tensor, rows: int, columns: int, dtype: torch.dtype) -> Tensor:
    values = empty((rows, columns), dtype)
    _copy(weights_behind(handle), values)
    aten.count("dnnb::dequantize")
    return values


_library = Library("dnnb", "FRAGMENT")
_library.define(
    "dequantize(Tensor handle, SymInt rows, SymInt columns, ScalarType dtype) -> Tensor",
    tags=[torch.Tag.pt2_compliant_tag],
)
_library.impl("dequantize", _dequantize, "CPU")
torch.library.register_fake(
    "dnnb::dequantize", lambda handle, rows, columns, dtype: handle.new_empty(rows, columns, dtype=dtype), lib=_library
)


def values_behind(handle: Tensor, rows: int, columns: int, dtype: torch.dtype) -> Tensor:
    values: Tensor = torch.ops.dnnb.dequantize.default(handle, rows, columns, dtype)
    return values


class QuantizedLinear(Operator):
    name, inputs, constants, results, options = "quantized_linear", "x bias?", "handle", "y", "SymInt rows"

    @staticmethod
    def allocate(x: Tensor, bias: Tensor | None, handle: Tensor, *, rows: int, **options: Any) -> list[Tensor]:
        return [x.new_empty((*x.shape[:-1], rows))]

    @staticmethod
    def forward(x: Tensor, bias: Tensor | None, handle: Tensor, y: Tensor, *, rows: int, **options: Any) -> None:
        _linear_forward(x, weights_behind(handle), bias, y, None, **options)
        aten.count("dnnb::quantized_linear")

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["handle"]

    @staticmethod
    def backward(*tensors: Any, rows: int, **options: Any) -> None:
        x, _, handle, _, dy, (dx, dbias) = tensors
        _linear_backward(x, weights_behind(handle), None, dy, dx, None, dbias, **options)

    @staticmethod
    def formula(x: Tensor, bias: Tensor | None, handle: Tensor, *, rows: int, **options: Any) -> Tensor:
        w = values_behind(handle, rows, x.size(-1), x.dtype)
        return functional.linear(x, w, None if bias is None else bias.to(x.dtype))


def linear(x: Tensor, packed: Packed, handle: Tensor, bias: Tensor | None) -> Tensor:
    """functional.linear, in x's type. Decoding calls it with one row, so the last lines are the ones to keep quick."""
    rows = packed.format.rows
    if x.dtype not in FLOATS:
        raise TypeError(f"a quantized layer takes floating-point inputs, not {x.dtype}")
    if bias is not None and bias.ndim != 1:
        refuse_extra_ones([rows], bias=bias)
    if torch.is_autocast_enabled("cpu") and x.dtype in _AUTOCAST_TYPES:
        x = x.to(torch.get_autocast_dtype("cpu"))
    if not may_skip_dispatcher(x, bias):
        if not torch.compiler.is_compiling() and (is_transformed(x) or x.is_nested or x.layout is not torch.strided):
            return QuantizedLinear.formula(x, bias, handle, rows=rows)
        return apply(torch.ops.dnnb.quantized_linear, x, bias, handle, rows=rows)
    if needs_gradient(x, bias):
        return QuantizedLinear.record(x, bias, handle, rows=rows)
    y = x.new_empty(*x.shape[:-1], rows)
    _linear_forward(x, packed.weights, bias, y, None)
    aten.count("dnnb::quantized_linear")
    return y
