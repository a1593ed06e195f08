"""The operations. Each returns `out`, or without it a new array from the library of its first input."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from . import _core
from ._arrays import A, Array, Shape, empty, empty_like, refuse_blending, result_type, run, shape_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _options


def _product(
    operation: Callable[..., None],
    output_shape: Callable[..., Shape],
    a: A,
    b: Array | None,
    out: A | None,
    options: Mapping[str, object],
) -> A:
    if out is None:
        refuse_blending(options)
        out = empty(a, output_shape(a, b, **options), result_type(a, b, integers="s32"))
    run(operation, (a, b), (out,), options)
    return out


def _map(
    operation: Callable[..., None], x: A, others: Sequence[Array | None], out: A | None, options: Mapping[str, object]
) -> A:
    if out is None:
        refuse_blending(options)
        out = empty(x, shape_of(x), result_type(x))
    run(operation, (x, *others), (out,), options)
    return out


def matmul(a: A, b: Array, *, out: A | None = None, **options: Unpack[_options.Matmul]) -> A:
    """alpha * a @ b + beta * out, with NumPy's rules for shapes."""
    return _product(_core.matmul_forward, _core.matmul_output_shape, a, b, out, options)


def contract(
    a: A, b: Array, pairs: Sequence[tuple[int, int]], *, out: A | None = None, **options: Unpack[_options.Contract]
) -> A:
    """Sums a * b over pairs of (an axis of a, an axis of b). The result has a's free axes, then b's."""
    return _product(_core.contract_forward, _core.contract_output_shape, a, b, out, {"pairs": pairs, **options})


def einsum(
    equation: str, a: A, b: Array | None = None, *, out: A | None = None, **options: Unpack[_options.Contract]
) -> A:
    """NumPy's einsum, of one operand or two."""
    return _product(_core.einsum_forward, _core.einsum_output_shape, a, b, out, {"equation": equation, **options})


def linear(
    x: A,
    w: Array,
    bias: Array | None = None,
    *,
    out: A | None = None,
    z: Array | None = None,
    **options: Unpack[_options.Linear],
) -> A:
    """activation(x @ w.T + bias). z, if given, receives the pre-activation."""
    if out is None:
        refuse_blending(options)
        out = empty(x, shape_of(x)[:-1] + shape_of(w)[:1], result_type(x, w, bias))
    run(_core.linear_forward, (x, w, bias), (out, z), options)
    return out


def softmax(x: A, *, out: A | None = None, **options: Unpack[_options.Softmax]) -> A:
    """softmax(scale * x) along `axis`, by default the last."""
    return _map(_core.softmax_forward, x, (), out, options)


def log_softmax(x: A, *, out: A | None = None, **options: Unpack[_options.Softmax]) -> A:
    """log(softmax(scale * x)) along `axis`, by default the last."""
    return _map(_core.logsoftmax_forward, x, (), out, options)


def activation(
    x: A, name: _options.ActivationName, *, out: A | None = None, **options: Unpack[_options.Activation]
) -> A:
    """The named function of each element."""
    if out is None:
        refuse_blending(options)
        out = empty_like(x)
    run(_core.activation_forward, (x,), (out,), {"activation": name, **options})
    return out


def layer_norm(
    x: A,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[_options.LayerNorm],
) -> A:
    """Normalises over the dimensions from `axis` to the last. With rms=True the mean counts as 0."""
    return _map(_core.layer_norm_forward, x, (weight, bias), out, options)


def cross_entropy(
    logits: A,
    labels: Array,
    weights: Array | None = None,
    *,
    out: A | None = None,
    **options: Unpack[_options.CrossEntropy],
) -> A:
    """The negative log-likelihood of integer labels. The classes lie along `axis`, by default the last."""
    if out is None:
        refuse_blending(options)
        out = empty(logits, shape_of(labels) if options.get("reduction") == "none" else (), result_type(logits))
    run(_core.cross_entropy_forward, (logits, labels, weights), (out,), options)
    return out


def attention(
    q: A,
    k: Array,
    v: Array,
    mask: Array | None = None,
    *,
    out: A | None = None,
    lse: Array | None = None,
    **options: Unpack[_options.Attention],
) -> A:
    """softmax(scale * q @ k.mT + mask) @ v. lse, if given, receives each query's log-sum-exp, for the backward pass."""
    if out is None:
        out = empty(q, shape_of(q)[:-1] + shape_of(v)[-1:], result_type(q, k, v))
    run(_core.attention_forward, (q, k, v, mask), (out, lse), options)
    return out


def copy(x: A, shape: Shape | None = None, *, out: A | None = None, **options: Unpack[_options.Blend]) -> A:
    """alpha * x + beta * out, with x broadcast to `shape` or to out's, and cast to out's type."""
    if out is None:
        refuse_blending(options)
        dtype, own_shape = _core.describe(x)
        out = empty(x, own_shape if shape is None else shape, dtype)
    else:
        _check_shape(shape, out)
    run(_core.copy, (x,), (out,), options)
    return out


def sum(x: A, shape: Shape | None = None, *, out: A | None = None, **options: Unpack[_options.Blend]) -> A:
    """Sums x down to `shape` or to out's, which broadcasts to x's. With neither, the result is a scalar."""
    if out is None:
        refuse_blending(options)
        out = empty(x, shape or (), result_type(x, integers="s32"))
    else:
        _check_shape(shape, out)
    run(_core.sum, (x,), (out,), options)
    return out


def _check_shape(shape: Shape | None, out: Array) -> None:
    if shape is not None and tuple(shape) != shape_of(out):
        raise ValueError(f"shape is {tuple(shape)}, but out's is {shape_of(out)}")
