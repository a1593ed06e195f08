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
_layer_norm_forward_with_stats = _core.operations["dnnb_layer_norm_forward_with_stats"]
_layer_norm_backward_with_stats = _core.operations["dnnb_layer_norm_backward_with_stats"]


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
    mean: Array | None = None,
    rstd: Array | None = None,
    **options: Unpack[LayerNormOptions],
) -> A:
    """Normalises over the dimensions from `axis` to the last. With rms=True the mean counts as 0.

    mean and rstd, if given, receive each row's mean and 1 / sqrt(variance + epsilon), for the backward pass. Each has
    the dimensions of x before `axis`, and may keep the others with a size of 1.
    """
    if mean is None and rstd is None:
        return run_same_shape(_layer_norm_forward, x, (weight, bias), out, options)
    return run_same_shape(_layer_norm_forward_with_stats, x, (weight, bias), out, options, also_out=(mean, rstd))


@lists_options(LayerNormOptions, _layer_norm_backward)
def layer_norm_backward(
    x: Array,
    weight: Array | None,
    dy: Array,
    *,
    mean: Array | None = None,
    rstd: Array | None = None,
    out: Outputs = None,
    **options: Unpack[LayerNormOptions],
) -> Gradients:
    """(dx, dweight, dbias). Without a weight or out, the last two are None.

    mean and rstd are the forward pass's, and one that is left out is computed again. rstd is used as it is, so keep it
    in float32 or better, and in float64 for float64 gradients.
    """
    models = x, weight, weight
    if mean is None and rstd is None:
        return run_gradients(_layer_norm_backward, (x, weight, dy), models, out, options)
    return run_gradients(_layer_norm_backward_with_stats, (x, weight, mean, rstd, dy), models, out, options)
