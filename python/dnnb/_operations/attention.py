"""Scaled dot-product attention: dnnb/attention.h."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _core
from .._arrays import A, Array, empty, result_type, shape_of
from .._calls import Gradients, Outputs, refuse_unsaved, run_gradients
from .._options import RandomOptions, lists_options, require_seed

if TYPE_CHECKING:
    from typing_extensions import Unpack

_attention_forward = _core.operations["dnnb_attention_forward_ex"]
_attention_backward = _core.operations["dnnb_attention_backward_ex"]


class AttentionOptions(RandomOptions, total=False):
    scale: float
    causal: bool
    causal_offset: int
    window: int
    dropout: float
    soft_cap: float
    beta_dq: float
    beta_dk: float
    beta_dv: float
    beta_dmask: float
    beta_dsinks: float


@lists_options(AttentionOptions, _attention_forward)
def attention(
    q: A,
    k: Array,
    v: Array,
    mask: Array | None = None,
    *,
    query_lengths: Array | None = None,
    key_lengths: Array | None = None,
    dropout_mask: Array | None = None,
    causal_offsets: Array | None = None,
    sinks: Array | None = None,
    out: A | None = None,
    lse: Array | None = None,
    **options: Unpack[AttentionOptions],
) -> A:
    """dropout(softmax(scale * q @ k.mT + mask)) @ v. A boolean mask keeps the keys where it is true.

    The lengths, of int32 or int64, have one for each sequence. lse, if given, receives each query's log-sum-exp, for
    the backward pass. Dropout needs a seed, or a boolean dropout_mask, which keeps the weights where it is true.

    causal_offsets has an integer for each sequence, which is added to causal_offset. sinks has a score for each head,
    which joins the softmax as a key whose value is 0. A soft_cap bounds the scores, by a tanh, before the mask.
    """
    require_seed(options, dropout_mask is None and options.get("dropout"))
    if out is None:
        out = empty(q, shape_of(q)[:-1] + shape_of(v)[-1:], result_type(q, k, v))
    inputs = q, k, v, mask, query_lengths, key_lengths, dropout_mask, causal_offsets, sinks
    _attention_forward(*inputs, out, lse, None, **options)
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
    query_lengths: Array | None = None,
    key_lengths: Array | None = None,
    dropout_mask: Array | None = None,
    causal_offsets: Array | None = None,
    sinks: Array | None = None,
    out: Outputs = None,
    **options: Unpack[AttentionOptions],
) -> Gradients:
    """(dq, dk, dv), from the forward pass's result and lse.

    out may go on with dmask, and then with dsinks. Without out, sinks make the result (dq, dk, dv, None, dsinks).
    """
    require_seed(options, dropout_mask is None and options.get("dropout"))
    refuse_unsaved("lse", lse, "attention")
    inputs = q, k, v, mask, query_lengths, key_lengths, result, lse, dresult, dropout_mask, causal_offsets, sinks
    models = (q, k, v) if sinks is None else (q, k, v, None, sinks)
    extras = max(0, len(out if isinstance(out, tuple | list) else models) - 3)  # of dmask and dsinks
    return run_gradients(_attention_backward, inputs, models, out, options, also_out=(None, None)[extras:])
