"""Turns dnnb on under PyTorch, for a process or for a block, and reports where a block's calls ran."""

import os
import threading
from collections import Counter
from contextlib import AbstractContextManager, ContextDecorator
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

from .._core import aten
from .._operations.convolution import Algorithm
from .._options import Math, Route, check_choice, check_settings
from ._dispatcher import update_dispatcher
from ._state import NO_SETTINGS, Block, Settings, process, thread

_lock = threading.RLock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@dataclass
class Report:
    """Counts of a block's calls, by the name of ATen's operator, as torch.profiler shows it.

    dnnb: the calls that ran on dnnb, outside a backward pass.
    pytorch: those that went back to PyTorch, and the products that dnnb lacks, by name and reason.
    backward: those that ran on dnnb during a backward pass, a checkpoint's second run included.
    unfused: the composite operators that dnnb did not fuse, by name and reason. Their steps are counted on their own.
    """

    dnnb: Counter[str] = field(default_factory=Counter)
    pytorch: Counter[tuple[str, str]] = field(default_factory=Counter)
    backward: Counter[str] = field(default_factory=Counter)
    unfused: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __str__(self) -> str:
        lines = [f"{count:8}  dnnb     {name}" for name, count in sorted(self.dnnb.items())]
        lines += [f"{count:8}  dnnb     {name}, in backward" for name, count in sorted(self.backward.items())]
        lines += [f"{count:8}  unfused  {name}: {why}" for (name, why), count in sorted(self.unfused.items())]
        lines += [f"{count:8}  PyTorch  {name}: {why}" for (name, why), count in sorted(self.pytorch.items())]
        return "\n".join(lines)


def _checked(route: Route | None, math: Math | None, algorithm: Algorithm | None) -> Settings:
    check_settings(route, math)
    check_choice("algorithm", algorithm, get_args(Algorithm))
    return Settings(route, math, algorithm)


def _set_enabled(settings: Settings | None) -> None:
    with _lock:
        process.enabled = settings
        aten.set_enabled(settings is not None, *(settings or NO_SETTINGS))
        update_dispatcher()


def enable(*, route: Route | None = None, math: Math | None = None, algorithm: Algorithm | None = None) -> None:
    """Makes dnnb the CPU kernel of the PyTorch operators that it has, on every thread, until disable().

    The settings are those of backend(), and replace any that an earlier call gave.
    """
    aten.run_to_end(partial(_set_enabled, _checked(route, math, algorithm)))


def disable() -> None:
    """Undoes enable(). A block that is open goes on to its end."""
    aten.run_to_end(partial(_set_enabled, None))


def is_enabled() -> bool:
    """Whether this thread's calls run on dnnb: after enable(), or in a backend() block."""
    return process.enabled is not None or thread.block is not None


class _BlockGuard(aten.Guard, ContextDecorator):
    """A signal handler may raise anywhere in these methods. Guard then calls close, again if need be."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.block: Block | None = None

    def _recreate_cm(self) -> "_BlockGuard":
        return _BlockGuard(self.settings)

    def check(self) -> None:
        if self.block:
            raise RuntimeError("this block is open already: call backend() for each block")

    def open(self) -> Report:
        report, outer = Report(), thread.block
        settings = self.settings.within(outer.settings) if outer else self.settings
        self.block = Block((report.dnnb, report.backward, report.pytorch, report.unfused), settings, thread.identity)
        with _lock:
            process.blocks.append(self.block)
            thread.choose_block()
            update_dispatcher()
        return report

    def close(self) -> None:
        with _lock:
            if self.block in process.blocks:
                process.blocks.remove(self.block)  # which need not be the last, if generators or tasks take turns
            self.block = None
            thread.choose_block()
            update_dispatcher()


def backend(
    *, route: Route | None = None, math: Math | None = None, algorithm: Algorithm | None = None
) -> AbstractContextManager[Report]:
    """Runs on dnnb what this thread asks of PyTorch inside the block, and counts where each call ran.

    route chooses between oneDNN and dnnb's own kernels. math="bf16" lets products round their float32 factors to
    bfloat16, "fast" lets large products multiply 16-bit integers, "int8" also lets quantized layers round their inputs
    to 8 bits, and "default" forbids any rounding. Convolutions may use Winograd's method under algorithm="winograd",
    and under math="fast" or "int8" unless algorithm="direct". None keeps what an enclosing block or enable() has set,
    or else follows PyTorch.
    """
    return _BlockGuard(_checked(route, math, algorithm))
