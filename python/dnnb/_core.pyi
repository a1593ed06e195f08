"""The library's calls as they are in C: inputs, then outputs, with None for an absent one, and options by keyword."""

from collections.abc import Callable
from typing import Any

class Error(ValueError):
    status: str

version: str

# By the name of the C function.
operations: dict[str, Callable[..., None]]
shape_queries: dict[str, Callable[..., tuple[int, ...]]]
# The operations again, for ATen's kernels once aten is connected. They take their settings from the block or PyTorch,
# unless they are given a math.
kernels: dict[str, Callable[..., None]]
# For each of those, the fields of its options: (the default, an enum's choices or None). The default of a field with a
# size for each dimension of space is in a tuple.
options: dict[str, dict[str, tuple[float | str | tuple[int], list[str] | None]]]

class aten:
    """The native kernels for ATen's mm and bmm. extension/aten.h has the outline."""

    @staticmethod
    def connect(current_backward_pass: Callable[[], int], f32_precision: Callable[[], str], /) -> list[str]:
        """Finds PyTorch's C interface, and returns the operators that have a native kernel."""

    class Guard:
        """A context manager that a signal handler cannot leave open. A subclass has the methods open and close."""

        def __enter__(self) -> Any: ...
        def __exit__(self, *exception: object) -> None: ...

    @staticmethod
    def run_to_end(function: Callable[[], object], /) -> None:
        """Calls the function again if a signal handler interrupts it, and then raises the handler's exception."""

    @staticmethod
    def install() -> None: ...
    @staticmethod
    def remove() -> None: ...
    @staticmethod
    def set_enabled(enabled: bool, route: str | None, math: str | None, /) -> None: ...
    @staticmethod
    def set_thread(tallies: object, route: str | None, math: str | None, /) -> None:
        """tallies is None outside a block."""

    @staticmethod
    def math_for(tensor: object, /) -> str:
        """The math mode that a kernel would take for it."""

    @staticmethod
    def behind_native(kernel: Callable[..., Any], /) -> Callable[..., Any]:
        """Wraps a kernel for a native one to call, which then raises the kernel's errors as RuntimeErrors."""

def describe(array: object, /) -> tuple[str, tuple[int, ...]]: ...
def isa() -> str: ...
def last_kernel() -> str: ...
def time_in_c(work: Callable[[], object], repeats: int, /) -> float: ...
def trim() -> None: ...
