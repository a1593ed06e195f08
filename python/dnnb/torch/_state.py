"""Whether dnnb is on for a thread, with which settings, and where its calls are counted."""

import threading
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core import aten
from .._operations.convolution import Algorithm
from .._options import Math, Route


class Settings(NamedTuple):
    """Those of enable() or of a block. None is one that was not given."""

    route: Route | None = None
    math: Math | None = None
    algorithm: Algorithm | None = None

    def within(self, outer: "Settings") -> "Settings":
        return Settings(self.route or outer.route, self.math or outer.math, self.algorithm or outer.algorithm)


NO_SETTINGS = Settings()


@dataclass(eq=False)
class Block:
    """One `with backend()`."""

    counters: tuple[Counter[Any], ...]
    settings: Settings
    owner: object  # the identity of its thread


class ProcessState:
    """What the program has asked for. All other state follows from this."""

    def __init__(self) -> None:
        self.enabled: Settings | None = None
        self.blocks: list[Block] = []  # of all threads, in the order of their opening


class ThreadState(threading.local):
    def __init__(self) -> None:
        self.identity = object()  # which a later thread cannot get, as it can this one's number
        self.block: Block | None = None

    def choose_block(self) -> None:
        """Makes the innermost of this thread's blocks the one in force."""
        own = [block for block in process.blocks.copy() if block.owner is self.identity]
        block = self.block = own[-1] if own else None
        if block:
            aten.set_block(block.counters, *block.settings)
        else:
            aten.set_block(None, *NO_SETTINGS)


process = ProcessState()
thread = ThreadState()


def current_settings() -> Settings:
    """Those of this thread's block, and for what that leaves out, those of enable()."""
    enabled, block = process.enabled or NO_SETTINGS, thread.block
    return block.settings.within(enabled) if block else enabled
