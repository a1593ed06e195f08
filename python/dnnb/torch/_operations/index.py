"""Selecting and adding by index, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.index import _selected_shape
from .._operator import Gradients, Operator, Options, apply


def _from_the_start(indices: Tensor, size: int) -> Tensor:
    """One list with no negative index, which is what PyTorch's operators take."""
    return indices.where(indices >= 0, indices + size).flatten()


class IndexSelect(Operator):
    name, inputs, constants, results, options = "index_select", "whole", "indices", "selected", "int axis, bool wraps"

    @staticmethod
    def allocate(whole: Tensor, indices: Tensor, *, axis: int, **options: Any) -> list[Tensor]:
        return [whole.new_empty(_selected_shape(whole.shape, indices.shape, axis))]

    @staticmethod
    def forward(whole: Tensor, indices: Tensor, selected: Tensor, **options: Any) -> None:
        dnnb.index_select(whole, indices, out=selected, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["indices"]

    @staticmethod
    def backward(whole: Tensor, indices: Tensor, selected: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.index_add(tuple(whole.shape), indices, dy, out=out[0], **options)

    @staticmethod
    def formula(whole: Tensor, indices: Tensor, *, axis: int, **options: Any) -> Tensor:
        selected = whole.index_select(axis, _from_the_start(indices, whole.shape[axis]))
        return selected.reshape(_selected_shape(whole.shape, indices.shape, axis))


class IndexAdd(Operator):
    name, inputs, constants, results = "index_add", "whole selected", "indices", "y"
    options = "int axis, bool wraps, float alpha"

    @staticmethod
    def allocate(whole: Tensor, selected: Tensor, indices: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(whole)]

    @staticmethod
    def forward(whole: Tensor, selected: Tensor, indices: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.index_add(whole, indices, selected, out=y, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["indices"]

    @staticmethod
    def backward(*tensors: Any, alpha: float, **options: Any) -> None:
        _, _, indices, _, dy, (dwhole, dselected) = tensors
        if dwhole is not None:
            dwhole.copy_(dy)
        if dselected is not None:
            dnnb.index_select(dy, indices, out=dselected, **options)
            if alpha != 1:
                dselected.mul_(alpha)

    @staticmethod
    def formula(whole: Tensor, selected: Tensor, indices: Tensor, *, axis: int, alpha: float, **options: Any) -> Tensor:
        flat = _from_the_start(indices, whole.shape[axis])
        listed = selected.reshape(_selected_shape(whole.shape, flat.shape, axis))
        return whole.index_add(axis, flat, listed, alpha=alpha)


def index_select(whole: Tensor, indices: Tensor, *, axis: int = 0, wraps: bool = False) -> Tensor:
    """whole[..., indices, ...] along axis, for indices of any shape. Under wraps, -1 is the last place."""
    return apply(torch.ops.dnnb.index_select, whole, indices, axis=axis, wraps=wraps)


def index_add(
    whole: Tensor, indices: Tensor, selected: Tensor, *, axis: int = 0, wraps: bool = False, alpha: float = 1.0
) -> Tensor:
    """A copy of whole, with alpha * selected added at the indices along axis. The sums are the same on any team."""
    return apply(torch.ops.dnnb.index_add, whole, selected, indices, axis=axis, wraps=wraps, alpha=alpha)
