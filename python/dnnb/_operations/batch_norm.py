"""Batch norm, with a fused residual and ReLU: dnnb/batch_norm.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, empty_like
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, lists_options
from .activation import NEGATIVE_SLOPE

if TYPE_CHECKING:
    from typing_extensions import Unpack

_batch_norm_forward = _core.operations["dnnb_batch_norm_forward"]
_batch_norm_backward = _core.operations["dnnb_batch_norm_backward"]
_batch_norm_inference_forward = _core.operations["dnnb_batch_norm_inference_forward"]
_batch_norm_inference_backward = _core.operations["dnnb_batch_norm_inference_backward"]

Rectifier = Literal["none", "relu", "relu6", "leaky_relu"]


class BatchNormOptions(CommonOptions, total=False):
    epsilon: float
    momentum: float
    activation: Rectifier
    biased: bool
    beta: float
    beta_dx: float
    beta_dresidual: float
    beta_dweight: float
    beta_dbias: float


@lists_options(BatchNormOptions, _batch_norm_forward)
def batch_norm(
    x: A,
    weight: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    *,
    training: bool = True,
    running_mean: Array | None = None,
    running_variance: Array | None = None,
    mean: Array | None = None,
    rstd: Array | None = None,
    negative_slope: float = NEGATIVE_SLOPE,
    out: A | None = None,
    **options: Unpack[BatchNormOptions],
) -> A:
    """Normalises each channel of x, which is [batch, channels, ...], adds residual, and applies the activation.

    In training it uses the batch's statistics, updates the running ones, and saves mean and rstd, each if given.
    Otherwise it uses the running ones.
    """
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    inputs, running = (x, weight, bias, residual), (running_mean, running_variance)
    if training:
        _batch_norm_forward(*inputs, out, *running, mean, rstd, negative_slope=negative_slope, **options)
    elif mean is None and rstd is None:
        _batch_norm_inference_forward(*inputs, *running, out, negative_slope=negative_slope, **options)
    else:
        raise ValueError("mean and rstd are the batch's, so they need training=True")
    return out


@lists_options(BatchNormOptions, _batch_norm_backward)
def batch_norm_backward(
    x: Array,
    weight: Array | None,
    dy: Array,
    *,
    training: bool = True,
    running_mean: Array | None = None,
    running_variance: Array | None = None,
    mean: Array | None = None,
    rstd: Array | None = None,
    y: Array | None = None,
    negative_slope: float = NEGATIVE_SLOPE,
    out: Outputs = None,
    **options: Unpack[BatchNormOptions],
) -> Gradients:
    """(dx, dweight, dbias, dresidual). With an activation, y is forward's result.

    Without out, dweight and dbias are None unless there is a weight, and dresidual is None: it is dy itself, or with an
    activation, what out asks for. In training, a mean or an rstd that is left out is computed again.
    """
    models, settings = (x, weight, weight, None), {"negative_slope": negative_slope, **options}
    if training:
        return run_gradients(_batch_norm_backward, (x, weight, mean, rstd, y, dy), models, out, settings)
    inputs = x, weight, running_mean, running_variance, y, dy
    return run_gradients(_batch_norm_inference_backward, inputs, models, out, settings)
