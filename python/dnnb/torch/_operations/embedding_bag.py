"""Bags of embeddings, under PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.embedding_bag import BagMode, _bags_shape
from .._operator import Gradients, Operator, Options, Tensors, apply, gradients_of, reads_factors


def _bag_of_each(indices: Tensor, offsets: Tensor | None, bags: int, padding_index: int) -> Tensor:
    """For the flattened indices. One that no bag has goes to a spare bag, after the last."""
    places = torch.arange(indices.numel(), device="cpu")
    if offsets is None:
        owners = places // max(indices.shape[1], 1)
    else:
        owners = torch.searchsorted(offsets.long().contiguous(), places, right=True) - 1
    return owners.where((owners >= 0) & (indices.flatten() != padding_index), bags)


class EmbeddingBag(Operator):
    """max_indices is empty unless kind, which is the mode, is a maximum."""

    name, inputs, constants, results = "embedding_bag", "table weights?", "indices offsets?", "y max_indices"
    options = "str kind, int padding_index, bool has_last_offset"

    @staticmethod
    def allocate(table: Tensor, weights: Any, indices: Tensor, offsets: Tensor | None, **options: Any) -> list[Tensor]:
        of_offsets = None if offsets is None else offsets.shape
        shape = _bags_shape(table.shape, indices.shape, of_offsets, options["has_last_offset"])
        return [table.new_empty(shape), table.new_empty(shape if options["kind"] == "max" else (0,), dtype=torch.int64)]

    @staticmethod
    def forward(*tensors: Any, kind: BagMode, **options: Any) -> None:
        table, weights, indices, offsets, y, max_indices = tensors
        rows = max_indices if kind == "max" else None
        dnnb.embedding_bag(table, indices, offsets, weights, out=y, max_indices=rows, mode=kind, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["indices", "offsets", "max_indices", *reads_factors(wanted, "table", "weights")]

    @staticmethod
    def backward(*tensors: Any, kind: BagMode, **options: Any) -> None:
        table, weights, indices, offsets, _, max_indices, dy, out = tensors
        rows = max_indices if kind == "max" else None
        dnnb.embedding_bag_backward(
            table, indices, offsets, weights, dy, max_indices=rows, out=out, mode=kind, **options
        )

    @classmethod
    def differentiate(
        cls, saved: Tensors, incoming: Sequence[Any], wanted: Collection[str], options: Options
    ) -> Gradients:
        """PyTorch's own bags have no second derivative."""
        bags, indices = len(saved["y"]), saved["indices"]
        owners = _bag_of_each(indices, saved["offsets"], bags, options["padding_index"])
        is_kept = owners < bags
        counts = owners.new_zeros(bags + 1).index_add(0, owners, torch.ones_like(owners))[:bags, None]

        def reduce(table: Tensor, weights: Tensor | None) -> Tensor:
            if options["kind"] == "max":
                return table.gather(0, saved["max_indices"]).where(counts > 0, 0)
            rows = table.index_select(0, indices.flatten().where(is_kept, 0)).where(is_kept[:, None], 0)
            terms = rows if weights is None else rows * weights.reshape(-1, 1)
            sums = terms.new_zeros(bags + 1, table.shape[1]).index_add(0, owners, terms)[:bags]
            return sums / counts.clamp(min=1) if options["kind"] == "mean" else sums

        return gradients_of(reduce, {name: saved[name] for name in ("table", "weights")}, wanted, incoming[0])


def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor | None = None,
    weights: Tensor | None = None,
    *,
    mode: BagMode = "mean",
    padding_index: int | None = None,
    has_last_offset: bool = False,
) -> Tensor:
    """Reduces each bag of the table's rows to one row. indices is [bags, length], or flat with the bags' offsets.

    The row of padding_index is left out of every bag. As in PyTorch, a negative one counts from the end.
    """
    if padding_index is not None and not -len(table) <= padding_index < len(table):
        raise ValueError(f"padding_index is {padding_index}, but the table has {len(table)} rows")
    return apply(
        torch.ops.dnnb.embedding_bag,
        table,
        weights,
        indices,
        offsets,
        kind=mode,
        padding_index=-1 if padding_index is None else padding_index % len(table),
        has_last_offset=has_last_offset,
    )
