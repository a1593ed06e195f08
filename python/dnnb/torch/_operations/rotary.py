"""Rotary position embedding, under PyTorch."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

import dnnb

from ..._operations.rotary import Pairing
from .._operator import Gradients, Operator, Options, apply, refuse_gradient


class Rotary(Operator):
    name, inputs, constants, results, options = "rotary", "x", "cos sin", "y", "str pairing"

    @staticmethod
    def allocate(x: Tensor, cos: Tensor, sin: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x)]

    @staticmethod
    def forward(x: Tensor, cos: Tensor, sin: Tensor, y: Tensor, **options: Any) -> None:
        dnnb.rotary(x, cos, sin, out=y, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return "cos", "sin"

    @staticmethod
    def backward(x: Tensor, cos: Tensor, sin: Tensor, y: Tensor, dy: Tensor, out: Gradients, **options: Any) -> None:
        dnnb.rotary_backward(dy, cos, sin, out=out[0], **options)

    @staticmethod
    def formula(x: Tensor, cos: Tensor, sin: Tensor, **options: Any) -> Tensor:
        pairs, axis = cos.shape[-1], -2 if options["pairing"] == "halves" else -1
        first, second = x[..., : 2 * pairs].unflatten(-1, (2, pairs) if axis == -2 else (pairs, 2)).unbind(axis)
        turned = torch.stack([first * cos - second * sin, second * cos + first * sin], axis)
        return torch.cat([turned.flatten(-2), x[..., 2 * pairs :]], -1)


def rotary(x: Tensor, cos: Tensor, sin: Tensor, *, pairing: Pairing = "halves") -> Tensor:
    """Turns pairs along x's last dimension. cos and sin are [..., pairs], as dnnb.rotary_tables makes them."""
    refuse_gradient("cos", cos)
    refuse_gradient("sin", sin)
    return apply(torch.ops.dnnb.rotary, x, cos, sin, pairing=pairing)
