"""The strides of new tensors."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor
from torch._C._dynamo.guards import _empty_strided_cpu  # type: ignore[attr-defined]
from torch._prims_common import suggest_memory_format


@lru_cache(1024)
def _packed(shape: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    strides = [prod(max(size, 1) for size in shape[i + 1 :]) for i in range(len(shape))]
    return tuple(shape), tuple(strides)


def empty(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    """Contiguous, and made as Inductor's code does it, in a fifth of the time of torch.empty. shape is a tuple."""
    made: Tensor = _empty_strided_cpu(*_packed(shape), dtype)
    return made


def empty_in_format(shape: Sequence[int], dtype: torch.dtype, memory_format: torch.memory_format) -> Tensor:
    """PyTorch computes on three dimensions as on an image of one row, so that may have its channels last too."""
    if memory_format is torch.contiguous_format:
        return empty(shape, dtype)
    order = [0, *range(2, len(shape)), 1]
    return torch.empty_permuted(shape, order, dtype=dtype, device="cpu")


def empty_in_order(model: Tensor, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    """With the model's order of dimensions. Sizes may be symbolic."""
    return Layout(shape, model.stride(), dtype).empty()


class Layout(NamedTuple):
    """Enough to make a gradient like its input, which autograd then keeps with no copy, without holding the input."""

    shape: Sequence[int]
    strides: Sequence[int]
    dtype: torch.dtype

    def empty(self) -> Tensor:
        # Dimensions that were expanded go outermost.
        order = sorted(range(len(self.shape)), key=lambda i: (bool(self.strides[i] != 0), -self.strides[i]))
        return torch.empty_permuted(self.shape, order, dtype=self.dtype, device="cpu")

    def zeros(self) -> Tensor:
        """They take no memory."""
        return torch.zeros((), dtype=self.dtype, device="cpu").expand(self.shape)


def is_like_channels_last(x: Tensor) -> bool:
    """As ATen judges it, which allows gaps. The first two tests spare most calls the slow one."""
    return x.ndim in (4, 5) and x.stride(1) <= x.stride(-1) and suggest_memory_format(x) != torch.contiguous_format


def suggested_format(x: Tensor) -> torch.memory_format:
    if not is_like_channels_last(x):
        return torch.contiguous_format
    return torch.channels_last if x.ndim == 4 else torch.channels_last_3d


def _lies_outside(one: int, other: int, inputs: Sequence[Tensor]) -> bool | None:
    """Whether one dimension goes outside the other. The first input that tells them apart decides."""
    for x in inputs:
        stride, other_stride = x.stride(one), x.stride(other)
        if stride and other_stride and stride != other_stride:
            return stride > other_stride
        if stride and other_stride and x.shape[one] > x.shape[other]:
            return True
    return None


def elementwise_output(*inputs: Tensor) -> Tensor:
    """What an element-wise operator of PyTorch's makes for one input, or two of one shape and type."""
    first = inputs[0]
    if first.is_contiguous() and inputs[-1].is_contiguous():
        return empty(first.shape, first.dtype)
    if all(x.is_contiguous(memory_format=torch.channels_last) for x in inputs):
        return torch.empty_like(first, memory_format=torch.channels_last)
    if all(x.stride() == first.stride() for x in inputs):
        return torch.empty_like(first)

    order = list(reversed(range(first.ndim)))  # from the innermost, by an insertion sort that passes over ties
    for start in range(1, first.ndim):
        place = start
        for inner in reversed(range(start)):
            swaps = _lies_outside(order[inner], order[place], inputs)
            if swaps:
                order[inner], order[place], place = order[place], order[inner], inner
            elif swaps is not None:
                break
    return torch.empty_permuted(first.shape, order[::-1], dtype=first.dtype, device="cpu")
