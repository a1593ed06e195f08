"""The options that operations share, and their listing in help().

Each operation has a TypedDict of the fields of its C struct. Only type checkers enforce it: at run time the extension
reads the keywords. tests/test_declarations.py holds the two together.
"""

import secrets
from collections.abc import Callable, Mapping, Sequence
from inspect import cleandoc
from typing import Literal, TypedDict, TypeVar, get_args, get_origin, get_type_hints

from . import _core

F = TypeVar("F", bound=Callable[..., object])
Route = Literal["auto", "onednn", "own"]
Math = Literal["default", "bf16", "fast", "int8"]
Sizes = int | Sequence[int]  # one for each dimension of space, or one for all
Scales = float | Sequence[float]  # likewise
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


class RandomOptions(CommonOptions, total=False):
    seed: int
    offset: int


def _names_a_sequence(options: Mapping[str, object]) -> bool:
    return "seed" in options or "offset" in options


def with_seed(options: Mapping[str, object]) -> Mapping[str, object]:
    """Fresh numbers, unless the caller has chosen them."""
    return options if _names_a_sequence(options) else {**options, "seed": secrets.randbits(64)}


def require_seed(options: Mapping[str, object], probability: object) -> None:
    """Backward must draw the mask that forward drew, so a fresh seed would be of no use."""
    if probability and not _names_a_sequence(options):
        raise TypeError("dropout needs seed=: give a new one, or a new offset=, to each call, and the same to backward")


def on_both_sides(padding: Sizes) -> dict[str, object]:
    return {"padding_before": padding, "padding_after": padding}


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ValueError(f"there is no {name} {value!r}; choose from {', '.join(map(repr, choices))}")


def check_settings(route: object, math: object) -> None:
    """For settings that are kept for later calls."""
    check_choice("route", route, _ROUTES)
    check_choice("math", math, _MATH_MODES)


def _type_name(hint: type) -> str:
    if get_args(hint) == get_args(Sizes):
        return "int | Sequence[int]"
    if get_args(hint) == get_args(Scales):
        return "float | Sequence[float]"
    return " | ".join(map(repr, get_args(hint))) if get_origin(hint) is Literal else hint.__name__


def lists_options(options: type, operation: Callable[..., None]) -> Callable[[F], F]:
    """Appends each option's type and C default to a function's docstring. The function itself is not wrapped."""
    hints = get_type_hints(options)
    lines = ["Options, besides threads, route and math:"]
    for name, (default, _) in _core.options[operation.__name__].items():
        if name in hints:
            shown = bool(default) if hints[name] is bool else default[0] if isinstance(default, tuple) else default
            lines.append(f"    {name}: {_type_name(hints[name])} = {shown!r}")

    def decorate(function: F) -> F:
        function.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), "", *lines])
        return function

    return decorate
