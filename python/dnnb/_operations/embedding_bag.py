"""Sums, means and maxima of bags of a table's rows: dnnb/embedding_bag.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, Shape, empty, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_blending, refuse_unsaved, run_gradients
from .._options import BlendOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_embedding_bag_forward = _core.operations["dnnb_embedding_bag_forward"]
_embedding_bag_backward = _core.operations["dnnb_embedding_bag_backward"]

BagMode = Literal["sum", "mean", "max"]


class EmbeddingBagOptions(BlendOptions, total=False):
    mode: BagMode
    padding_index: int
    has_last_offset: bool
    beta_dtable: float
    beta_dweights: float


def _bags_shape(table: Shape, indices: Shape, offsets: Shape | None, has_last_offset: bool) -> Shape:
    """Sizes may be symbolic. Tensors of the wrong rank are left for the library to refuse."""
    if not offsets:
        return (*indices[:1], *table[-1:])
    return (max(offsets[0] - 1, 0) if has_last_offset else offsets[0], *table[-1:])


@lists_options(EmbeddingBagOptions, _embedding_bag_forward)
def embedding_bag(
    table: A,
    indices: Array,
    offsets: Array | None = None,
    weights: Array | None = None,
    *,
    out: A | None = None,
    max_indices: Array | None = None,
    **options: Unpack[EmbeddingBagOptions],
) -> A:
    """Reduces each bag of the table's rows to one row. An empty bag gives zeros.

    indices is [bags, length], or it is flat and offsets has the start of each bag. weights, for a sum, has the shape of
    indices. max_indices, if given, is of int32 or int64 and receives the row that each maximum came from.
    """
    if out is None:
        refuse_blending(options)
        of_offsets = None if offsets is None else shape_of(offsets)
        shape = _bags_shape(shape_of(table), shape_of(indices), of_offsets, options.get("has_last_offset", False))
        out = empty(table, shape, result_type(table))
    _embedding_bag_forward(table, indices, offsets, weights, out, max_indices, **options)
    return out


@lists_options(EmbeddingBagOptions, _embedding_bag_backward)
def embedding_bag_backward(
    table: Array | Shape,
    indices: Array,
    offsets: Array | None,
    weights: Array | None,
    dy: Array,
    *,
    max_indices: Array | None = None,
    out: Outputs = None,
    **options: Unpack[EmbeddingBagOptions],
) -> Gradients:
    """(dtable, dweights). Only dweights reads the table, and a maximum needs forward's max_indices.

    With out=(table, None), beta_dtable=1 and an alpha of minus the learning rate, this is a sparse step of SGD.
    """
    if options.get("mode") == "max":
        refuse_unsaved("max_indices", max_indices, "embedding_bag")
    inputs = table, indices, offsets, weights, max_indices, dy
    return run_gradients(_embedding_bag_backward, inputs, (table, weights), out, options)
