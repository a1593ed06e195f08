"""An autograd node for each operation. The first argument of each is its options, and the rest are tensors or None."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function

import dnnb

from ._memory import readable

Options = dict[str, Any]
Gradients = tuple[Tensor | None, ...]


class Layout(NamedTuple):
    """Enough to make a gradient like its input, which autograd then keeps with no copy, without holding the input."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype

    def empty(self) -> Tensor:
        # Dimensions that were expanded go outermost.
        order = sorted(range(len(self.shape)), key=lambda i: (self.strides[i] != 0, -self.strides[i]))
        return torch.empty_permuted(self.shape, order, dtype=self.dtype, device="cpu")


def _remember(ctx: Any, options: Options, *inputs: Tensor | None) -> None:
    ctx.options = options
    ctx.layouts = [
        Layout(x.shape, x.stride(), x.dtype) if needed and x is not None else None
        for x, needed in zip(inputs, ctx.needs_input_grad[1:], strict=False)
    ]


def _save_factors(ctx: Any, a: Tensor, b: Tensor | None, *others: Tensor | None) -> None:
    """Each factor of a product is read only for the other's gradient, and otherwise its shape will do."""
    ctx.save_for_backward(a if ctx.needs_input_grad[2] else None, b if ctx.needs_input_grad[1] else None, *others)
    ctx.shapes = a.shape, None if b is None else b.shape


def _saved_factors(ctx: Any) -> tuple[Any, ...]:
    a, b, *others = ctx.saved_tensors
    return ctx.shapes[0] if a is None else a, ctx.shapes[1] if b is None else b, *others


def _fills_gradients(fill: Callable[[Any, Tensor, Gradients], object]) -> Callable[..., Gradients]:
    """Makes a backward method of a function that fills the gradients that are wanted."""

    @wraps(fill)
    def backward(ctx: Any, incoming: Tensor) -> Gradients:
        # once_differentiable would let a gradient penalty count as a constant, with no word said.
        if torch.is_grad_enabled():
            raise RuntimeError("dnnb has no second derivatives: for create_graph=True, run the forward pass on PyTorch")
        gradients = tuple(layout and layout.empty() for layout in ctx.layouts)
        fill(ctx, readable(incoming.to_dense()), gradients)
        return None, *gradients, *[None] * (len(ctx.needs_input_grad) - 1 - len(gradients))

    return backward


class Matmul(Function):
    """alpha * a @ b + beta * addend"""

    @staticmethod
    def forward(ctx: Any, options: Options, a: Tensor, b: Tensor, addend: Tensor | None) -> Tensor:
        _remember(ctx, options, a, b, addend)
        _save_factors(ctx, a, b)
        out = None if addend is None else dnnb.copy(addend, (*a.shape[:-1], b.shape[-1]))
        return dnnb.matmul(a, b, out=out, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dc: Tensor, out: Gradients) -> None:
        a, b = _saved_factors(ctx)
        da, db, daddend = out
        if da is not None or db is not None:
            dnnb.matmul_backward(a, b, dc, out=(da, db), **ctx.options)
        if daddend is not None:
            dnnb.sum(dc, out=daddend, alpha=ctx.options["beta"])


class Contract(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, a: Tensor, b: Tensor) -> Tensor:
        _remember(ctx, options, a, b)
        _save_factors(ctx, a, b)
        return dnnb.contract(a, b, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dc: Tensor, out: Gradients) -> None:
        a, b = _saved_factors(ctx)
        dnnb.contract_backward(a, b, dc=dc, out=out, **ctx.options)


class Einsum(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, a: Tensor, b: Tensor | None) -> Tensor:
        _remember(ctx, options, a, b)
        _save_factors(ctx, a, b)
        return dnnb.einsum(a=a, b=b, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dc: Tensor, out: Gradients) -> None:
        a, b = _saved_factors(ctx)
        dnnb.einsum_backward(a=a, b=b, dc=dc, out=out, **ctx.options)


