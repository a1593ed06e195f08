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
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen
from tempfile import NamedTemporaryFile
from typing import Any

LAYERS, WIDTH, HIDDEN, VOCABULARY, HEADS, KV_HEADS = 30, 576, 1536, 49152, 9, 3
LEARNING_RATE = 1e-4
SIZES = (4, 128), (1, 1024)
LOSS_TOLERANCE = 0.01  # before and after one update, which lowers it by ten times as much. Later, roundings add up

# While it is timed, PyTorch keeps the memory that it frees, and so takes no page faults.
KEEPING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}
# While its peak is measured it gives that back at once, and so leaves no holes.
RETURNING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 17)}


class Side:
    def __init__(self, stack: ExitStack, command: list[object], environment: dict[str, str]) -> None:
        process = Popen([str(word) for word in command], stdin=PIPE, stdout=PIPE, env=os.environ | environment)
        self.process: Any = stack.enter_context(process)
        self.greeting = self.read_line().split()
        self.seconds: list[float] = []
        self.loss = 0.0

    def read_line(self) -> str:
        line: str = self.process.stdout.readline().decode()
        if not line:
            sys.exit(f"{' '.join(self.process.args)} ended with status {self.process.wait()}")
        return line

    def step(self) -> None:
        time.sleep(0.3)  # for the threads of the side before to stop spinning
        start = time.perf_counter()
        os.write(self.process.stdin.fileno(), b"\n")
        self.loss = float(self.read_line())
        self.seconds.append(time.perf_counter() - start)

    def mebibytes(self, name: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{name}:\s*(\d+) kB", status)[0]) / 1024


def start_dnnb(stack: ExitStack, program: str, batch: int, length: int, is_mixed: bool, parameters: Any) -> Side:
    sizes = {"layers": LAYERS, "width": WIDTH, "hidden": HIDDEN, "vocabulary": VOCABULARY, "heads": HEADS}
    sizes |= {"kv-heads": KV_HEADS, "batch": batch, "context": length}
    flags = [f"--{name}={size}" for name, size in sizes.items()]
    side = Side(stack, [program, "--llama", *["--bf16"] * is_mixed, f"--learning-rate={LEARNING_RATE}", *flags], {})
    parameters.write(side.process.stdout.read(4 * int(side.greeting[1])))
    parameters.flush()
    return side


def peak_of(command: list[object]) -> float:
    """Above what Python and PyTorch take before there is a model. The first step makes the optimizer's state."""
    with ExitStack() as stack:
        side = Side(stack, command, RETURNING_MEMORY)
        before = side.mebibytes("VmRSS")
        side.step()
        side.step()
        return side.mebibytes("VmHWM") - before


def compare(program: str, batch: int, length: int, is_mixed: bool, turns: int) -> None:
    with ExitStack() as stack:
        parameters = stack.enter_context(NamedTemporaryFile())
        ours = start_dnnb(stack, program, batch, length, is_mixed, parameters)
        command = [sys.executable, Path(__file__).with_name("llama_peer.py"), parameters.name, batch, length, int(is_mixed)]
        their_peak = peak_of([*command, 0])
        peers = {name: Side(stack, [*command, i], KEEPING_MEMORY) for i, name in enumerate(("eager", "compiled"))}
        for turn in range(2 + turns):
            for side in ours, *peers.values():
                side.step()
            if turn < 2 and not all(abs(peer.loss - ours.loss) <= LOSS_TOLERANCE for peer in peers.values()):
                sys.exit(f"dnnb's loss is {ours.loss}, and PyTorch's are {[peer.loss for peer in peers.values()]}")

        print(f"{batch}x{length} tokens in {'mixed precision' if is_mixed else 'f32'}")
        print(f"  dnnb ({ours.greeting[0]}): {median(ours.seconds[2:]):.2f} s a step, to a loss of {ours.loss:.4f}")
        for name, peer in peers.items():
            ratios = [theirs / own for theirs, own in zip(peer.seconds[2:], ours.seconds[2:], strict=True)]
            print(
                f"  PyTorch {peer.greeting[0]}, {name}: {median(peer.seconds[2:]):.2f} s, to {peer.loss:.4f};"
                f" a speed-up of {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            )
        peak = ours.mebibytes("VmHWM")
        print(
            f"  a peak of {peak:.0f} MiB against eager PyTorch's {their_peak:.0f}: {peak / their_peak:.2f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="dnnb_bench_llama, which `make bench-llama` builds and names")
    parser.add_argument("--f32", action="store_true", help="in the place of bf16, for a CPU that lacks it")
    parser.add_argument("--turns", type=int, choices=range(1, 100), default=5, metavar="N", help="steps to time")
    arguments = parser.parse_args()
    for batch, length in SIZES:
        compare(arguments.program, batch, length, not arguments.f32, arguments.turns)


if __name__ == "__main__":
    main()
