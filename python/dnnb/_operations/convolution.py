"""Convolution, with a fused bias and activation: dnnb/convolution.h."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from .. import _core
from .._arrays import A, Array, Shape, empty, empty_in_order, empty_like, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_blending, run_gradients
from .._options import CommonOptions, Sizes, lists_options, on_both_sides
from .activation import NEGATIVE_SLOPE, ActivationName, refuse_unsaved_z

if TYPE_CHECKING:
    from typing_extensions import Unpack

_convolution_forward = _core.operations["dnnb_convolution_forward"]
_convolution_backward = _core.operations["dnnb_convolution_backward"]
_convolution_output_shape = _core.shape_queries["dnnb_convolution_output_shape"]

Algorithm = Literal["auto", "direct", "winograd"]


class ConvolutionOptions(CommonOptions, total=False):
    stride: Sizes
    dilation: Sizes
    padding_before: Sizes
    padding_after: Sizes
    output_padding: Sizes
    groups: int
    transposed: bool
    activation: ActivationName
    algorithm: Algorithm
    beta: float
    beta_dx: float
    beta_dw: float
    beta_dbias: float
    alpha_dw: float
    alpha_dbias: float


@lists_options(ConvolutionOptions, _convolution_forward)
def convolution(
    x: A,
    w: Array,
    bias: Array | None = None,
    *,
    padding: Sizes = 0,
    negative_slope: float = NEGATIVE_SLOPE,
    out: A | None = None,
    z: Array | None = None,
    **options: Unpack[ConvolutionOptions],
) -> A:
    """x is [batch, in, space...], and w is [out, in / groups, taps...] or, if transposed, [in, out / groups, taps...].

    padding goes on each side that padding_before or padding_after does not set. z, if given, receives the
    pre-activation. A new result has x's order of dimensions. algorithm="winograd" is faster from 3 x 3 windows, but
    keeps neither zeros nor small integers exact, and lets rounding errors cross between neighbouring results.
    """
    settings = {**on_both_sides(padding), "negative_slope": negative_slope, **options}
    if out is None:
        refuse_blending(options)
        out = empty_in_order(x, _convolution_output_shape(x, w, **settings), result_type(x, w, bias))
    _convolution_forward(x, w, bias, out, z, **settings)
    return out


@lists_options(ConvolutionOptions, _convolution_backward)
def convolution_backward(
    x: Array | Shape,
    w: Array | Shape,
    dy: Array,
    *,
    padding: Sizes = 0,
    negative_slope: float = NEGATIVE_SLOPE,
    z: Array | None = None,
    out: Outputs = None,
    **options: Unpack[ConvolutionOptions],
) -> Gradients:
    """(dx, dw, dbias). With an activation, z is the pre-activation."""
    refuse_unsaved_z(options.get("activation"), z, "convolution")
    if out is None:
        refuse_blending(options)
        out = empty_like(x), empty_like(w), empty(w, shape_of(dy)[1:2], result_type(w))
    settings = {**on_both_sides(padding), "negative_slope": negative_slope, **options}
    return run_gradients(_convolution_backward, (x, w, z, dy), (x, w, None), out, settings)
