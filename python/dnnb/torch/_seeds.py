"""Seeds for dnnb's own random functions. One that is not given comes from PyTorch's generator."""

import operator

import torch
from torch import Tensor

_MOST_SEED = 2**63 - 1


def as_tensor(seed: int | None) -> Tensor:
    """A new one for None. Being a tensor, it can be drawn within a compiled graph."""
    if seed is None:
        return torch.randint(_MOST_SEED, (), device="cpu")
    seed = operator.index(seed)
    if not 0 <= seed < 2**64:
        raise OverflowError(f"seed is {seed}, but must be from 0 up to 2**64")
    return torch.tensor(seed - 2**64 * (seed > _MOST_SEED), device="cpu")


def as_integer(seed: Tensor | None) -> int:
    return 0 if seed is None else int(seed) % 2**64
