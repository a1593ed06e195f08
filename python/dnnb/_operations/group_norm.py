"""Group norm and instance norm: dnnb/group_norm.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, empty_like
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_group_norm_forward = _core.operations["dnnb_group_norm_forward"]
_group_norm_backward = _core.operations["dnnb_group_norm_backward"]


class GroupNormOptions(CommonOptions, total=False):
    groups: int
    epsilon: float
    beta: float
    beta_dx: float
    beta_dweight: float
    beta_dbias: float


@lists_options(GroupNormOptions, _group_norm_forward)
def group_norm(
    x: A,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    out: A | None = None,
    mean: Array | None = None,
    rstd: Array | None = None,
    **options: Unpack[GroupNormOptions],
) -> A:
    """Normalises each group of each sample's channels. With a group for each channel it is instance norm.

    mean and rstd, if given, are [batch, groups] and receive the statistics, for the backward pass.
    """
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    _group_norm_forward(x, weight, bias, out, mean, rstd, **options)
    return out


@lists_options(GroupNormOptions, _group_norm_backward)
def group_norm_backward(
    x: Array,
    weight: Array | None,
    dy: Array,
    *,
    mean: Array | None = None,
    rstd: Array | None = None,
    out: Outputs = None,
    **options: Unpack[GroupNormOptions],
) -> Gradients:
    """(dx, dweight, dbias). Without a weight or out, the last two are None. A missing statistic is computed again."""
    return run_gradients(_group_norm_backward, (x, weight, mean, rstd, dy), (x, weight, weight), out, options)
