"""Seeds from PyTorch's generator, so that torch.manual_seed governs dnnb's random numbers.

A checkpoint puts that generator back before its second run, which must draw the first run's masks. But either run may
be inside a block while the other is not. So a seed that may come up again is kept, and during a backward pass dropout
is dnnb's only if the next seed is one of those. A program that seeds the generator again takes PyTorch to the same
seeds, so the node that is being differentiated must also have been made while dnnb was on.
"""

import operator
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from math import inf

import torch
from torch import Tensor

from ._kernels import has_hooks_on_saved_tensors, require
from ._state import current_backward_pass, is_on

_MOST_KEPT = 1 << 16  # far more than the dropouts between a forward pass and its backward one
_MOST_PERIODS = 16  # for one seed
_MOST_SEED = 2**63 - 1

_next_node_number = torch._C._autograd._get_sequence_nr


@dataclass(eq=False)
class _Period:
    """While dnnb was on for a thread, in the numbers that autograd gives to that thread's nodes."""

    first: int = 0
    end: float = inf
    thread: int = field(default_factory=threading.get_ident)

    def close(self) -> None:
        self.end = _next_node_number()

    def forget(self) -> None:
        self.end = 0

    def may_have_made(self, node: int) -> bool:
        return self.thread != threading.get_ident() or self.first <= node < self.end


class _Current(threading.local):
    period: _Period | None = None


kept: OrderedDict[int, list[_Period]] = OrderedDict()
_current = _Current()


def follow_switch() -> None:
    """After dnnb may have been turned on or off."""
    if is_on() and not _current.period:
        _current.period = _Period(_next_node_number())
    elif _current.period and not is_on():
        _current.period.close()
        _current.period = None


def _draw(generator: torch.Generator | None = None) -> Tensor:
    return torch.randint(_MOST_SEED, (), device="cpu", generator=generator)


def as_tensor(seed: int | None) -> Tensor:
    """A new one for None. Being a tensor, it can be drawn within a compiled graph."""
    if seed is None:
        return torch.randint(_MOST_SEED, (), device="cpu")
    seed = operator.index(seed)
    if not 0 <= seed < 2**64:
        raise OverflowError(f"seed is {seed}, but must be from 0 up to 2**64")
    return torch.tensor(seed - 2**64 * (seed > _MOST_SEED), device="cpu")


def as_integer(seed: Tensor | None) -> int:
    return 0 if seed is None else int(seed) % 2**64


def is_second_run() -> bool:
    """Whether the next draw repeats one of dnnb's."""
    if not kept or current_backward_pass() < 0:
        return False
    periods = kept.get(int(_draw(torch.default_generator.clone_state())), [])
    node = torch._C._current_autograd_node()
    return any(node is None or period.may_have_made(node._sequence_nr()) for period in periods)


def require_own_draw() -> None:
    """For an operator of PyTorch's that is about to drop something."""
    if current_backward_pass() >= 0:
        require(is_second_run(), "a second run of what PyTorch drew")
    elif not is_on():
        follow_switch()  # another thread may have turned it off
        require(False, "dnnb is off")


def _rest_of_backward_pass() -> _Period:
    """For a second run outside a block. The checkpoints within it have new nodes, which last until the pass ends."""
    period = _Period()
    torch.autograd.Variable._execution_engine.queue_callback(period.forget)
    return period


def draw_for_pytorch() -> Tensor:
    """A reentrant checkpoint's first run is a Function's forward, which has no tangents. The other kind's has hooks."""
    seed = _draw()
    if has_hooks_on_saved_tensors() or not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled()):
        if is_on() and not _current.period:  # another thread turned it on
            _current.period = _Period()
        period = _current.period or _rest_of_backward_pass()
        others = [each for each in kept.pop(int(seed), []) if each is not period]
        kept[int(seed)] = [period, *others][:_MOST_PERIODS]
        if len(kept) > _MOST_KEPT:
            kept.popitem(last=False)
    return seed
