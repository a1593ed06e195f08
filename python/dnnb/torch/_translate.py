"""PyTorch's functions in dnnb's terms.

A translation has the signature of the function that it stands for. It declines what dnnb would answer differently,
which includes all that PyTorch refuses, so that the error is PyTorch's own.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .._options import ActivationName
from . import _autograd, _functions
from ._memory import readable

_HALVES = (torch.float16, torch.bfloat16)
_FLOATS = (*_HALVES, torch.float32, torch.float64)
_GELUS: dict[str, ActivationName] = {"none": "gelu_erf", "tanh": "gelu_tanh"}


class Declined(Exception):
    """The call is PyTorch's to run, for the reason given."""


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def _one_type(first: Tensor, *others: Tensor | None) -> None:
    _require(first.dtype in _FLOATS, "not a real floating-point type")
    _require(all(x is None or x.dtype == first.dtype for x in others), "mixed types")


def _autocast(*tensors: Any) -> Sequence[Any]:
    """The casts that autocast makes before a product."""
    if not torch.is_autocast_enabled("cpu"):
        return tensors
    dtype = torch.get_autocast_dtype("cpu")
    return [x.to(dtype) if x is not None and x.is_floating_point() and x.dtype != torch.float64 else x for x in tensors]


def _product_operands(*tensors: Tensor | None) -> Sequence[Any]:
    cast = _autocast(*tensors)
    _one_type(*cast)
    return cast


def _require_matrices(rank: int, a: Tensor, b: Tensor) -> None:
    _require(a.ndim == b.ndim == rank and a.shape[:-2] == b.shape[:-2], "shapes that do not fit")


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return _functions.linear(*_product_operands(input, weight, bias))


def matmul(input: Tensor, other: Tensor) -> Tensor:
    return _functions.matmul(*_product_operands(input, other))


def mm(rank: int, input: Tensor, mat2: Tensor) -> Tensor:
    _require_matrices(rank, input, mat2)
    return matmul(input, mat2)


def _add_product(rank: int, addend: Tensor, a: Tensor, b: Tensor, alpha: float, beta: float) -> Tensor:
    _require_matrices(rank, a, b)
    _require(addend.ndim <= rank, "shapes that do not fit")
    _require(isinstance(alpha, int | float) and isinstance(beta, int | float), "alpha or beta is no real number")
    addend, a, b = _product_operands(addend, a, b)
    if rank == 2 and alpha == beta == 1 and addend.shape == b.shape[1:]:
        return _functions.linear(a, readable(b).t(), addend)  # a view would keep b from moving
    return _functions.apply(_autograd.Matmul, a, b, addend, alpha=alpha, beta=beta)


def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return _add_product(2, input, mat1, mat2, alpha, beta)


def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return _add_product(3, input, batch1, batch2, alpha, beta)


def _require_no_autocast(*operands: Tensor) -> None:
    """PyTorch breaks a contraction into steps, and which of them autocast casts depends on the shapes."""
    _one_type(*operands)
    _require(_autocast(operands[0].new_empty(0))[0].dtype == operands[0].dtype, "autocast")


def einsum(equation: str, *operands: Any) -> Tensor:
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    _require(len(operands) == 2, "not two operands")  # of one, PyTorch may return a view
    _require_no_autocast(*operands)
    return _functions.einsum(equation, *operands)


def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    _require_no_autocast(a, b)
    if isinstance(dims, int):
        _require(0 <= dims <= min(a.ndim, b.ndim), "shapes that do not fit")
        dims = range(-dims, 0), range(dims)
    _require(isinstance(dims, list | tuple), "dims is a tensor")
    axes_a, axes_b = dims
    return _functions.contract(a, b, list(zip(axes_a, axes_b, strict=True)))


def softmax(
    function: Callable[..., Tensor], input: Tensor, dim: int | None, dtype: Any = None, *, _stacklevel: int = 3
) -> Tensor:
    _require(dim is not None, "no dim")
    _one_type(input)
    if dtype is not None:
        _require(dtype in _FLOATS, "not a real floating-point type")
        if torch.promote_types(input.dtype, dtype) != dtype:  # PyTorch rounds the input first
            input = input.to(dtype)
    return function(input, axis=dim, dtype=dtype)


def gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    _one_type(input)
    _require(approximate in _GELUS, "an unknown approximation")
    return _functions.activation(input, _GELUS[approximate])


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    _one_type(input)
    _require(not inplace, "in place")
    return _functions.activation(input, "silu")


def _first_axis(input: Tensor, normalized_shape: Sequence[int]) -> int:
    axis = -len(normalized_shape)
    _require(axis and input.shape[axis:] == tuple(normalized_shape), "shapes that do not fit")
    return axis


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    if input.dtype in _HALVES and weight is not None and weight.dtype == torch.float32:
        _one_type(weight, bias)
    else:
        _one_type(input, weight, bias)
    return _functions.layer_norm(input, weight, bias, axis=_first_axis(input, normalized_shape), epsilon=eps)


def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    _one_type(input, weight)
    if eps is None:
        eps = torch.finfo(torch.promote_types(input.dtype, torch.float32)).eps
    return _functions.layer_norm(input, weight, axis=_first_axis(input, normalized_shape), epsilon=eps, rms=True)


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: Any = "mean",
    label_smoothing: float = 0,
) -> Tensor:
    _require(size_average is None and reduce is None, "size_average or reduce")
    _require(target.dtype == torch.int64, "targets that are not int64 labels")
    if torch.is_autocast_enabled("cpu"):
        input = input.float() if input.dtype in _HALVES else input
        weight = weight.float() if weight is not None and weight.dtype in _HALVES else weight
    _one_type(input, weight)
    return _functions.cross_entropy(
        input,
        target,
        weight,
        axis=int(input.ndim > 1),
        reduction=reduction,
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
    )


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    _require(dropout_p == 0, "dropout")
    _require(scale != 0, "a scale of 0")
    if enable_gqa:
        _require(query.ndim > 2, "shapes that do not fit")
    else:
        _require(key.shape[-3:-2] in (query.shape[-3:-2], (1,)), "shapes that do not fit")
    query, key, value, attn_mask = _autocast(query, key, value, attn_mask)
    _one_type(query, key, value)
    if attn_mask is not None:
        _require(not is_causal, "both a mask and is_causal")
        _require(attn_mask.ndim >= 2, "shapes that do not fit")
        _require(attn_mask.dtype in (torch.bool, torch.float32, query.dtype), "mixed types")
    return _functions.attention(query, key, value, attn_mask, scale=scale or 0, causal=is_causal)


# The name in a report, the translation, and the functions that it stands for.
_TABLE: list[tuple[str, Callable[..., Tensor], list[Any]]] = [
    ("linear", linear, [functional.linear]),
    ("matmul", matmul, [torch.matmul, torch.linalg.matmul, Tensor.matmul, Tensor.__matmul__]),
    ("mm", partial(mm, 2), [torch.mm, Tensor.mm]),
    ("bmm", partial(mm, 3), [torch.bmm, Tensor.bmm]),
    ("addmm", addmm, [torch.addmm, Tensor.addmm]),
    ("baddbmm", baddbmm, [torch.baddbmm, Tensor.baddbmm]),
    ("einsum", einsum, [torch.einsum]),
    ("tensordot", tensordot, [torch.tensordot]),
    (
        "softmax",
        partial(softmax, _functions.softmax),
        [functional.softmax, torch.softmax, torch.special.softmax, Tensor.softmax],
    ),
    (
        "log_softmax",
        partial(softmax, _functions.log_softmax),
        [functional.log_softmax, torch.log_softmax, torch.special.log_softmax, Tensor.log_softmax],
    ),
    ("gelu", gelu, [functional.gelu]),
    ("silu", silu, [functional.silu]),
    ("layer_norm", layer_norm, [functional.layer_norm, torch.layer_norm]),
    ("rms_norm", rms_norm, [functional.rms_norm, torch.rms_norm]),
    ("cross_entropy", cross_entropy, [functional.cross_entropy]),
    ("scaled_dot_product_attention", attention, [functional.scaled_dot_product_attention]),
]
TRANSLATIONS = {function: (name, translation) for name, translation, functions in _TABLE for function in functions}
