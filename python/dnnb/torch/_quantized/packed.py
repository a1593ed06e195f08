"""The one packed copy of a layer's weights, and the handle by which PyTorch's operators find it."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from ..._weights import Weights


class Format(NamedTuple):
    bits: int
    group: int  # 0 for whole rows
    asymmetric: bool
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"[{self.rows}, {self.columns}] with {self.options()}"

    def options(self) -> str:
        return f"bits={self.bits}, group={self.group or None}, asymmetric={bool(self.asymmetric)}"


_by_key: WeakValueDictionary[int, "Packed"] = WeakValueDictionary()


class Packed:
    """Layers that are tied share one, so loading one of them loads all. A meta layer's is empty until it is loaded."""

    def __init__(self, format: Format, weights: Weights | None) -> None:
        self.format = format
        self._weights = weights
        self._key = secrets.randbits(63)  # so that a graph from another process finds nothing, and not another layer
        _by_key[self._key] = self

    @property
    def weights(self) -> Weights:
        if self._weights is None:
            raise RuntimeError("this layer was quantized on the meta device, and has no weights: load a state_dict")
        return self._weights

    @weights.setter
    def weights(self, weights: Weights) -> None:
        self._weights = weights

    def make_handle(self) -> Tensor:
        """An operator takes only tensors and constants, and a constant would compile each layer anew. Whatever holds
        the handle's memory, such as a graph that awaits backward, keeps the weights alive."""
        handle = torch.tensor([self._key], device="cpu")
        vars(handle.untyped_storage())["packed"] = self
        return handle

    def __reduce__(self) -> tuple[Callable[..., "Packed"], tuple[Any, ...]]:
        return Packed, (self.format, self._weights)


def weights_behind(handle: Tensor) -> Weights:
    packed = _by_key.get(int(handle))
    if packed is None:
        raise RuntimeError("this graph uses a quantized layer that is not in this process; it cannot store the weights")
    return packed.weights
