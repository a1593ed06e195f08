"""From a parameter, its gradient and its state to the plain tensors that this process holds of them."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

import dnnb

from .._kernels import FLOATS


class Sharding(NamedTuple):
    """How a DTensor is cut."""

    mesh: Any = None
    dims: tuple[int, ...] = ()  # of the mesh


WHOLE = Sharding()


def _is_distributed(tensor: Tensor) -> bool:
    if type(tensor) is torch.nn.Parameter:  # the usual case, which isinstance is slow to tell
        return False
    module = sys.modules.get("torch.distributed.tensor")  # slow to import, and absent from some builds
    return module is not None and isinstance(tensor, module.DTensor)


def _is_usable(tensor: Tensor) -> bool:
    try:
        has_storage = tensor.untyped_storage().data_ptr() != 0 or tensor.numel() == 0
    except RuntimeError:  # PyTorch has no public way to ask
        return False
    return has_storage and tensor.is_cpu and tensor.dtype in FLOATS and not tensor.is_neg() and not tensor.is_nested


def _checked(tensor: Tensor, name: str) -> Tensor:
    if _is_usable(tensor):
        return tensor
    if not tensor.is_cpu or tensor.dtype not in FLOATS or tensor.layout != torch.strided or tensor.is_nested:
        found = f"{name} is {tensor.dtype} on {tensor.device}, with layout {tensor.layout}"
        raise TypeError(f"dnnb's optimizers take dense, real floating-point CPU tensors, but {found}")
    if tensor.is_neg():
        raise TypeError(f"{name} is a lazily negated view: use resolve_neg()")
    raise TypeError(f"{name} is a {type(tensor).__name__} without storage of its own: use PyTorch's optimizer")


def _check_placement(tensor: Any, name: str, parameter: Any) -> None:
    found, wanted = ((x.device_mesh, x.placements) if _is_distributed(x) else "plain" for x in (tensor, parameter))
    if found != wanted:
        raise ValueError(f"{name} is {found}, but its parameter is {wanted}")


def local_value(parameter: Any) -> Tensor:
    return _checked(parameter.to_local() if _is_distributed(parameter) else parameter, "a parameter")


def local_gradient(gradient: Any, parameter: Any, value: Tensor) -> Any:
    """value is the parameter's local_value, here and in local_state."""
    if parameter is not value:
        if _is_distributed(gradient) and gradient.placements != parameter.placements:
            gradient = gradient.redistribute(placements=parameter.placements)  # such as a sum that is still partial
        _check_placement(gradient, "a gradient", parameter)
        gradient = gradient.to_local()
    if _is_usable(gradient):
        return gradient
    return _checked(gradient.clone(), "a gradient")  # a clone writes out lazy zeros and signs


def local_state(state: Any, name: str, parameter: Tensor, value: Tensor) -> Tensor:
    if parameter is not value:
        _check_placement(state, name, parameter)
        state = state.to_local()
    if state.shape != value.shape:
        raise ValueError(f"{name} has shape {list(state.shape)}, but its parameter has {list(value.shape)}")
    return _checked(state, name)


def sharding_of(parameter: Any) -> Sharding:
    """For a DTensor."""
    if any(placement.is_partial() for placement in parameter.placements):
        raise TypeError(f"a parameter is placed as {parameter.placements}, but must be sharded or replicated")
    mesh = parameter.device_mesh
    if mesh.get_coordinate() is None:  # this rank is outside the mesh, and holds nothing
        return WHOLE
    dims = tuple(dim for dim, placement in enumerate(parameter.placements) if not placement.is_replicate())
    return Sharding(mesh, dims)


def norm_over_ranks(gradients: Iterable[tuple[Sharding, Tensor]]) -> float:
    """Each shard counts once, however many ranks hold it. Every rank of a mesh must make this call."""
    by_sharding = defaultdict(list)
    for sharding, gradient in gradients:
        by_sharding[sharding].append(gradient)
    norms = []
    for sharding, alike in by_sharding.items():
        norm = dnnb.global_norm(alike)
        for dim in sharding.dims:
            squares = torch.tensor(norm * norm, dtype=torch.float64, device="cpu")
            torch.distributed.all_reduce(squares, group=sharding.mesh.get_group(dim))
            norm = math.sqrt(squares.item())
        norms.append(norm)
    return math.sqrt(sum(norm * norm for norm in norms))
