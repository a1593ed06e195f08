"""Layer norm and RMS norm: dnnb/layer_norm.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array
from .._calls import Gradients, Outputs, run_gradients, run_same_shape
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_layer_norm_forward = _core.operations["dnnb_layer_norm_forward"]
_layer_norm_backward = _core.operations["dnnb_layer_norm_backward"]


class LayerNormOptions(CommonOptions, total=False):
    epsilon: float
    axis: int
    rms: bool
    beta: float
    beta_dx: float
    beta_dweight: float
    beta_dbias: float


@lists_options(LayerNormOptions, _layer_norm_forward)
def layer_norm(
    x: A,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[LayerNormOptions],
) -> A:
    """Normalises over the dimensions from `axis` to the last. With rms=True the mean counts as 0."""
    return run_same_shape(_layer_norm_forward, x, (weight, bias), out, options)


@lists_options(LayerNormOptions, _layer_norm_backward)
def layer_norm_backward(
    x: Array, weight: Array | None, dy: Array, *, out: Outputs = None, **options: Unpack[LayerNormOptions]
) -> Gradients:
    """(dx, dweight, dbias). Without a weight or out, the last two are None."""
    return run_gradients(_layer_norm_backward, (x, weight, dy), (x, weight, weight), out, options)
