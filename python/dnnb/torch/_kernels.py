"""The parts of ATen's kernels that are written in Python. Each is called by its kernel in extension/aten/operators/.

A part may decline a call, which then goes back to PyTorch. So does a call that the library refuses.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._core import aten
from ._internals import F, hide_from_dynamo, hooks_on_saved_tensors, without_torch_function

HALVES = frozenset({torch.float16, torch.bfloat16})
FLOATS = HALVES | {torch.float32, torch.float64}

Declined = aten.Declined


class Entry(NamedTuple):
    function: Callable[..., Any] | None = None
    min_elements: int = 0
    is_composite: bool = False


# By the operator's name and overload. The modules in _operations/ add their parts.
KERNELS = dict.fromkeys(aten.operators, Entry())


def _register(operators: Sequence[str], min_elements: int, is_composite: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        def part(*args: Any) -> Any:
            with without_torch_function():
                return function(*args)

        KERNELS.update(dict.fromkeys(operators, Entry(hide_from_dynamo(part), min_elements, is_composite)))
        return function

    return register


def kernel(*operators: str, min_elements: int = 0) -> Callable[[F], F]:
    """Makes the function the part of these operators' kernels, for calls with at least so many elements."""
    return _register(operators, min_elements, is_composite=False)


def fuses(*operators: str, min_elements: int = 0) -> Callable[[F], F]:
    """The same for composite operators, whose kernels run above autograd, and only on plain CPU tensors."""
    return _register(operators, min_elements, is_composite=True)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def require_free_saving() -> None:
    """A checkpoint's second run must save what its first did, though dnnb may be on for only one of them."""
    require(hooks_on_saved_tensors() is None, "a checkpoint, or other hooks on saved tensors")


def needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(x is not None and x.requires_grad for x in tensors)
