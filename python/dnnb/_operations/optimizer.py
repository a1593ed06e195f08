"""Steps of AdamW, SGD, RMSprop and Adagrad over lists of arrays: dnnb/optimizer.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._arrays import Array
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_adamw_step = _core.operations["dnnb_adamw_step"]
_sgd_step = _core.operations["dnnb_sgd_step"]
_rmsprop_step = _core.operations["dnnb_rmsprop_step"]
_adagrad_step = _core.operations["dnnb_adagrad_step"]
_global_norm = _core.operations["dnnb_global_norm"]


class StepOptions(CommonOptions, total=False):
    learning_rate: float
    weight_decay: float
    gradient_scale: float
    max_norm: float
    gradient_norm: float
    seed: int


class AdamWOptions(StepOptions, total=False):
    beta1: float
    beta2: float
    epsilon: float
    coupled_decay: bool


class SGDOptions(StepOptions, total=False):
    momentum: float
    dampening: float
    nesterov: bool
    step: int


class RMSpropOptions(StepOptions, total=False):
    smoothing: float
    epsilon: float
    momentum: float
    step: int


class AdagradOptions(StepOptions, total=False):
    rate_decay: float
    epsilon: float


@lists_options(AdamWOptions, _adamw_step)
def adamw_step(
    values: Sequence[Array],
    gradients: Sequence[Array],
    means: Sequence[Array],
    squares: Sequence[Array],
    *,
    step: int,
    max_squares: Sequence[Array] | None = None,
    copies: Sequence[Array | None] | None = None,
    **options: Unpack[AdamWOptions],
) -> None:
    """Updates the values and their state, which starts as zeros of float32 or float64. step counts from 1.

    max_squares makes it AMSGrad, and coupled_decay makes it Adam. copies receive the new values in their own types.
    Values of float16 and bfloat16 are rounded stochastically, by bits that follow from seed, step and the arrays'
    contents.
    """
    _adamw_step(gradients, values, means, squares, max_squares, copies, step=step, **options)


@lists_options(SGDOptions, _sgd_step)
def sgd_step(
    values: Sequence[Array],
    gradients: Sequence[Array],
    velocities: Sequence[Array] | None = None,
    *,
    copies: Sequence[Array | None] | None = None,
    **options: Unpack[SGDOptions],
) -> None:
    """Updates the values and, for momentum, the velocities, which start as zeros of float32 or float64.

    Values of float16 and bfloat16 are rounded as in adamw_step. Give step, or a new seed, to have new bits even when
    a value and its gradient are exactly as they were.
    """
    _sgd_step(gradients, values, velocities, copies, **options)


@lists_options(RMSpropOptions, _rmsprop_step)
def rmsprop_step(
    values: Sequence[Array],
    gradients: Sequence[Array],
    squares: Sequence[Array],
    *,
    means: Sequence[Array] | None = None,
    velocities: Sequence[Array] | None = None,
    copies: Sequence[Array | None] | None = None,
    **options: Unpack[RMSpropOptions],
) -> None:
    """Updates the values and their state, which starts as zeros of float32 or float64. smoothing is PyTorch's alpha.

    means makes it centred RMSprop, and momentum needs velocities. Values are rounded as in sgd_step.
    """
    _rmsprop_step(gradients, values, squares, means, velocities, copies, **options)


@lists_options(AdagradOptions, _adagrad_step)
def adagrad_step(
    values: Sequence[Array],
    gradients: Sequence[Array],
    squares: Sequence[Array],
    *,
    step: int,
    copies: Sequence[Array | None] | None = None,
    **options: Unpack[AdagradOptions],
) -> None:
    """Updates the values and the sums of their gradients' squares, which start as zeros of float32 or float64.

    step counts from 1. Values are rounded as in adamw_step.
    """
    _adagrad_step(gradients, values, squares, copies, step=step, **options)


@lists_options(CommonOptions, _global_norm)
def global_norm(arrays: Sequence[Array], **options: Unpack[CommonOptions]) -> float:
    """The root of the sum of all their squares."""
    norm = np.empty(())
    _global_norm(arrays, norm, **options)
    return float(norm)
