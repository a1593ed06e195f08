"""Scaled dot-product attention: dnnb/attention.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, empty, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_unsaved, run, run_gradients
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_attention_forward = _core.operations["dnnb_attention_forward"]
_attention_backward = _core.operations["dnnb_attention_backward"]


class AttentionOptions(CommonOptions, total=False):
    scale: float
    causal: bool
    causal_offset: int
    beta_dq: float
    beta_dk: float
    beta_dv: float


@lists_options(AttentionOptions, _attention_forward)
def attention(
    q: A,
    k: Array,
    v: Array,
    mask: Array | None = None,
    *,
    out: A | None = None,
    lse: Array | None = None,
    **options: Unpack[AttentionOptions],
) -> A:
    """softmax(scale * q @ k.mT + mask) @ v. lse, if given, receives each query's log-sum-exp, for the backward pass."""
    if out is None:
        out = empty(q, shape_of(q)[:-1] + shape_of(v)[-1:], result_type(q, k, v))
    run(_attention_forward, (q, k, v, mask), (out, lse), options)
    return out


@lists_options(AttentionOptions, _attention_backward)
def attention_backward(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    result: Array,
    lse: Array,
    dresult: Array,
    *,
    out: Outputs = None,
    **options: Unpack[AttentionOptions],
) -> Gradients:
    """(dq, dk, dv), from the forward pass's result and lse."""
    refuse_unsaved("lse", lse, "attention")
    return run_gradients(_attention_backward, (q, k, v, mask, result, lse, dresult), (q, k, v), out, options)
