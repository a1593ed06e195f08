"""Rows of a table, by their indices: dnnb/embedding.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, empty, result_type, shape_of
from .._calls import refuse_blending
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_embedding_forward = _core.operations["dnnb_embedding_forward"]
_embedding_backward = _core.operations["dnnb_embedding_backward"]


class EmbeddingOptions(CommonOptions, total=False):
    padding_index: int
    beta: float
    beta_dtable: float


@lists_options(EmbeddingOptions, _embedding_forward)
def embedding(table: A, indices: Array, *, out: A | None = None, **options: Unpack[EmbeddingOptions]) -> A:
    """table[indices], for a table of [rows, width] and indices of int32 or int64."""
    if out is None:
        refuse_blending(options)
        out = empty(table, shape_of(indices) + shape_of(table)[-1:], result_type(table))
    _embedding_forward(table, indices, out, **options)
    return out


@lists_options(EmbeddingOptions, _embedding_backward)
def embedding_backward(
    rows: int, indices: Array, dy: A, *, out: A | None = None, **options: Unpack[EmbeddingOptions]
) -> A:
    """The gradient of a table with so many rows."""
    if out is None:
        refuse_blending(options)
        out = empty(dy, (rows, *shape_of(dy)[-1:]), result_type(dy))
    elif shape_of(out)[:1] != (rows,):
        raise ValueError(f"out is {list(shape_of(out))}, but must have {rows} rows")
    _embedding_backward(indices, dy, out, **options)
    return out
