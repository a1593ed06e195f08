"""The gradients.

Where an operation has several, `out` is a tuple with None for each that is not wanted, and an input that no wanted
gradient reads may be given as its shape. Without `out`, every gradient is made, in the layout of its input.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import A, Array, Shape, empty, empty_like, refuse_blending, result_type, run, shape_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _options

Outputs = Sequence[Array | None] | None
Gradients = tuple[Any, ...]


def _gradients(
    operation: Callable[..., None],
    inputs: Sequence[object],
    models: Sequence[object],
    out: Outputs,
    options: Mapping[str, object],
) -> Gradients:
    if out is None:
        refuse_blending(options)
        out = [None if model is None else empty_like(model) for model in models]
    elif not isinstance(out, tuple | list):  # an array would be taken apart into its rows
        raise TypeError(f"out must be a tuple of {len(models)}, with an array or None for each gradient")
    run(operation, inputs, out, options)
    return tuple(out)


def _gradient(
    operation: Callable[..., None], inputs: Sequence[object], out: A | None, options: Mapping[str, object]
) -> A:
    result: A = _gradients(operation, inputs, inputs[:1], None if out is None else (out,), options)[0]
    return result


def matmul_backward(
    a: Array | Shape, b: Array | Shape, dc: Array, *, out: Outputs = None, **options: Unpack[_options.Matmul]
) -> Gradients:
    """(da, db)"""
    return _gradients(_core.matmul_backward, (a, b, dc), (a, b), out, options)


def contract_backward(
    a: Array | Shape,
    b: Array | Shape,
    pairs: Sequence[tuple[int, int]],
    dc: Array,
    *,
    out: Outputs = None,
    **options: Unpack[_options.Contract],
) -> Gradients:
    """(da, db)"""
    return _gradients(_core.contract_backward, (a, b, dc), (a, b), out, {"pairs": pairs, **options})


def einsum_backward(
    equation: str,
    a: Array | Shape,
    b: Array | Shape | None,
    dc: Array,
    *,
    out: Outputs = None,
    **options: Unpack[_options.Contract],
) -> Gradients:
    """(da, db). With one operand, b and db are None."""
    return _gradients(_core.einsum_backward, (a, b, dc), (a, b), out, {"equation": equation, **options})


def linear_backward(
    x: Array | Shape,
    w: Array | Shape,
    dy: Array,
    *,
    z: Array | None = None,
    out: Outputs = None,
    **options: Unpack[_options.Linear],
) -> Gradients:
    """(dx, dw, dbias). With an activation, z is the pre-activation."""
    if out is None:
        refuse_blending(options)
        out = empty_like(x), empty_like(w), empty(w, shape_of(w)[:1], result_type(w))
    return _gradients(_core.linear_backward, (x, w, z, dy), (x, w, None), out, options)


def softmax_backward(y: A, dy: Array, *, out: A | None = None, **options: Unpack[_options.Softmax]) -> A:
    """dx, from the forward result."""
    return _gradient(_core.softmax_backward, (y, dy), out, options)


def log_softmax_backward(y: A, dy: Array, *, out: A | None = None, **options: Unpack[_options.Softmax]) -> A:
    """dx, from the forward result."""
    return _gradient(_core.logsoftmax_backward, (y, dy), out, options)


def activation_backward(
    x: A, name: _options.ActivationName, dy: Array, *, out: A | None = None, **options: Unpack[_options.Activation]
) -> A:
    """dx, from the forward input."""
    return _gradient(_core.activation_backward, (x, dy), out, {"activation": name, **options})


def layer_norm_backward(
    x: Array, weight: Array | None, dy: Array, *, out: Outputs = None, **options: Unpack[_options.LayerNorm]
) -> Gradients:
    """(dx, dweight, dbias). Without a weight or out, the last two are None."""
    return _gradients(_core.layer_norm_backward, (x, weight, dy), (x, weight, weight), out, options)


def cross_entropy_backward(
    logits: A,
    labels: Array,
    weights: Array | None = None,
    dloss: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[_options.CrossEntropy],
) -> A:
    """dlogits. An absent dloss counts as ones."""
    return _gradient(_core.cross_entropy_backward, (logits, labels, weights, dloss), out, options)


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
    **options: Unpack[_options.Attention],
) -> Gradients:
    """(dq, dk, dv), from the forward pass's result and lse."""
    return _gradients(_core.attention_backward, (q, k, v, mask, result, lse, dresult), (q, k, v), out, options)
