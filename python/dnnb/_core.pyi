"""The library's calls as they are in C: inputs, then outputs, with None for an absent one, and options by keyword."""

from collections.abc import Callable, Sequence
from typing import Any

from typing_extensions import Self

class Error(ValueError):
    status: str

version: str

# By the name of the C function. An operation refuses PyTorch's tensors if it would lose their derivatives or signs,
# takes PyTorch's number of threads if it is given any, and tells autograd of those that it writes.
operations: dict[str, Callable[..., None]]
shape_queries: dict[str, Callable[..., tuple[int, ...]]]
# The operations again, for ATen's kernels once aten is connected. They take their settings from the block or PyTorch,
# unless they are given a math.
kernels: dict[str, Callable[..., None]]
# For each of those, the fields of its options: (the default, an enum's choices or None). The default of a field with a
# number for each dimension of space is in a tuple.
options: dict[str, dict[str, tuple[float | str | tuple[float], list[str] | None]]]

class Weights:
    """The functions of dnnb/weights.h. An operation takes an instance as an input."""

    @classmethod
    def _create(cls, w: object, bits: int, group: int, asymmetric: bool, threads: int, /) -> Self: ...
    @classmethod
    def _create_from_codes(
        cls,
        codes: object,
        scales: object,
        zero_points: object,
        bits: int,
        group: int,
        columns: int,
        nibbles: str,
        threads: int,
        /,
    ) -> Self: ...
    def _get_codes(self, codes: object, scales: object, zero_points: object, /) -> None: ...
    def _get_info(self) -> tuple[tuple[int, int], int, int, int, int, str, str | None]:
        """The shape, bits, group, groups, bytes, type and zero points' type."""

class aten:
    """dnnb's kernels for PyTorch's dispatcher. extension/aten/aten.h has the outline."""

    operators: list[str]  # that have a kernel in C, each with its overload

    class Declined(Exception):
        """The call is PyTorch's to run, for the reason given."""

    @staticmethod
    def connect(internals: object, /) -> None:
        """Finds what the kernels need of PyTorch."""

    @staticmethod
    def make_kernel(
        operator: str,
        name: str,
        in_python: Callable[..., Any] | None,
        min_elements: int,
        is_composite: bool,
        /,
    ) -> Callable[..., Any]:
        """name is for reports. If the operator is not one of those above, every call goes to the original."""

    @staticmethod
    def set_original(kernel: Callable[..., Any], original: Callable[..., Any], /) -> None:
        """Gives a kernel the one that it replaces, which it must have before it is called."""

    class Guard:
        """A context manager that a signal handler cannot leave open. A subclass has check, open and close."""

        def __enter__(self) -> Any: ...
        def __exit__(self, *exception: object) -> None: ...

    @staticmethod
    def run_to_end(function: Callable[[], object], /) -> None:
        """Calls the function again if a signal handler interrupts it, and then raises the handler's exception."""

    @staticmethod
    def set_enabled(enabled: bool, route: str | None, math: str | None, algorithm: str | None, /) -> None: ...
    @staticmethod
    def set_block(counters: object, route: str | None, math: str | None, algorithm: str | None, /) -> None:
        """For this thread. counters are a report's dnnb, backward, pytorch and unfused, or None outside a block."""

    @staticmethod
    def count(name: str, /) -> None:
        """Counts a call that ran on dnnb, if this thread is in a block."""

    @staticmethod
    def serves_other_threads() -> bool:
        """Whether another thread, which is still alive, has come through a kernel."""

class generator:
    """Draws from PyTorch's CPU generators, which are given by address. extension/generator.h has the outline."""

    @staticmethod
    def learn_layout(address: int, seed: int, /) -> bool:
        """From a generator that has just been given this seed. False if it is not laid out as expected."""

    @staticmethod
    def bernoulli(address: int, probability: float, out: object, /) -> bool:
        """Fills a contiguous tensor of bytes or floats. False, with nothing drawn, for a generator of another kind."""

def describe(array: object, /) -> tuple[str, tuple[int, ...]]: ...
def isa() -> str: ...
def onednn_version() -> tuple[int, int, int]: ...
def last_kernel() -> str: ...
def refuse_tangents(arrays: Sequence[object], /) -> None: ...
def relabel_as_bf16(capsule: object, /) -> object: ...
def time_in_c(work: Callable[[], object], repeats: int, /) -> float: ...
def trim() -> None: ...
