"""The strides of new tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .._arrays import outermost_first


def empty(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    return torch.empty(shape, dtype=dtype, device="cpu")


def empty_in_order(model: Tensor, shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    """With the model's order of dimensions. Sizes may be symbolic."""
    return Layout(shape, model.stride(), dtype).empty()


class Layout(NamedTuple):
    """Enough to make a gradient like its input, which autograd then keeps with no copy, without holding the input."""

    shape: Sequence[int]
    strides: Sequence[int]
    dtype: torch.dtype

    def empty(self) -> Tensor:
        return torch.empty_permuted(self.shape, outermost_first(self.strides), dtype=self.dtype, device="cpu")

    def zeros(self) -> Tensor:
        """They take no memory."""
        return torch.zeros((), dtype=self.dtype, device="cpu").expand(self.shape)
