"""The tables of ATen's operators in dnnb's terms, and what their entries share.

A kernel has the signature of its operator, and gives results of PyTorch's types, shapes and strides. It declines what
dnnb cannot do, and all that PyTorch refuses, so that the error is PyTorch's own. Any other exception is a bug, and is
raised.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch._C import DispatchKey as Key
from torch._C._dynamo import eval_frame
from torch.autograd import forward_ad

from ._layouts import empty

F = TypeVar("F", bound=Callable[..., Any])

HALVES = frozenset({torch.float16, torch.bfloat16})
FLOATS = HALVES | {torch.float32, torch.float64}
MAX_RANK = 12

# No kernel checks for these itself. The library or the extension refuses them with this status, before it writes.
REFUSALS = {
    "DNNB_BAD_LAYOUT": "an output that overlaps itself or an input",
    "DNNB_NO_DEVICE": "a tensor with no storage of its own",
}


class Declined(Exception):
    """The call is PyTorch's to run, for the reason given."""


class Entry(NamedTuple):
    name: str  # in a report
    function: Any
    only_counts: bool = False
    is_a_shortcut: bool = False


# By the operator's name and overload. The modules in _operations/ fill both.
KERNELS: dict[str, Entry] = {}
COMPOSITES: dict[str, Entry] = {}


def kernel(name: str, *operators: str) -> Callable[[F], F]:
    """Makes the function the CPU kernel of these operators. Where one writes into an argument, that comes as out=."""

    def register(function: F) -> F:
        def in_place(x: Tensor, *args: Any, **kwargs: Any) -> Any:
            return function(x, *args, out=x, **kwargs)

        for operator in operators:
            KERNELS[operator] = Entry(name, in_place if operator.endswith("_") else function)
        return function

    return register


def declining_errors(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a kernel that leaves checking its shapes and settings to the library, which does that before it writes."""

    @wraps(function)
    def declining(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except ValueError as error:
            if getattr(error, "status", None) in (*REFUSALS, "DNNB_BACKEND_FAILED"):
                raise
            raise Declined("shapes or settings that do not fit") from error

    return declining


def _decline(*args: Any, **kwargs: Any) -> None:
    raise Declined("dnnb does not have it")


# A model may spend most of its time in this, so a report says that it stays PyTorch's.
KERNELS["mkldnn_rnn_layer"] = Entry("lstm", _decline, only_counts=True)


def count_as(name: str, *operators: str) -> None:
    """Has a report count these composite operators under this name, in place of the kernels that they come down to."""
    COMPOSITES.update(dict.fromkeys(operators, Entry(name, None, only_counts=True)))


def fuses(name: str, operator: str, *, is_a_shortcut: bool = False) -> Callable[[F], F]:
    """Puts the function in the place of a composite operator, above autograd, for calls on plain CPU tensors.

    PyTorch's steps run instead if it declines, or if it returns None because they come down to a single kernel anyway.
    A shortcut saves only overhead, so a report does not say when it is missed.
    """

    def register(function: F) -> F:
        COMPOSITES[operator] = Entry(name, function, is_a_shortcut=is_a_shortcut)
        return function

    return register


def hide_from_dynamo(function: F) -> F:
    """A compiled function's eager parts reach kernels too. torch.compiler.disable would slow each call."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def require_shapes(condition: object) -> None:
    if not condition:
        raise Declined("shapes that do not fit")


def require_floats(first: Tensor, *others: Tensor | None) -> None:
    """Of one type."""
    dtype = first.dtype
    if dtype not in FLOATS:
        raise Declined("not a real floating-point type")
    if first.ndim > MAX_RANK:
        raise Declined(f"more than {MAX_RANK} dimensions")
    for x in others:
        if x is not None and x.dtype is not dtype:
            raise Declined("mixed types")


def parameter_dtype(x: Tensor, *parameters: Tensor | None) -> torch.dtype:
    """That of a norm's parameters and statistics. Halves may have float32 ones."""
    first = next((each for each in parameters if each is not None), x)
    if x.dtype not in HALVES or first.dtype != torch.float32:
        first = x
    require_floats(first, *parameters)
    require_floats(x)
    return first.dtype


# The dispatch keys of a call on dense CPU tensors, with no mode, subclass or transform in it.
_PLAIN_KEYS = torch._C.DispatchKeySet(Key.CPU).add(Key.AutogradCPU).add(Key.ADInplaceOrView).raw_repr()


def require_plain(keys: torch._C.DispatchKeySet) -> None:
    """For fusing, which must not hide PyTorch's own steps from whatever is watching them."""
    if keys.raw_repr() & ~_PLAIN_KEYS:
        require(not keys.has(Key.FuncTorchDynamicLayerBackMode), "torch.func")
        require(not keys.has(Key.Python), "a dispatch mode or a tensor subclass")
        raise Declined("not a plain dense CPU tensor")
    if forward_ad._current_level >= 0:
        raise Declined("forward-mode differentiation")


def records(*tensors: Tensor | None) -> bool:
    """Whether autograd is to record a fused call."""
    if not needs_gradient(*tensors):
        return False
    # A checkpoint's second run must save what its first did, though dnnb may be on for only one of them.
    hooks = torch._C._autograd._top_saved_tensors_default_hooks(False)
    require(hooks is None, "a checkpoint, or other hooks on saved tensors")
    return True


def needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(x is not None and x.requires_grad for x in tensors)


def broadcasts_to(shape: Sequence[int], target: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)


def output(out: Tensor | None, shape: Sequence[int], like: Tensor) -> Tensor:
    """A contiguous result of like's type, or out."""
    if out is None:
        return empty(shape, like.dtype)
    require(out.dtype is like.dtype, "mixed types")
    if out.shape != shape:
        require(out.numel() == 0, "an out= that PyTorch resizes with a warning")
        out.resize_(shape)
    return out
