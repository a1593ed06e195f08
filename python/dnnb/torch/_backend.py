"""Turns dnnb on under PyTorch, for a process or for a block, and reports where a block's calls ran."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, get_args

from .._core import aten
from .._operations.convolution import Algorithm
from .._options import Math, Route, check_choice, check_settings
from ._dispatcher import update_dispatcher
from ._state import Block, process, thread

_lock = threading.RLock()


@dataclass
class Report:
    """Counts of a block's calls, by the name under which the program asked for them.

    dnnb: the calls that ran on dnnb, outside a backward pass.
    pytorch: those that went back to PyTorch, in either pass, by name and reason.
    backward: those that ran on dnnb during a backward pass, a checkpoint's second run included.
    unfused: those of the above that ran on dnnb step by step, by name and the reason for not fusing them.
    """

    dnnb: Counter[str] = field(default_factory=Counter)
    pytorch: Counter[tuple[str, str]] = field(default_factory=Counter)
    backward: Counter[str] = field(default_factory=Counter)
    unfused: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Report(**state)))  # a pickle from dnnb 0.1.0 has only the first two

    def __str__(self) -> str:
        lines = [f"{count:8}  dnnb     {name}" for name, count in sorted(self.dnnb.items())]
        lines += [f"{count:8}  dnnb     {name}, in backward" for name, count in sorted(self.backward.items())]
        lines += [f"{count:8}  unfused  {name}: {why}" for (name, why), count in sorted(self.unfused.items())]
        lines += [f"{count:8}  PyTorch  {name}: {why}" for (name, why), count in sorted(self.pytorch.items())]
        return "\n".join(lines)


def _set_enabled(is_enabled: bool) -> None:
    with _lock:
        process.is_enabled = is_enabled
        aten.set_enabled(is_enabled)
        update_dispatcher()


def enable() -> None:
    """Makes dnnb the CPU kernel of the PyTorch operators that it has, on every thread, until disable()."""
    _set_enabled(True)


def disable() -> None:
    """Undoes enable(). A block that is open goes on to its end."""
    _set_enabled(False)


def _add_open_blocks(change: int) -> None:
    with _lock:
        process.open_blocks += change
        update_dispatcher()


@contextmanager
def backend(
    *, route: Route | None = None, math: Math | None = None, algorithm: Algorithm | None = None
) -> Iterator[Report]:
    """Runs on dnnb what this thread asks of PyTorch inside the block, and counts where each call ran.

    route chooses between oneDNN and dnnb's own kernels. math="bf16" lets products round their float32 factors to
    bfloat16, and "default" forbids any rounding. algorithm="direct" keeps convolutions from Winograd's method. None
    keeps what an enclosing block has set, or else follows PyTorch.
    """
    check_settings(route, math)
    check_choice("algorithm", algorithm, get_args(Algorithm))
    report, outer, blocks = Report(), thread.block, thread.blocks
    if outer:
        route, math, algorithm = route or outer.route, math or outer.math, algorithm or outer.algorithm
    block = Block([report.dnnb, report.backward, report.pytorch, report.unfused], route, math, algorithm)
    blocks.append(block)
    try:
        thread.choose_block()
        _add_open_blocks(1)
        yield report
    finally:
        blocks.remove(block)  # which need not be the last, if generators or tasks take turns
        thread.choose_block()
        _add_open_blocks(-1)
