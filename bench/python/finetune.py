#!/usr/bin/env python3
"""Times the step of examples/finetune_gpt2.py (forward, backward and AdamW) on PyTorch and on dnnb, turn by turn."""

import argparse
import inspect
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

import torch

import dnnb.torch

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
from finetune_gpt2 import Trainer, load_batches


class Case(NamedTuple):
    dtype: torch.dtype
    batch: int
    length: int
    turns: int


# Without bf16 instructions PyTorch takes a good part of a second for each token, so that case is small.
CASES = {"f32": Case(torch.float32, 2, 256, 7), "bf16": Case(torch.bfloat16, 1, 32, 3)}
SIDES = "PyTorch", "dnnb"


def measure(case: Case, math: Literal["default", "bf16"]) -> dict[str, list[float]]:
    """The seconds of each turn. Both train one model, so they work on the same memory."""
    trainer = Trainer(case.dtype)
    batches = load_batches(inspect.getsource(argparse), 1 + case.turns, case.batch, case.length)
    seconds: dict[str, list[float]] = {name: [] for name in SIDES}
    for turn, tokens in enumerate(batches):
        for name in sorted(SIDES, reverse=turn % 2 == 1):
            start = time.perf_counter()
            with dnnb.torch.backend(math=math) if name == "dnnb" else nullcontext():
                trainer.step(tokens)
            if turn:  # the first turn makes the optimizer's state and each side's kernels
                seconds[name].append(time.perf_counter() - start)
    return seconds


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--type", choices=CASES, help="this case alone")
    parser.add_argument("--math", choices=["default", "bf16"], default="default", help="dnnb's alone, not PyTorch's")
    for size in "batch", "length", "turns":
        parser.add_argument(f"--{size}", type=positive, help="in place of the case's own")
    arguments = vars(parser.parse_args())
    only, math = arguments.pop("type"), arguments.pop("math")

    versions = f"PyTorch {torch.__version__}, dnnb {dnnb.__version__} ({dnnb.isa()}, {math} math)"
    print(f"{versions}, {torch.get_num_threads()} threads")
    print("type    tokens  PyTorch s     dnnb s  speed-up  (lowest and highest of the turns)")
    for name in [only] if only else CASES:
        case = CASES[name]._replace(**{size: value for size, value in arguments.items() if value})
        seconds = measure(case, math)
        ratios = [theirs / ours for theirs, ours in zip(seconds["PyTorch"], seconds["dnnb"], strict=True)]
        print(
            f"{name:4} {f'{case.batch} x {case.length}':>9} {median(seconds['PyTorch']):10.3f}"
            f" {median(seconds['dnnb']):10.3f} {median(ratios):9.2f}  ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
