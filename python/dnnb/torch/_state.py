"""Whether dnnb is on for a thread, with which settings, and where its calls are counted."""

import threading
from collections import Counter
from functools import partial
from typing import Any, ClassVar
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


class Block:
    """One `with backend()`. While a composite operator runs, tallies holds that operator's own counters."""

    def __init__(
        self, tallies: list[Counter[Any]], route: Route | None, math: Math | None, algorithm: Algorithm | None
    ) -> None:
        self.tallies: list[dict[Any, int]] = list(tallies)
        self.route, self.math, self.algorithm = route, math, algorithm

    def add(self, which: int, key: object) -> None:
        counter = self.tallies[which]
        counter[key] = counter.get(key, 0) + 1

    def count(self, name: str) -> None:
        self.add(BACKWARD if current_backward_pass() >= 0 else FORWARD, name)


class Presence:
    """It lives as long as its thread does."""


class ThreadState(threading.local):
    """Each thread's own is made when that thread first comes through a kernel, or opens a block."""

    known: ClassVar["WeakSet[Presence]"] = WeakSet()

    def __init__(self) -> None:
        self.presence = Presence()
        self.known.add(self.presence)
        self.blocks: list[Block] = []
        self.choose_block()

    def choose_block(self) -> None:
        """Makes the innermost of the blocks the one in force."""
        block = self.block = self.blocks[-1] if self.blocks else None
        if block:
            aten.set_thread(block.tallies, block.route, block.math)
        else:
            aten.set_thread(None, None, None)

    def is_alone(self) -> bool:
        return len(self.known) == 1


class ProcessState:
    is_enabled = False
    open_blocks = 0


thread = ThreadState()
process = ProcessState()


def is_on() -> bool:
    return bool(thread.block or process.is_enabled)