class Linear(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor, w: Tensor, bias: Tensor | None) -> Tensor:
        _remember(ctx, options, x, w, bias)
        z = None
        if options["activation"] not in ("none", "relu") and any(ctx.needs_input_grad):
            z = x.new_empty(x.shape[:-1] + w.shape[:1], dtype=torch.promote_types(x.dtype, w.dtype))
        y = dnnb.linear(x, w, bias, z=z, **options)
        _save_factors(ctx, x, w, y if options["activation"] == "relu" else z)
        return y

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        x, w, z = _saved_factors(ctx)
        dnnb.linear_backward(x, w, dy, z=z, out=out, **ctx.options)


class Softmax(Function):
    """Besides dnnb's options: log, and the result's dtype."""

    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        ctx.log, dtype = options.pop("log"), options.pop("dtype")
        _remember(ctx, options, x)
        out = None if dtype is None else x.new_empty(x.shape, dtype=dtype)
        y = (dnnb.log_softmax if ctx.log else dnnb.softmax)(x, out=out, **options)
        ctx.save_for_backward(y)
        return y

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        (y,) = ctx.saved_tensors
        (dnnb.log_softmax_backward if ctx.log else dnnb.softmax_backward)(y, dy, out=out[0], **ctx.options)


class Activation(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        _remember(ctx, options, x)
        ctx.save_for_backward(x)
        return dnnb.activation(x, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        (x,) = ctx.saved_tensors
        dnnb.activation_backward(x, dy=dy, out=out[0], **ctx.options)


class LayerNorm(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        _remember(ctx, options, x, weight, bias)
        ctx.save_for_backward(x, weight)
        return dnnb.layer_norm(x, weight, bias, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        x, weight = ctx.saved_tensors
        dnnb.layer_norm_backward(x, weight, dy, out=out, **ctx.options)


class CrossEntropy(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, logits: Tensor, labels: Tensor, weights: Tensor | None) -> Tensor:
        _remember(ctx, options, logits)
        ctx.save_for_backward(logits, labels, weights)
        return dnnb.cross_entropy(logits, labels, weights, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dloss: Tensor, out: Gradients) -> None:
        logits, labels, weights = ctx.saved_tensors
        dnnb.cross_entropy_backward(logits, labels, weights, dloss, out=out[0], **ctx.options)


class Attention(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        _remember(ctx, options, q, k, v)
        lse = None
        if any(ctx.needs_input_grad):
            wide = torch.float64 in (q.dtype, k.dtype, v.dtype)
            lse = q.new_empty(q.shape[:-1], dtype=torch.float64 if wide else torch.float32)
        # Laid out like q, as PyTorch's fused attention has it, the heads join again with no copy.
        like_q = q.ndim == 4 and q.stride(-1) == 1 and q.shape[-1:] == v.shape[-1:] and q.dtype == k.dtype == v.dtype
        result = dnnb.attention(q, k, v, mask, out=torch.empty_like(q) if like_q else None, lse=lse, **options)
        ctx.save_for_backward(q, k, v, mask, result, lse)
        return result

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dresult: Tensor, out: Gradients) -> None:
        q, k, v, mask, result, lse = ctx.saved_tensors
        dnnb.attention_backward(q, k, v, mask, result, lse, dresult, out=out, **ctx.options)


class Copy(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        _remember(ctx, options, x)
        return dnnb.copy(x, out=x.new_empty(options["shape"], dtype=options["dtype"]))

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        dnnb.sum(dy, out=out[0])


class Sum(Function):
    @staticmethod
    def forward(ctx: Any, options: Options, x: Tensor) -> Tensor:
        _remember(ctx, options, x)
        return dnnb.sum(x, **options)

    @staticmethod
    @_fills_gradients
    def backward(ctx: Any, dy: Tensor, out: Gradients) -> None:
        dnnb.copy(dy, out=out[0])
