"""dnnb's own dropout, with autograd. PyTorch's is not taken over, so that a seeded run keeps its masks."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

from ..._core import kernels
from .._operator import Gradients, Operator, Options, apply
from .._seeds import as_integer, as_tensor

_dropout_forward = kernels["dnnb_dropout_forward"]
_dropout_backward = kernels["dnnb_dropout_backward"]


def dropped(x: Tensor, probability: float, seed: Tensor) -> Tensor:
    """x times its factors, as a step that PyTorch can differentiate and batch."""
    ones = torch.ones(x.shape, dtype=x.dtype, device="cpu")
    return x * apply(torch.ops.dnnb.dropout, ones, seed, probability=probability)


class Dropout(Operator):
    name, inputs, constants, results, options = "dropout", "x", "seed", "y", "float probability"

    @staticmethod
    def allocate(x: Tensor, seed: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x)]

    @staticmethod
    def forward(x: Tensor, seed: Tensor, y: Tensor, *, probability: float, **options: Any) -> None:
        _dropout_forward(x, y, probability=probability, seed=as_integer(seed))

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["seed"]

    @staticmethod
    def backward(
        x: Any, seed: Tensor, y: Any, dy: Tensor, out: Gradients, *, probability: float, **options: Any
    ) -> None:
        _dropout_backward(dy, out[0], probability=probability, seed=as_integer(seed))

    @staticmethod
    def formula(x: Tensor, seed: Tensor, **options: Any) -> Tensor:
        return dropped(x, options["probability"], seed)


def dropout(x: Tensor, probability: float = 0.5, *, seed: int | None = None) -> Tensor:
    """Drops elements and scales up the rest. Without a seed, it takes one from PyTorch's generator."""
    return apply(torch.ops.dnnb.dropout, x, as_tensor(seed), probability=probability)
