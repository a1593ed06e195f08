"""The parts of ATen's kernels that are written in Python, and what they share. Most kernels are wholly in C.

A kernel gives results of PyTorch's types, shapes and strides. It declines what dnnb cannot do, and all that PyTorch
refuses, so that the error is PyTorch's own. A call that the library refuses is declined too.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._core import aten
from ._internals import F, hide_from_dynamo, hooks_on_saved_tensors, without_torch_function

HALVES = frozenset({torch.float16, torch.bfloat16})
FLOATS = HALVES | {torch.float32, torch.float64}
MAX_RANK = 12

Declined = aten.Declined


class Entry(NamedTuple):
    function: Callable[..., Any] | None = None
    min_elements: int = 0
    is_composite: bool = False


# By the operator's name and overload. The modules in _operations/ add their parts.
KERNELS = dict.fromkeys(aten.operators, Entry())


def _register(operators: Sequence[str], min_elements: int, is_composite: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        def part(*args: Any, **kwargs: Any) -> Any:
            with without_torch_function():
                return function(*args, **kwargs)

        KERNELS.update(dict.fromkeys(operators, Entry(hide_from_dynamo(part), min_elements, is_composite)))
        return function

    return register


def kernel(*operators: str, min_elements: int = 0) -> Callable[[F], F]:
    """Makes the function the CPU kernel of these operators, for calls whose first tensor has so many elements.

    If an operator has a kernel in C, the function is a part of that instead, and takes what it is given there.
    """
    return _register(operators, min_elements, is_composite=False)


def fuses(*operators: str, min_elements: int = 0) -> Callable[[F], F]:
    """The same for composite operators, above autograd, and for calls on plain CPU tensors.

    PyTorch's steps run instead if it declines, or if it returns None because they come down to a single kernel anyway.
    """
    return _register(operators, min_elements, is_composite=True)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def require_shapes(condition: object) -> None:
    require(condition, "shapes or settings that do not fit")


def require_floats(first: Tensor, *others: Tensor | None) -> None:
    """Of one type."""
    require(first.dtype in FLOATS, "not a real floating-point type")
    require(first.ndim <= MAX_RANK, f"more than {MAX_RANK} dimensions")
    require(all(x is None or x.dtype is first.dtype for x in others), "mixed types")


def require_free_saving() -> None:
    """A checkpoint's second run must save what its first did, though dnnb may be on for only one of them."""
    require(hooks_on_saved_tensors() is None, "a checkpoint, or other hooks on saved tensors")


def records(*tensors: Tensor | None) -> bool:
    """Whether autograd is to record a fused call."""
    if not needs_gradient(*tensors):
        return False
    require_free_saving()
    return True


def needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(x is not None and x.requires_grad for x in tensors)


def broadcasts_to(shape: Sequence[int], target: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)
