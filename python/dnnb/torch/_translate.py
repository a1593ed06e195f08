"""The table of PyTorch's functions in dnnb's terms, and the checks that its entries share.

A translation has the signature of the function that it stands for. It declines what dnnb would answer differently,
which includes all that PyTorch refuses, so that the error is PyTorch's own.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

T = TypeVar("T", bound=Callable[..., Tensor])

HALVES = (torch.float16, torch.bfloat16)
FLOATS = (*HALVES, torch.float32, torch.float64)

# From a function of PyTorch's to its name in a report and its translation. The modules in _operations/ fill it.
TRANSLATIONS: dict[object, tuple[str, Callable[..., Tensor]]] = {}


class Declined(Exception):
    """The call is PyTorch's to run, for the reason given."""


def translates(name: str, *functions: object) -> Callable[[T], T]:
    """Makes backend() call the decorated function in place of these, and count it under this name."""

    def register(translation: T) -> T:
        TRANSLATIONS.update(dict.fromkeys(functions, (name, translation)))
        return translation

    return register


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def require_one_type(first: Tensor, *others: Tensor | None) -> None:
    require(first.dtype in FLOATS, "not a real floating-point type")
    require(all(x is None or x.dtype == first.dtype for x in others), "mixed types")


def autocast(*tensors: Any) -> Sequence[Any]:
    """The casts that autocast makes before a product."""
    if not torch.is_autocast_enabled("cpu"):
        return tensors
    dtype = torch.get_autocast_dtype("cpu")
    return [x.to(dtype) if x is not None and x.is_floating_point() and x.dtype != torch.float64 else x for x in tensors]


def product_operands(*tensors: Tensor | None) -> Sequence[Any]:
    cast = autocast(*tensors)
    require_one_type(*cast)
    return cast
