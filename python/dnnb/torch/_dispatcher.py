"""Puts the kernels of _kernels.py into PyTorch's dispatcher, over the originals, and takes them out again."""

import warnings
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.library import Library, fallthrough_kernel, get_kernel

from .._core import Error, aten
from ._kernels import COMPOSITES, KERNELS, REFUSALS, Declined, Entry, hide_from_dynamo, require_plain
from ._state import FALLBACKS, UNFUSED, Block, current_backward_pass, f32_precision, process, thread

Kernel = Callable[..., Any]
Tally = dict[Any, int]

_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_NATIVE = aten.connect(current_backward_pass, f32_precision)

# A thread is known only once it has the GIL, so its first call may be waiting inside a kernel that is being removed,
# and the dispatcher holds no reference for it. The kernels of this many removals stay allocated: that many take far
# longer than the 5 ms after which Python hands the GIL over.
_REMOVALS_KEPT = 128


@cache
def _original(operator: str) -> Kernel:
    return partial(get_kernel(f"aten::{operator}", "CPU").call_boxed, _CPU)


def _key_of_original(operator: str) -> str:
    """Overriding the very same key leaves autograd, the compiler and the rest to treat the operator as before."""
    if operator in KERNELS:  # the original of a convolution serves other devices too, and must go on doing so
        return "CPU"
    keys = "CPU", "CompositeExplicitAutograd", "CompositeImplicitAutograd"
    return next(key for key in keys if torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{operator}", key))


def _reason_for(error: Declined | Error) -> str:
    """Why a call is PyTorch's to run. Any other error of the library's is a kernel's bug."""
    if isinstance(error, Declined):
        return str(error)
    if error.status not in REFUSALS:
        raise error
    return REFUSALS[error.status]


def _kernel(operator: str, entry: Entry) -> Kernel:
    name, function, original = entry.name, entry.function, _original(operator)

    @hide_from_dynamo
    def kernel(*args: Any, **kwargs: Any) -> Any:
        block = thread.block
        if not block and not process.enabled:
            return original(*args, **kwargs)
        try:
            with torch._C.DisableTorchFunction():
                result = function(*args, **kwargs)
        except (Declined, Error) as error:
            reason = _reason_for(error)
        else:
            if block:
                block.count(name)
            return result
        result = original(*args, **kwargs)
        if block:
            block.add(FALLBACKS, (name, reason))
        return result

    return kernel


def _explain(block: Block, name: str, unfused: str | None, on_dnnb: Tally, on_pytorch: Tally, result: Tensor) -> None:
    """Gives the reasons for a composite operator's steps."""
    if unfused and on_dnnb and name not in on_dnnb:
        block.add(UNFUSED, (name, unfused))
    for reason in {reason for _, reason in on_pytorch}:
        block.add(FALLBACKS, (name, reason))
    if not on_dnnb and not on_pytorch and type(result) is Tensor:  # a tracer's tensors compute nothing
        block.add(FALLBACKS, (name, (unfused or "none of its steps is dnnb's") if result.is_cpu else "not on the CPU"))


def _counted(operator: str, name: str) -> Kernel:
    original = _original(operator)

    @hide_from_dynamo
    def counted(*args: Any, unfused: str | None = None, **kwargs: Any) -> Any:
        block = thread.block
        if not block:
            return original(*args, **kwargs)
        on_dnnb: Tally = {}
        on_pytorch: Tally = {}
        tallies, outer = block.tallies, block.tallies.copy()
        try:
            tallies[:] = on_dnnb, on_dnnb, on_pytorch, {}
            result = original(*args, **kwargs)
        finally:
            tallies[:] = outer
        if on_dnnb:
            block.count(name)
        if unfused or on_pytorch or not on_dnnb:
            _explain(block, name, unfused, on_dnnb, on_pytorch, result)
        return result

    return counted


def _fused(operator: str, entry: Entry) -> Kernel:
    name, fuse, step_by_step = entry.name, entry.function, _counted(operator, entry.name)

    @hide_from_dynamo
    def fused(keys: torch._C.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        block, result, unfused = thread.block, None, None
        if block or process.enabled:
            try:
                require_plain(keys)
                with torch._C.DisableTorchFunction():
                    result = fuse(*args, **kwargs)
            except (Declined, Error) as error:
                reason = _reason_for(error)
                unfused = None if entry.is_a_shortcut else reason
        if result is None:
            return step_by_step(*args, unfused=unfused, **kwargs)
        if block:
            block.count(name)
        return result

    return fused


def _define_behind_native() -> Library:
    library = Library("aten_in_python", "DEF")
    for operator in _NATIVE:
        name, _, overload = operator.partition(".")
        library.define(str(torch._C._get_schema(f"aten::{name}", overload)).removeprefix("aten::"))
    # PyTorch warns of the first kernel that a process overrides, and of no other. Let that be a placeholder.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for _ in range(2):
            library.impl(_NATIVE[0], fallthrough_kernel, "CPU", allow_override=True)
    return library


_behind_native_library = _define_behind_native()


class _Overrides:
    """Kernels that are in the dispatcher together or not at all. An update that is interrupted can be run again."""

    def __init__(self, kernels: dict[str, Kernel], native: list[str]) -> None:
        self.kernels = [(operator, kernel, _key_of_original(operator)) for operator, kernel in kernels.items()]
        self.operators, self.has_native = [*kernels, *native], bool(native)
        # Emptied and filled again, never dropped: a Ctrl-C that came during its finalizer would be lost.
        self.library: Any = Library("aten", "IMPL")
        self.has_any = self.is_whole = False
        self.removed: deque[list[object]] = deque(maxlen=_REMOVALS_KEPT)

    def install(self) -> None:
        self.has_any = True
        for operator, kernel, key in self.kernels:
            fuses = operator in COMPOSITES and not COMPOSITES[operator].only_counts
            self.library.m.impl(operator, key, kernel, fuses)
        if self.has_native:
            aten.install()
        self.is_whole = True

    def remove(self) -> None:
        self.is_whole = False
        self.removed.append([get_kernel(f"aten::{operator}", "CPU") for operator in self.operators])
        if self.has_native:
            aten.remove()
        self.library.m.reset()
        self.has_any = False

    def update(self, is_wanted: bool) -> None:
        """The dispatcher has no lock, and a thread that looks up a kernel while it is removed may crash. So while other
        threads use these operators, the kernels stay, and hand each call to the original."""
        if is_wanted and not self.is_whole:
            self.install()
        elif not is_wanted and self.has_any and thread.is_alone():
            self.remove()


@cache
def _overrides() -> tuple[_Overrides, _Overrides]:
    """Those that compute, and those that only count."""
    computing: dict[str, Kernel] = {}
    counting: dict[str, Kernel] = {}
    for operator, entry in KERNELS.items():
        kernel = _kernel(operator, entry)
        if operator in _NATIVE:
            _behind_native_library.impl(operator, aten.behind_native(kernel), "CPU", allow_override=True)
        else:
            (counting if entry.only_counts else computing)[operator] = kernel
    for operator, entry in COMPOSITES.items():
        if entry.only_counts:
            counting[operator] = _counted(operator, entry.name)
        else:
            computing[operator] = _fused(operator, entry)
    return _Overrides(computing, _NATIVE), _Overrides(counting, [])


def update_dispatcher() -> None:
    computing, counting = _overrides()
    computing.update(bool(process.enabled or process.blocks))
    counting.update(bool(process.blocks))
