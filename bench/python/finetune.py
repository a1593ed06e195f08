#!/usr/bin/env python3
"""Times the step of examples/finetune_gpt2.py (forward, backward and AdamW) on PyTorch and on dnnb, turn by turn."""

import argparse
import inspect
import sys
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from turns import Side, Times, Work, cpu_has_bf16, positive, print_heading, print_rows, time_in_turns

import dnnb.torch

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
from finetune_gpt2 import Trainer, load_batches


class Case(NamedTuple):
    dtype: torch.dtype
    batch: int
    length: int
    turns: int


# Without bf16 instructions PyTorch takes a good part of a second for each token, so --type bf16 is small.
CASES = {"f32": Case(torch.float32, 2, 256, 7), "bf16": Case(torch.bfloat16, 1, 32, 3)}


def measure(case: Case, math: Literal["default", "bf16"]) -> Times:
    """Both sides train one model, so they work on the same memory."""
    trainer = Trainer(case.dtype)
    batches = load_batches(inspect.getsource(argparse), 1 + case.turns, case.batch, case.length)

    def stepper() -> Work:
        tokens = cycle(batches)
        return lambda: trainer.step(next(tokens))

    sides = {"dnnb": Side(stepper(), partial(dnnb.torch.backend, math=math)), "PyTorch": Side(stepper())}
    return time_in_turns(sides, case.turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--type", choices=CASES, help="this case alone (default: f32, and bf16 if the CPU has it)")
    parser.add_argument("--math", choices=["default", "bf16"], default="default", help="dnnb's alone, not PyTorch's")
    for size in "batch", "length", "turns":
        parser.add_argument(f"--{size}", type=positive, help="in place of the case's own")
    arguments = vars(parser.parse_args())
    only, math = arguments.pop("type"), arguments.pop("math")

    print_heading(torch.__version__, torch.get_num_threads())
    usual = list(CASES) if cpu_has_bf16() else ["f32"]
    for name in [only] if only else usual:
        case = CASES[name]._replace(**{size: value for size, value in arguments.items() if value})
        print_rows(f"gpt2/step/{name}/{case.batch}x{case.length}, {math} math", measure(case, math))


if __name__ == "__main__":
    main()
