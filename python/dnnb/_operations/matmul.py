"""Batched matrix products: dnnb/matmul.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import ProductOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_matmul_output_shape = _core.shape_queries["dnnb_matmul_output_shape"]
_matmul_forward = _core.operations["dnnb_matmul_forward"]
_matmul_backward = _core.operations["dnnb_matmul_backward"]


class MatmulOptions(ProductOptions, total=False):
    transpose_a: bool
    transpose_b: bool
    flatten: bool
    axis_a: int
    axis_b: int


@lists_options(MatmulOptions, _matmul_forward)
def matmul(a: A, b: Array, *, out: A | None = None, **options: Unpack[MatmulOptions]) -> A:
    """alpha * a @ b + beta * out, with NumPy's rules for shapes."""
    if out is None:
        refuse_blending(options)
        out = empty(a, _matmul_output_shape(a, b, **options), result_type(a, b, integers="s32"))
    _matmul_forward(a, b, out, **options)
    return out


@lists_options(MatmulOptions, _matmul_backward)
def matmul_backward(
    a: Array | Shape, b: Array | Shape, dc: Array, *, out: Outputs = None, **options: Unpack[MatmulOptions]
) -> Gradients:
    """(da, db)"""
    return run_gradients(_matmul_backward, (a, b, dc), (a, b), out, options)
