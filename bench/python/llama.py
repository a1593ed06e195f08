#!/usr/bin/env python3
"""Times a training step of a Llama of SmolLM2-135M's size: the example's in C, and PyTorch's, eager and compiled.

Each side is a process, so that it has its own threads and its own peak of memory. They take turns, from the same
parameters, and must agree on the loss. It needs about 12 GiB.
"""

import argparse
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from turns import Side, Times, cpu_has_bf16, positive, print_heading, print_rows, time_in_turns

LAYERS, WIDTH, HIDDEN, VOCABULARY, HEADS, KV_HEADS = 30, 576, 1536, 49152, 9, 3
LEARNING_RATE = 1e-4
SIZES = {"4x128": (4, 128), "1x1024": (1, 1024)}  # batch and length
MODES = {"f32": "--math=default", "bf16": "--bf16", "fast": "--math=fast"}  # dnnb's, and their flags
LOSS_TOLERANCE = 0.01  # before and after one update, which lowers it by ten times as much. Later, roundings add up
SPIN_SECONDS = 0.3  # above the 200 ms for which LLVM's idle OpenMP threads spin

# While it is timed, PyTorch keeps the memory that it frees, and so takes no page faults.
KEEPING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}
# While its peak is measured it gives that back at once, and so leaves no holes.
RETURNING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 17)}


class Trainer:
    """A process that takes a step for each line of input."""

    def __init__(self, stack: ExitStack, command: list[object], environment: dict[str, str]) -> None:
        process = Popen([str(word) for word in command], stdin=PIPE, stdout=PIPE, env=os.environ | environment)
        self.process: Any = stack.enter_context(process)
        self.greeting = self.read_line().split()
        self.loss = 0.0

    def read_line(self) -> str:
        line: str = self.process.stdout.readline().decode()
        if not line:
            sys.exit(f"{' '.join(self.process.args)} ended with status {self.process.wait()}")
        return line

    def step(self) -> None:
        os.write(self.process.stdin.fileno(), b"\n")
        self.loss = float(self.read_line())

    def mebibytes(self, name: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{name}:\s*(\d+) kB", status)[0]) / 1024


class Result(NamedTuple):
    times: Times
    peak: float  # MiB
    eager_peak: float
    pytorch_version: str
    threads: int


@contextmanager
def after_a_pause() -> Iterator[None]:
    time.sleep(SPIN_SECONDS)
    yield


def start_dnnb(stack: ExitStack, program: str, batch: int, length: int, mode: str, parameters: Any) -> Trainer:
    sizes = {"layers": LAYERS, "width": WIDTH, "hidden": HIDDEN, "vocabulary": VOCABULARY, "heads": HEADS}
    sizes |= {"kv-heads": KV_HEADS, "batch": batch, "context": length}
    flags = [f"--{name}={size}" for name, size in sizes.items()]
    trainer = Trainer(stack, [program, "--llama", MODES[mode], f"--learning-rate={LEARNING_RATE}", *flags], {})
    parameters.write(trainer.process.stdout.read(4 * int(trainer.greeting[1])))
    parameters.flush()
    return trainer


def peak_of(command: list[object]) -> float:
    """Above what Python and PyTorch take before there is a model. The first step makes the optimizer's state."""
    with ExitStack() as stack:
        trainer = Trainer(stack, command, RETURNING_MEMORY)
        before = trainer.mebibytes("VmRSS")
        trainer.step()
        trainer.step()
        return trainer.mebibytes("VmHWM") - before


def compare(program: str, batch: int, length: int, mode: str, peers_type: str, turns: int) -> Result:
    with ExitStack() as stack:
        parameters = stack.enter_context(NamedTemporaryFile())
        ours = start_dnnb(stack, program, batch, length, mode, parameters)
        peer = [
            sys.executable,
            Path(__file__).with_name("llama_peer.py"),
            parameters.name,
            batch,
            length,
            int(peers_type == "bf16"),
        ]
        eager_peak = peak_of([*peer, 0])
        eager, compiled = (Trainer(stack, [*peer, is_compiled], KEEPING_MEMORY) for is_compiled in (0, 1))
        trainers = {"dnnb": ours, "PyTorch, eager": eager, "PyTorch, compiled": compiled}
        for _ in range(2):
            for trainer in trainers.values():
                trainer.step()
            if not all(abs(trainer.loss - ours.loss) <= LOSS_TOLERANCE for trainer in (eager, compiled)):
                sys.exit(f"dnnb's loss is {ours.loss}, and PyTorch's are {eager.loss} and {compiled.loss}")

        sides = {name: Side(trainer.step, after_a_pause) for name, trainer in trainers.items()}
        times = time_in_turns(sides, turns, is_warm=True)
        return Result(times, ours.mebibytes("VmHWM"), eager_peak, eager.greeting[0], int(eager.greeting[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="dnnb_bench_llama, which `make bench-llama` builds and names")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--f32", action="store_true", help="in place of bf16, which is the default if the CPU has it")
    choice.add_argument("--fast", action="store_true", help="f32 tensors under DNNB_MATH_FAST, against f32 and bf16")
    parser.add_argument("--turns", type=positive, default=5, metavar="N", help="steps to time")
    parser.add_argument("--tokens", choices=SIZES, help="this size alone")
    arguments = parser.parse_args()
    types = ["f32", "bf16"] if cpu_has_bf16() and not arguments.f32 else ["f32"]
    contests = [("fast", each) for each in types] if arguments.fast else [(types[-1], types[-1])]

    results: dict[str, Result] = {}
    for size, (mode, peers_type) in product([arguments.tokens] if arguments.tokens else SIZES, contests):
        result = compare(arguments.program, *SIZES[size], mode, peers_type, arguments.turns)
        if not results:
            print_heading(result.pytorch_version, result.threads)
        case = f"a step on {size} tokens, {mode}" + (f" against {peers_type}" if mode != peers_type else "")
        results[case] = result
        print_rows(case, result.times)
    print("\n| case | dnnb's peak, MiB | eager PyTorch's peak, MiB |\n| --- | ---: | ---: |")
    for case, result in results.items():
        print(f"| {case} | {result.peak:.0f} | {result.eager_peak:.0f} |")


if __name__ == "__main__":
    main()
