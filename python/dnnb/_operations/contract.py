"""Tensor contractions, by pairs of axes or by an equation: dnnb/contract.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import ProductOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_contract_output_shape = _core.shape_queries["dnnb_contract_output_shape"]
_contract_forward = _core.operations["dnnb_contract_forward"]
_contract_backward = _core.operations["dnnb_contract_backward"]
_einsum_output_shape = _core.shape_queries["dnnb_einsum_output_shape"]
_einsum_forward = _core.operations["dnnb_einsum_forward"]
_einsum_backward = _core.operations["dnnb_einsum_backward"]


class ContractOptions(ProductOptions, total=False):
    range_begin: int
    range_end: int
    use_range: bool


@lists_options(ContractOptions, _contract_forward)
def contract(
    a: A, b: Array, pairs: Sequence[tuple[int, int]], *, out: A | None = None, **options: Unpack[ContractOptions]
) -> A:
    """Sums a * b over pairs of (an axis of a, an axis of b). The result has a's free axes, then b's."""
    if out is None:
        refuse_blending(options)
        out = empty(a, _contract_output_shape(a, b, pairs=pairs), result_type(a, b, integers="s32"))
    _contract_forward(a, b, out, pairs=pairs, **options)
    return out


@lists_options(ContractOptions, _contract_backward)
def contract_backward(
    a: Array | Shape,
    b: Array | Shape,
    pairs: Sequence[tuple[int, int]],
    dc: Array,
    *,
    out: Outputs = None,
    **options: Unpack[ContractOptions],
) -> Gradients:
    """(da, db)"""
    return run_gradients(_contract_backward, (a, b, dc), (a, b), out, {"pairs": pairs, **options})


@lists_options(ContractOptions, _einsum_forward)
def einsum(
    equation: str, a: A, b: Array | None = None, *, out: A | None = None, **options: Unpack[ContractOptions]
) -> A:
    """NumPy's einsum, of one operand or two."""
    if out is None:
        refuse_blending(options)
        out = empty(a, _einsum_output_shape(a, b, equation=equation), result_type(a, b, integers="s32"))
    _einsum_forward(a, b, out, equation=equation, **options)
    return out


@lists_options(ContractOptions, _einsum_backward)
def einsum_backward(
    equation: str,
    a: Array | Shape,
    b: Array | Shape | None,
    dc: Array,
    *,
    out: Outputs = None,
    **options: Unpack[ContractOptions],
) -> Gradients:
    """(da, db). With one operand, b and db are None."""
    return run_gradients(_einsum_backward, (a, b, dc), (a, b), out, {"equation": equation, **options})
