"""Whether dnnb is on for a thread, with which settings, and where its calls are counted."""

import threading
from collections import Counter
from functools import partial
from typing import Any, ClassVar, NamedTuple
from weakref import WeakSet

import torch

from .._core import aten
from .._operations.convolution import Algorithm
from .._options import Math, Route

current_backward_pass = torch._C._current_graph_task_id  # -1 outside one
# "bf16" after torch.set_float32_matmul_precision("medium"), or after the newer spellings of that.
f32_precision = partial(torch._C._get_fp32_precision_getter, "mkldnn", "matmul")

# Where a block's tallies has each counter. The native kernels know the first two.
FORWARD, BACKWARD, FALLBACKS, UNFUSED = range(4)


class Settings(NamedTuple):
    """Those of enable() or of a block. None is one that was not given."""

    route: Route | None = None
    math: Math | None = None
    algorithm: Algorithm | None = None

    def within(self, outer: "Settings") -> "Settings":
        return Settings(self.route or outer.route, self.math or outer.math, self.algorithm or outer.algorithm)


class Block:
    """One `with backend()`. While a composite operator runs, tallies holds that operator's own counters."""

    def __init__(self, tallies: list[Counter[Any]], settings: Settings) -> None:
        self.tallies: list[dict[Any, int]] = list(tallies)
        self.settings = settings
        self.owner = thread.presence

    def add(self, which: int, key: object) -> None:
        counter = self.tallies[which]
        counter[key] = counter.get(key, 0) + 1

    def count(self, name: str) -> None:
        self.add(BACKWARD if current_backward_pass() >= 0 else FORWARD, name)


class ProcessState:
    """What the program has asked for. All other state follows from this."""

    def __init__(self) -> None:
        self.enabled: Settings | None = None
        self.blocks: list[Block] = []  # of all threads, in the order of their opening


class Presence:
    """It lives as long as its thread does, or a block that the thread opened."""


class ThreadState(threading.local):
    """Each thread's own is made when that thread first comes through a kernel, or opens a block."""

    known: ClassVar["WeakSet[Presence]"] = WeakSet()

    def __init__(self) -> None:
        self.presence = Presence()
        self.known.add(self.presence)
        self.choose_block()

    def choose_block(self) -> None:
        """Makes the innermost of this thread's blocks the one in force."""
        own = [block for block in process.blocks.copy() if block.owner is self.presence]
        block = self.block = own[-1] if own else None
        if block:
            aten.set_thread(block.tallies, block.settings.route, block.settings.math)
        else:
            aten.set_thread(None, None, None)

    def is_alone(self) -> bool:
        return len(self.known) == 1


process = ProcessState()
thread = ThreadState()
_NO_SETTINGS = Settings()


def current_settings() -> Settings:
    """Those of this thread's block, and for what that leaves out, those of enable()."""
    enabled, block = process.enabled or _NO_SETTINGS, thread.block
    return block.settings.within(enabled) if block else enabled
