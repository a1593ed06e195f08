"""The library's calls as they are in C: inputs, then outputs, with None for an absent one, and options by keyword."""

from collections.abc import Callable

class Error(ValueError):
    status: str

version: str

# By the name of the C function.
operations: dict[str, Callable[..., None]]
shape_queries: dict[str, Callable[..., tuple[int, ...]]]
# For each of those, the fields of its options: (the default, an enum's choices or None).
options: dict[str, dict[str, tuple[float | str, list[str] | None]]]

def describe(array: object, /) -> tuple[str, tuple[int, ...]]: ...
def isa() -> str: ...
def last_kernel() -> str: ...
def trim() -> None: ...
