"""Random fills that follow torch.manual_seed."""

import torch
from torch import Tensor

import dnnb

from .._seeds import as_integer, as_tensor


@torch.no_grad()
def uniform(out: Tensor, *, low: float = 0, high: float = 1) -> Tensor:
    """Fills out with values from low up to high. Like torch.nn.init, it records nothing."""
    return dnnb.uniform(out, low=low, high=high, seed=as_integer(as_tensor(None)))


@torch.no_grad()
def normal(out: Tensor, *, mean: float = 0, deviation: float = 1) -> Tensor:
    """Fills out with normal values. Like torch.nn.init, it records nothing."""
    return dnnb.normal(out, mean=mean, deviation=deviation, seed=as_integer(as_tensor(None)))
