"""Uniform and normal fills: dnnb/random.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A
from .._options import RandomOptions, lists_options, with_seed

if TYPE_CHECKING:
    from typing_extensions import Unpack

_uniform = _core.operations["dnnb_uniform"]
_normal = _core.operations["dnnb_normal"]


class UniformOptions(RandomOptions, total=False):
    low: float
    high: float


class NormalOptions(RandomOptions, total=False):
    mean: float
    deviation: float


@lists_options(UniformOptions, _uniform)
def uniform(out: A, **options: Unpack[UniformOptions]) -> A:
    """Fills out with values from low up to high. They are fresh, unless a seed or an offset chooses them."""
    _uniform(out, **with_seed(options))
    return out


@lists_options(NormalOptions, _normal)
def normal(out: A, **options: Unpack[NormalOptions]) -> A:
    """Fills out with normal values. They are fresh, unless a seed or an offset chooses them."""
    _normal(out, **with_seed(options))
    return out
