"""Brings into memory that dnnb can read the few tensors that PyTorch keeps in some other way."""

import torch
from torch import Tensor

_SOLE_OWNER = 2  # a storage's count of users: one tensor, and the Python object through which we ask


def _misaligned(x: Tensor) -> bool:
    return x.data_ptr() % x.element_size() != 0


def _move(parameter: Tensor) -> None:
    """Gives it new memory as Module.to does, unless that would part it from a view or another tensor."""
    storage = parameter.untyped_storage()
    if torch._C._storage_Use_Count(storage._cdata) == _SOLE_OWNER:
        with torch.inference_mode(parameter.is_inference()):
            parameter.data = parameter.detach().clone()


def readable(x: Tensor) -> Tensor:
    """x, or else a copy. Weights mapped from a file may lie at any address, as GPT-2's do, and are moved once."""
    if isinstance(x, torch.nn.Parameter) and _misaligned(x):
        _move(x)
    # A lazy zero has no memory at all.
    return x.clone() if _misaligned(x) or x._is_zerotensor() else x.resolve_neg()
