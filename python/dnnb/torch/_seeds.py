"""Seeds from PyTorch's generator, so that torch.manual_seed governs dnnb's random numbers.

A checkpoint puts that generator back before its second run, which must draw the first run's masks. But either run may
be inside a block while the other is not. So a seed that may come up again is kept, and during a backward pass dropout
is dnnb's exactly if the next seed is one of those.
"""

from collections import OrderedDict

import torch
from torch import Tensor

from ._kernels import has_hooks_on_saved_tensors, require
from ._state import current_backward_pass, is_on

_MOST_KEPT = 1 << 16  # far more than the dropouts between a forward pass and its backward one
_MOST_SEED = 2**63 - 1

kept: OrderedDict[int, None] = OrderedDict()


def _draw(generator: torch.Generator | None = None) -> Tensor:
    return torch.randint(_MOST_SEED, (), device="cpu", generator=generator)


def as_tensor(seed: int | None) -> Tensor:
    """A new one for None. Being a tensor, it can be drawn within a compiled graph."""
    if seed is None:
        return torch.randint(_MOST_SEED, (), device="cpu")
    if not 0 <= seed < 2**64:
        raise OverflowError(f"seed is {seed}, but must be from 0 up to 2**64")
    return torch.tensor(seed - 2**64 * (seed > _MOST_SEED), device="cpu")


def as_integer(seed: Tensor | None) -> int:
    return 0 if seed is None else int(seed) % 2**64


def _next() -> int:
    return int(_draw(torch.default_generator.clone_state()))


def require_own_draw() -> None:
    """For an operator of PyTorch's that is about to drop something."""
    if current_backward_pass() >= 0:
        require(kept and _next() in kept, "a second run of what PyTorch drew")
    elif not is_on():
        if kept:  # a program that seeds the generator again comes to the same seeds
            kept.pop(_next(), None)
        require(False, "dnnb is off")


def draw_for_pytorch() -> Tensor:
    """A reentrant checkpoint's first run records nothing, and the other kind's has hooks."""
    seed = _draw()
    if has_hooks_on_saved_tensors() or not (torch.is_grad_enabled() or torch.is_inference_mode_enabled()):
        kept[int(seed)] = None
        kept.move_to_end(int(seed))
        if len(kept) > _MOST_KEPT:
            kept.popitem(last=False)
    return seed
