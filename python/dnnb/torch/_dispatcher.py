"""Puts dnnb's kernels into PyTorch's dispatcher, over the originals, and takes them out again."""

import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch.library import Library, fallthrough_kernel, get_kernel

from .._core import aten
from . import _internals
from ._bypasses import BYPASSES
from ._kernels import KERNELS, Entry
from ._state import process

aten.connect(_internals)

# A removal's kernels take 32 KB in PyTorch 2.13. After this many with other threads alive, the kernels stay in.
_MAX_RETIRED = 256


class _Override(NamedTuple):
    namespace: str
    operator: str  # with its overload
    key: Any
    kernel: Callable[..., Any]
    is_composite: bool

    def in_dispatcher(self) -> Any:
        """The kernel that is there now."""
        return get_kernel(f"{self.namespace}::{self.operator}", self.key)


def _override(qualified: str, key: str, entry: Entry | None) -> _Override:
    """Without an entry, the kernel only tells a report that the call ran past dnnb."""
    namespace, operator = qualified.split("::")
    name = qualified.removeprefix("aten::").partition(".")[0]
    function, min_elements, is_composite = entry or Entry()
    kernel = aten.make_kernel(operator if entry else "", name, function, min_elements, is_composite)
    return _Override(namespace, operator, _internals.key_named(key), kernel, is_composite)


def _exists(qualified: str) -> bool:
    namespace, operator = qualified.split("::")
    name, _, overload = operator.partition(".")
    return hasattr(getattr(getattr(torch.ops, namespace), name, None), overload or "default")


class _Overrides:
    """Kernels that are in the dispatcher together or not at all. An update that is interrupted can be run again."""

    def __init__(self, overrides: list[_Override]) -> None:
        self.overrides = overrides
        # Emptied and filled again, never dropped: a Ctrl-C that came during a finalizer would be lost.
        self.libraries = {namespace: Library(namespace, "IMPL") for namespace in {each.namespace for each in overrides}}
        self.has_any = self.is_whole = False
        self.retired: list[list[object]] = []

    def install(self) -> None:
        if not self.has_any:  # the program may have registered kernels of its own since the last time
            for each in self.overrides:
                aten.set_original(each.kernel, partial(each.in_dispatcher().call_boxed, _internals.keys_of(each.key)))
        self.has_any = True
        for namespace, operator, key, kernel, is_composite in self.overrides:
            # Overriding a composite's own key leaves autograd, the compiler and the rest to treat it as before.
            own_key = "CompositeImplicitAutograd" if is_composite else key
            _internals.registrations(self.libraries[namespace]).impl(operator, own_key, kernel, is_composite)
        self.is_whole = True

    def remove(self) -> None:
        """A thread may be inside a kernel, waiting for the GIL, and the dispatcher holds no reference for it. So the
        kernels stay allocated until Python has no other thread."""
        if len(sys._current_frames()) == 1:
            self.retired.clear()
        if len(self.retired) >= _MAX_RETIRED:
            return
        self.is_whole = False
        self.retired.append([each.in_dispatcher() for each in self.overrides])
        for library in self.libraries.values():
            _internals.registrations(library).reset()
        self.has_any = False

    def update(self, is_wanted: bool) -> None:
        """The dispatcher has no lock. So while other threads use these operators, the kernels stay, and hand each call
        to the original."""
        if is_wanted and not self.is_whole:
            self.install()
        elif not is_wanted and self.has_any and not aten.serves_other_threads():
            self.remove()


def _spend_the_warning() -> None:
    """PyTorch warns of the first kernel that a process overrides, and of no other. Let that be one of dnnb's own."""
    library = Library("dnnb", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for _ in range(2):
            _internals.registrations(library).impl("matmul", "PrivateUse3", fallthrough_kernel, False)
    _internals.registrations(library).reset()


_spend_the_warning()


@cache
def _overrides() -> tuple[_Overrides, _Overrides]:
    """Those that compute, and those that only count."""
    computing = [_override(f"aten::{operator}", "CPU", entry) for operator, entry in KERNELS.items()]
    counting = [_override(name, key, None) for key, names in BYPASSES.items() for name in names if _exists(name)]
    return _Overrides(computing), _Overrides(counting)


def update_dispatcher() -> None:
    computing, counting = _overrides()
    computing.update(bool(process.enabled or process.blocks))
    counting.update(bool(process.blocks))
