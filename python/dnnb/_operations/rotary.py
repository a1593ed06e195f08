"""Rotary position embedding: dnnb/rotary.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, empty, shape_of
from .._calls import run_gradient, run_same_shape
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_rotary_forward = _core.operations["dnnb_rotary_forward"]
_rotary_backward = _core.operations["dnnb_rotary_backward"]
_rotary_tables = _core.operations["dnnb_rotary_tables"]

Pairing = Literal["halves", "interleaved"]


class RotaryOptions(CommonOptions, total=False):
    pairing: Pairing
    beta: float
    beta_dx: float


class RotaryTablesOptions(CommonOptions, total=False):
    base: float
    scale: float
    first_position: int


@lists_options(RotaryOptions, _rotary_forward)
def rotary(x: A, cos: Array, sin: Array, *, out: A | None = None, **options: Unpack[RotaryOptions]) -> A:
    """Turns pairs along x's last dimension. cos and sin are [..., pairs], and broadcast over x's other dimensions."""
    return run_same_shape(_rotary_forward, x, (cos, sin), out, options)


@lists_options(RotaryOptions, _rotary_backward)
def rotary_backward(dy: A, cos: Array, sin: Array, *, out: A | None = None, **options: Unpack[RotaryOptions]) -> A:
    """dx."""
    return run_gradient(_rotary_backward, (dy, cos, sin), out, options)


@lists_options(RotaryTablesOptions, _rotary_tables)
def rotary_tables(
    positions: A, pairs: int, *, out: tuple[A, A] | None = None, **options: Unpack[RotaryTablesOptions]
) -> tuple[A, A]:
    """(cos, sin) for positions of int32 or int64, with a dimension of pairs appended. New ones are float32."""
    shape = (*shape_of(positions), pairs)
    cos, sin = out or (empty(positions, shape, "f32"), empty(positions, shape, "f32"))
    if shape_of(cos) != shape:
        raise ValueError(f"out holds tables of {list(shape_of(cos))}, but they must be {list(shape)}")
    _rotary_tables(positions, cos, sin, **options)
    return cos, sin
