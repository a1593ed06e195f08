"""Sends the calls of an unmodified model to dnnb, and counts where each ran."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, get_args

import torch
from torch.autograd import forward_ad
from torch.nn import functional
from torch.overrides import TorchFunctionMode, redispatch_function

from .._core import Error
from .._options import Math, Route
from ._autograd import block_math, block_route
from ._translate import TRANSLATIONS, Declined

# PyTorch leaves a mode for the length of a call, so the products inside these would go unseen.
_COMPOSITES = {functional.multi_head_attention_forward}


@dataclass
class Report:
    """Counts of forward calls: on dnnb by operation, and on PyTorch by operation and reason.

    A gradient is computed where its forward call ran, except under a reentrant checkpoint, where it is PyTorch's.
    Operations that dnnb does not have are not counted.
    """

    dnnb: Counter[str] = field(default_factory=Counter)
    pytorch: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __str__(self) -> str:
        lines = [f"{count:8}  dnnb     {name}" for name, count in sorted(self.dnnb.items())]
        lines += [f"{count:8}  PyTorch  {name}: {why}" for (name, why), count in sorted(self.pytorch.items())]
        return "\n".join(lines)


def _check_context() -> None:
    """Declines under whatever must see PyTorch's own operators."""
    if torch._C._is_tracing() or torch._C._len_torch_dispatch_stack():
        raise Declined("tracing or a dispatch mode")
    if torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0:
        raise Declined("torch.func or forward-mode differentiation")
    # A checkpoint runs its forward pass again during backward, outside any mode, and must save the same tensors.
    hooks = torch._C._autograd._top_saved_tensors_default_hooks(False)
    if hooks and getattr(hooks[0], "__module__", None) == "torch.utils.checkpoint":
        raise Declined("a checkpoint with use_reentrant=False")


def _check_tensors(arguments: Iterable[object]) -> None:
    for x in arguments:
        if isinstance(x, list | tuple):
            _check_tensors(x)
        elif isinstance(x, torch.Tensor):
            if type(x) not in (torch.Tensor, torch.nn.Parameter):
                raise Declined("a tensor subclass")
            if not x.is_cpu:
                raise Declined("not on the CPU")
            if x.layout != torch.strided or x.is_nested:
                raise Declined("not a strided tensor")


def _on_dnnb(translation: Callable[..., torch.Tensor], args: Sequence[Any], kwargs: dict[str, Any]) -> torch.Tensor:
    if kwargs.pop("out", None) is not None:
        raise Declined("out=")
    _check_context()
    _check_tensors((*args, *kwargs.values()))
    try:
        return translation(*args, **kwargs)
    except Error as error:  # its message has shapes in it, and would make a report grow without bound
        raise Declined(error.status) from error
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise Declined("arguments that dnnb does not take") from error


class _Mode(TorchFunctionMode):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_compiling():
            return func(*args, **kwargs)
        if func in TRANSLATIONS:
            name, translation = TRANSLATIONS[func]
            try:
                result = _on_dnnb(translation, args, dict(kwargs))
            except Declined as reason:
                self.report.pytorch[name, str(reason)] += 1
            else:
                self.report.dnnb[name] += 1
                return result
        elif func in _COMPOSITES and all(kind is torch.Tensor for kind in types):
            with self:
                return redispatch_function(func, types, args, kwargs)
        return func(*args, **kwargs)


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    """Inside the block, a value that dnnb refuses would only send every call to PyTorch."""
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ValueError(f"there is no {name} {value!r}; choose from {', '.join(map(repr, choices))}")


@contextmanager
def backend(*, route: Route | None = None, math: Math | None = None) -> Iterator[Report]:
    """Runs on dnnb what this thread asks of PyTorch inside the block, wherever dnnb gives the same answer.

    route chooses between oneDNN and dnnb's own kernels, and math="bf16" lets products round their float32 factors to
    bfloat16. Both hold for those calls and their gradients. None keeps what an enclosing block has set.
    """
    _check_choice("route", route, get_args(Route))
    _check_choice("math", math, get_args(Math))
    report = Report()
    outer_route = block_route.set(route or block_route.get())
    outer_math = block_math.set(math or block_math.get())
    try:
        with _Mode(report):
            yield report
    finally:
        block_math.reset(outer_math)
        block_route.reset(outer_route)
