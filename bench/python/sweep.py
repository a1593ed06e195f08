#!/usr/bin/env python3
"""Times every operation beside PyTorch on fresh random shapes, and lists the worst cases first.

A ratio is PyTorch's time over dnnb's. The ways to dnnb are c (the C call alone), array (the array functions) and enable
(PyTorch's own call under dnnb.torch.enable()). docs/sweep.md has the method.
"""

import argparse
import itertools
import os
import random
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

import torch
from sweep_cases import OPERATIONS, Case
from sweep_cases.draw import PASSES, TYPES
from sweep_timing import WAYS, Disagreement, PyTorchIsWrong, Timing, time_case
from turns import cpu_has_bf16, keep_freed_memory, positive, versions

LONG_SECONDS = 50e-6  # of PyTorch's call. Below it, the fixed cost of a call matters as much as its kernel.
LEVEL = 0.95  # closer to 1 than this, a ratio changes sides from run to run
BUSY_CORES = 0.25  # other processes that take more than this interrupt most long calls


def parse_case(text: str) -> Case:
    case = Case(*text.split("/"))
    operation = OPERATIONS.get(case.operation)
    if not operation or case.direction not in operation.passes or case.type not in operation.types:
        raise ValueError(text)
    return case


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The operations: {', '.join(OPERATIONS)}.")
    types = ["f32", "s8", *(["bf16"] if cpu_has_bf16() else [])]
    add = parser.add_argument
    add("operations", nargs="*", metavar="OPERATION", help="regular expressions for whole names, such as 'conv.*'")
    add("--pass", dest="passes", nargs="+", choices=PASSES, default=PASSES)
    add("--type", dest="types", nargs="+", choices=TYPES, default=types, help=f"default: {' '.join(types)}")
    add("--way", dest="ways", nargs="+", choices=WAYS, default=WAYS)
    add("--seconds", type=float, help="stop after so long (default: 180, unless --cases is given)")
    add("--cases", type=positive, help="stop after so many")
    add("--case-seconds", type=float, default=0.5, help="how long a case may take to settle (default: 0.5)")
    add("--seed", type=int, default=random.randrange(10**6), help="draw the cases of an earlier run with these filters")
    add("--case", nargs="+", type=parse_case, help="run only these, such as mm/forward/f32/123")
    add("--worst", type=int, default=20, help="how many long calls to list, and how many short ones (default: 20)")
    add("--threads", type=positive, default=torch.get_num_threads())
    arguments = parser.parse_args()
    if arguments.seconds is None:
        arguments.seconds = float("inf") if arguments.cases or arguments.case else 180
    arguments.kinds = [
        (name, direction, type_name)
        for name, operation in OPERATIONS.items()
        if any(re.fullmatch(pattern, name) for pattern in arguments.operations or [".*"])
        for direction, type_name in itertools.product(operation.passes, operation.types)
        if direction in arguments.passes and type_name in arguments.types
    ]
    if not arguments.kinds:
        parser.error("no operation passes these filters")
    return arguments


def draw_cases(kinds: Sequence[tuple[str, str, str]], seed: int) -> Iterator[Case]:
    """Without end, in rounds that have each kind once."""
    generator = random.Random(seed)
    while True:
        for kind in generator.sample(kinds, len(kinds)):
            yield Case(*kind, str(generator.randrange(10**6)))


def is_long(timing: Timing) -> bool:
    return timing.pytorch_seconds >= LONG_SECONDS


def print_worst(title: str, timings: Iterable[Timing], count: int) -> None:
    """A line for each case, with all its ways. These are no Markdown table, so the report does not copy them."""
    cases = [list(ways) for _, ways in itertools.groupby(timings, lambda timing: timing.case)]

    def deciding(ways: list[Timing]) -> Timing:
        """A short call of an array function is mostly Python."""
        return min(ways, key=lambda each: (each.way == "array" and not is_long(each), each.ratio))

    if cases and count:
        print(f"{title}, the worst first:")
        for ways in sorted(cases, key=lambda ways: deciding(ways).ratio)[:count]:
            worst = deciding(ways)
            ratios = "  ".join(f"{each.way} {each.ratio:4.2f}" for each in ways)
            times = f"{1e6 * worst.seconds:.1f} us, PyTorch {1e6 * worst.pytorch_seconds:.1f}"
            print(f"  {ratios}  {worst.case}  {worst.shapes}  ({times}; {worst.kernel})")
        print()


def summarize(timings: Sequence[Timing]) -> list[str]:
    ratios = [timing.ratio for timing in timings]
    if not ratios:
        return ["0", "", "", ""]
    share = sum(ratio >= LEVEL for ratio in ratios) / len(ratios)
    return [str(len(ratios)), f"{geometric_mean(ratios):.2f}", f"{min(ratios):.2f}", f"{share:.0%}"]


def print_summary(timings: Sequence[Timing]) -> None:
    columns = ["mean", "worst", f"at {LEVEL}"]
    heading = ["operation", "way", "long calls", *columns, "short calls", *(f"{each}, short" for each in columns)]
    rows = [[*heading, "most us added"], ["---", "---", *["---:"] * 9]]
    for name, way in itertools.product([*OPERATIONS, "all"], WAYS):
        if chosen := [each for each in timings if each.way == way and name in (each.case.operation, "all")]:
            long, short = [each for each in chosen if is_long(each)], [each for each in chosen if not is_long(each)]
            added = f"{1e6 * max(0, *(each.seconds - each.pytorch_seconds for each in short)):.1f}" if short else ""
            rows.append([name, way, *summarize(long), *summarize(short), added])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("|", " | ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)), "|")


def seconds_of_other_processes() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - time.process_time()


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(arguments.threads)
    keep_freed_memory()
    print(f"{versions(torch.__version__, arguments.threads)}, seed: {arguments.seed}\n", flush=True)

    timings: list[Timing] = []
    disagreements, start, others_before = [], time.monotonic(), seconds_of_other_processes()
    for case in itertools.islice(arguments.case or draw_cases(arguments.kinds, arguments.seed), arguments.cases):
        try:
            timings += time_case(case, arguments.ways, arguments.case_seconds)
        except PyTorchIsWrong as error:
            print(f"Not timed, since PyTorch's result differs from its own in f64: {error}", file=sys.stderr)
        except Disagreement as error:
            disagreements.append(f"Not timed, since the results differ: {error}")
        except Exception:
            print(f"{case} failed:", file=sys.stderr)
            raise
        if time.monotonic() - start > arguments.seconds:
            break

    print_worst(
        f"Long calls ({1e6 * LONG_SECONDS:.0f} us or more in PyTorch)", filter(is_long, timings), arguments.worst
    )
    print_worst("Short calls", itertools.filterfalse(is_long, timings), arguments.worst)
    print_summary(timings)
    if (cores := (seconds_of_other_processes() - others_before) / (time.monotonic() - start)) > BUSY_CORES:
        print(f"\nOther processes took {cores:.1f} cores during this run, so its times are not to be trusted.")
    sys.exit("\n".join(disagreements) or None)


if __name__ == "__main__":
    main()
