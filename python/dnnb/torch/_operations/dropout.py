"""dnnb's own dropout, with autograd, and a faster way to the very masks that PyTorch's dropout draws."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

from ... import _core
from ..._core import kernels
from .._internals import address_of_generator
from .._kernels import FLOATS, kernel, require
from .._operator import Gradients, Operator, Options, apply
from .._seeds import as_integer, as_tensor

_dropout_forward = kernels["dnnb_dropout_forward"]
_dropout_backward = kernels["dnnb_dropout_backward"]

_MASK_DTYPES = FLOATS | {torch.bool, torch.uint8}
# On Zen 5, PyTorch takes 5 to 7 ns for each element, and this kernel 0.2 ns and 2.5 us for the call.
_MIN_MASK_ELEMENTS = 1024


def dropped(x: Tensor, probability: float, seed: Tensor) -> Tensor:
    """x times its factors, as a step that PyTorch can differentiate and batch."""
    ones = torch.ones(x.shape, dtype=x.dtype, device="cpu")
    return x * apply(torch.ops.dnnb.dropout, ones, seed, probability=probability)


class Dropout(Operator):
    name, inputs, constants, results, options = "dropout", "x", "seed", "y", "float probability"

    @staticmethod
    def allocate(x: Tensor, seed: Tensor, **options: Any) -> list[Tensor]:
        return [torch.empty_like(x)]

    @staticmethod
    def forward(x: Tensor, seed: Tensor, y: Tensor, *, probability: float, **options: Any) -> None:
        _dropout_forward(x, y, probability=probability, seed=as_integer(seed))

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return ["seed"]

    @staticmethod
    def backward(
        x: Any, seed: Tensor, y: Any, dy: Tensor, out: Gradients, *, probability: float, **options: Any
    ) -> None:
        _dropout_backward(dy, out[0], probability=probability, seed=as_integer(seed))

    @staticmethod
    def formula(x: Tensor, seed: Tensor, **options: Any) -> Tensor:
        return dropped(x, options["probability"], seed)


def dropout(x: Tensor, probability: float = 0.5, *, seed: int | None = None) -> Tensor:
    """Drops elements and scales up the rest. Without a seed, it takes one from PyTorch's generator."""
    return apply(torch.ops.dnnb.dropout, x, as_tensor(seed), probability=probability)


def _draw(mask: Tensor, probability: float, generator: torch.Generator) -> bool:
    """mask is contiguous."""
    out = mask.view(torch.uint8) if mask.dtype is torch.bool else mask
    return _core.generator.bernoulli(address_of_generator(generator), probability, out)


def _knows_pytorchs_stream() -> bool:
    """Whether _draw gives this PyTorch's masks and states. A build that draws with MKL, for one, has others."""
    seed = 0x0123_4567_89AB_CDEF
    ours, theirs = (torch.Generator("cpu").manual_seed(seed) for _ in range(2))
    if not _core.generator.learn_layout(address_of_generator(ours), seed):
        return False
    for dtype in _MASK_DTYPES:
        mask, expected = (torch.empty(4 * _MIN_MASK_ELEMENTS, dtype=dtype, device="cpu") for _ in range(2))
        if type(mask) is not Tensor or not _draw(mask, 0.7, ours):  # dnnb may be imported under a tracer
            return False
        if not mask.equal(expected.bernoulli_(0.7, generator=theirs)):
            return False
    return ours.get_state().equal(theirs.get_state())


_KNOWS_PYTORCHS_STREAM = _knows_pytorchs_stream()


@kernel("bernoulli_.float", min_elements=_MIN_MASK_ELEMENTS)
def _bernoulli(x: Tensor, p: float, generator: torch.Generator | None) -> Tensor:
    """Every kind of dropout comes down to this, below autograd."""
    require(_KNOWS_PYTORCHS_STREAM, "this PyTorch draws in a way that dnnb does not know")
    require(x.dtype in _MASK_DTYPES, "not a floating-point type, bool or uint8")
    require(0 <= p <= 1, "a probability outside 0 to 1")
    # PyTorch fills a tensor in the order of its memory.
    in_order = x if x.is_contiguous() else x.permute(sorted(range(x.ndim), key=x.stride, reverse=True))
    require(in_order.is_contiguous(), "a tensor with gaps or overlaps")
    has_drawn = _draw(in_order, p, generator or torch.default_generator)
    require(has_drawn, "a generator of another kind")
    return x
