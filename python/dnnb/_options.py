"""The options that operations share, and their listing in help().

Each operation has a TypedDict of the fields of its C struct. Only type checkers enforce it: at run time the extension
reads the keywords. tests/test_declarations.py holds the two together.
"""

from collections.abc import Callable
from inspect import cleandoc
from typing import Literal, TypedDict, TypeVar, get_args, get_origin, get_type_hints

from . import _core

F = TypeVar("F", bound=Callable[..., object])
Route = Literal["auto", "onednn", "own"]
Math = Literal["default", "bf16"]
_ROUTES, _MATH_MODES = get_args(Route), get_args(Math)


class CommonOptions(TypedDict, total=False):
    threads: int
    route: Route | None
    math: Math | None


class BlendOptions(CommonOptions, total=False):
    alpha: float
    beta: float


class ProductOptions(BlendOptions, total=False):
    beta_da: float
    beta_db: float


def check_settings(route: object, math: object) -> None:
    """For settings that are kept for later calls."""
    for name, value, choices in ("route", route, _ROUTES), ("math", math, _MATH_MODES):
        if value is not None and not (isinstance(value, str) and value in choices):
            raise ValueError(f"there is no {name} {value!r}; choose from {', '.join(map(repr, choices))}")


def _type_name(hint: type) -> str:
    return " | ".join(map(repr, get_args(hint))) if get_origin(hint) is Literal else hint.__name__


def lists_options(options: type, operation: Callable[..., None]) -> Callable[[F], F]:
    """Appends each option's type and C default to a function's docstring. The function itself is not wrapped."""
    hints = get_type_hints(options)
    lines = ["Options, besides threads, route and math:"]
    for name, (default, _) in _core.options[operation.__name__].items():
        if name in hints:
            shown = bool(default) if hints[name] is bool else default
            lines.append(f"    {name}: {_type_name(hints[name])} = {shown!r}")

    def decorate(function: F) -> F:
        function.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), "", *lines])
        return function

    return decorate
