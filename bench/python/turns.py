"""The timing loop of every benchmark in Python, and what else they share: flags, the choice of bf16 and the table."""

import argparse
import ctypes
import re
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import dnnb

Work = Callable[[], object]
Times = dict[str, list[float]]  # for each side, its seconds for a call in each turn

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's <malloc.h>

# Far above the clock's step and the time to wake a thread.
MIN_BATCH_SECONDS = 0.02
# Calls that are shorter than a batch cost little to time, so they get this many times the turns.
SHORT_CALL_FACTOR = 5
# A side's first call finds cold caches and sleeping threads, which can cost it 0.3 ms. Only a longer call hides that.
MIN_COLD_SECONDS = 0.01


def time_in_python(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return time.perf_counter() - start


class Side(NamedTuple):
    work: Work
    context: Callable[[], AbstractContextManager[object]] = nullcontext  # entered for each turn, and not timed
    time_batch: Callable[[Work, int], float] = time_in_python


def take_turn(side: Side, batch_seconds: float = MIN_BATCH_SECONDS) -> float:
    """Seconds for a call. Batches double until one is long enough, so the shorter ones are its warm-up."""
    calls = 1
    with side.context():
        seconds = side.time_batch(side.work, calls)
        if seconds < MIN_COLD_SECONDS:
            seconds = side.time_batch(side.work, calls)
        while seconds < batch_seconds:
            calls *= 2
            seconds = side.time_batch(side.work, calls)
    return seconds / calls


def take_round(sides: Mapping[str, Side], times: Times, batch_seconds: float = MIN_BATCH_SECONDS) -> None:
    """Adds a turn of each side to times. Odd rounds go backwards, so that nobody always follows the same side."""
    names = list(sides)
    for name in reversed(names) if len(times[names[0]]) % 2 else names:
        times[name].append(take_turn(sides[name], batch_seconds))


def time_in_turns(sides: Mapping[str, Side], turns: int, *, is_warm: bool = False) -> Times:
    """Unless the sides are warm, a round that does not count comes first, to build their kernels and their state."""
    times: Times = {name: [] for name in sides}
    if not is_warm:
        for side in sides.values():
            take_turn(side)
    for turn in range(SHORT_CALL_FACTOR * turns):
        if turn == turns and max(median(seconds) for seconds in times.values()) >= MIN_BATCH_SECONDS:
            break
        take_round(sides, times)
    return times


def require_one_python_thread() -> None:
    """With another, dnnb's kernels stay in the dispatcher when dnnb is off, and would slow the PyTorch side's calls."""
    if others := [thread.name for thread in threading.enumerate() if thread is not threading.current_thread()]:
        sys.exit(f"PyTorch cannot be timed fairly while these Python threads run: {', '.join(others)}")


def keep_freed_memory() -> None:
    """Otherwise each large result is fresh from the system, and its page faults hide the work."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)


def cpu_has_bf16() -> bool:
    """Without the instructions, PyTorch's bf16 products take minutes."""
    return dnnb.isa() == "avx512" and "avx512_bf16" in Path("/proc/cpuinfo").read_text().split()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def choose_cases(description: str, names: list[str], *, turns: int) -> tuple[list[str], int]:
    """Reads the command line. Returns the names of the chosen cases, and the turns."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("patterns", nargs="*", default=[""], help="regular expressions; a case's name must match one")
    parser.add_argument(
        "--turns", type=positive, default=turns, help="for each side; short cases take five times as many"
    )
    parser.add_argument("--list", action="store_true", help="print the cases' names and run nothing")
    arguments = parser.parse_args()
    try:
        names = [name for name in names if any(re.search(pattern, name) for pattern in arguments.patterns)]
    except re.error as error:
        parser.error(f"pattern: {error}")
    if not names:
        parser.error("no case matches; --list prints their names")
    if arguments.list:
        print(*names, sep="\n")
        parser.exit()
    return names, arguments.turns


def versions(pytorch_version: str, threads: int) -> str:
    onednn = ".".join(map(str, dnnb.onednn_version()))
    return f"dnnb {dnnb.__version__} ({dnnb.isa()}), oneDNN {onednn}, PyTorch {pytorch_version}, threads: {threads}"


def print_heading(pytorch_version: str, threads: int) -> None:
    print(f"{versions(pytorch_version, threads)}\n")
    print(f"| {'case':60} | {'peer':24} |   dnnb, ms |   peer, ms | ratio | range |")
    print("| --- | --- | ---: | ---: | ---: | --- |", flush=True)


def print_rows(case: str, times: Times) -> None:
    """A row for each side but "dnnb". Its ratio is the median of the rounds' ratios."""
    ours = times["dnnb"]
    for peer, theirs in times.items():
        if peer == "dnnb":
            continue
        ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
        print(
            f"| {case:60} | {peer:24} | {1e3 * median(ours):10.4g} | {1e3 * median(theirs):10.4g}"
            f" | {median(ratios):5.2f} | {min(ratios):.2f} to {max(ratios):.2f} |",
            flush=True,
        )


def summary_cells(ratios: dict[str, float]) -> str:
    worst, mean = min(ratios, key=lambda name: ratios[name]), geometric_mean(ratios.values())
    return f"| {len(ratios)} | {mean:.2f} | {ratios[worst]:.2f} | {worst} |"
