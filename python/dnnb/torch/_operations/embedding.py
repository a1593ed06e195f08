"""Embedding, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from .._operator import Gradients, Operator, Options, apply


class Embedding(Operator):
    name, inputs, constants, results, options = "embedding", "table", "indices", "y", "int padding_index"

    @staticmethod
    def allocate(table: Tensor, indices: Tensor, **options: Any) -> list[Tensor]:
        return [table.new_empty(indices.shape + table.shape[-1:])]

    @staticmethod
    def forward(table: Tensor, indices: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.embedding(table, indices, out=y, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["indices"]

    @staticmethod
    def backward(table: Tensor, indices: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.embedding_backward(len(table), indices, dy, out=out[0], **options)

    @staticmethod
    def formula(table: Tensor, indices: Tensor, *, padding_index: int, **options: Any) -> Tensor:
        return functional.embedding(indices, table, None if padding_index < 0 else padding_index)


def embedding(table: Tensor, indices: Tensor, *, padding_index: int | None = None) -> Tensor:
    """table[indices]. The row of padding_index gets no gradient. As in PyTorch, a negative one counts from the end."""
    if padding_index is not None and not -len(table) <= padding_index < len(table):
        raise ValueError(f"padding_index is {padding_index}, but the table has {len(table)} rows")
    row = -1 if padding_index is None else padding_index % len(table)
    return apply(torch.ops.dnnb.embedding, table, indices, padding_index=row)
