"""Local response normalisation, under PyTorch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from .._operator import Gradients, Operator, apply


class LocalResponseNorm(Operator):
    name, inputs, results = "local_response_norm", "x", "y"
    options = "int window, float scale, float exponent, float bias, bool extra_after"

    @staticmethod
    def allocate(x: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x)]

    @staticmethod
    def forward(x: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.local_response_norm(x, out=y, **options)

    @staticmethod
    def backward(x: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.local_response_norm_backward(x, dy, out=out[0], **options)

    @staticmethod
    def formula(x: Tensor, *, window: int, scale: float, exponent: float, bias: float, **options: Any) -> Tensor:
        channels = x.shape[1]
        longer, shorter = min(window // 2, channels), min((window - 1) // 2, channels)
        sides = (shorter, longer) if options["extra_after"] else (longer, shorter)
        squares = functional.pad(x.square(), (0, 0) * (x.ndim - 2) + sides)
        sums = sum((squares.narrow(1, i, channels) for i in range(longer + shorter + 1)), torch.zeros_like(x))
        return x * (bias + scale / window * sums).pow(-exponent)


def local_response_norm(
    x: Tensor,
    *,
    window: int = 5,
    scale: float = 1e-4,
    exponent: float = 0.75,
    bias: float = 1.0,
    extra_after: bool = False,
) -> Tensor:
    """x / (bias + scale / window * sum(x^2))^exponent. PyTorch calls these size, alpha, beta and k."""
    return apply(
        torch.ops.dnnb.local_response_norm,
        x,
        window=window,
        scale=scale,
        exponent=exponent,
        bias=bias,
        extra_after=extra_after,
    )
