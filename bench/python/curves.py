#!/usr/bin/env python3
"""Shows that math="fast" trains as f32 does: a pretrained model's gradient, and the loss curves of five trainings.

Each training runs four times: in f32 with seeds 1 and 2, and under "fast" and "bf16" with seed 1. A run's distance is
the root mean square of its curve's differences from that of f32 with seed 1. "fast" passes if its distance is at most
that of f32 with seed 2, which is the spread between seeds.

Finished runs are kept in build/curves/, and are not run again until that is deleted.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from math import dist, sqrt
from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

import pretrained
import torch
from turns import positive, versions

ROOT = Path(__file__).resolve().parents[2]
SAVED, DEMOS = ROOT / "build/curves", ROOT / "build/release/examples"
FINE_TUNE = [sys.executable, pretrained.__file__]
MAX_GRADIENT_ERROR = 3e-3

# Each has its math and its seed. The first is the reference.
VARIANTS = {"f32": ("default", 1), "f32, seed 2": ("default", 2), "fast": ("fast", 1), "bf16": ("bf16", 1)}

# A line of DNNB_VERBOSE about a call that multiplies matrices. A backward call names the last of its kernels.
PRODUCT = re.compile(r"dnnb_(?:matmul|gemm|contract|einsum|linear|convolution)\w* .* kernel=(\S+)")


class Training(NamedTuple):
    name: str  # of its saved runs
    command: list[str]  # takes --math and --seed, and prints lines such as "step 20/200   loss 3.1"


class Run(NamedTuple):
    lines: list[str]  # what it printed
    kernels: dict[str, int]  # how many of its products ran on each

    @property
    def losses(self) -> list[float]:
        return [float(found[1]) for line in self.lines if (found := re.match(r"(?:step|epoch) .* loss (\S+)", line))]


def trainings(steps: int) -> dict[str, Training]:
    """By their titles."""
    return {
        "SmolLM2-135M, held-out loss": Training(f"smollm2-{steps}", [*FINE_TUNE, "smollm2", f"--steps={steps}"]),
        "ResNet-18, held-out loss": Training(f"resnet18-{steps}", [*FINE_TUNE, "resnet18", f"--steps={steps}"]),
        "make demo, training loss": Training("demo", [str(DEMOS / "fashion_mnist")]),
        "make demo-resnet, training loss": Training("demo-resnet", [str(DEMOS / "fashion_mnist_resnet")]),
        "make demo-gpt, training loss": Training("demo-gpt", [str(DEMOS / "train_gpt"), "--sample=0"]),
    }


def traced(command: list[str]) -> Run:
    """The trace is long, so it is read as it comes. The rest is short enough to wait in its pipe."""
    complaints, kernels = [], Counter[str]()
    with Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=os.environ | {"DNNB_VERBOSE": "1"}) as process:
        for line in process.stderr or ():
            if product := PRODUCT.match(line):
                kernels[product[1]] += 1
            elif " kernel=" not in line:
                complaints.append(line)
        output, _ = process.communicate()
    if process.returncode:
        sys.exit(f"{''.join(complaints)}{' '.join(command)} ended with status {process.returncode}")
    return Run(output.splitlines(), dict(kernels))


def saved_or_new(training: Training, math: str, seed: int) -> Run:
    path = SAVED / f"{training.name}-{math}-{seed}.json"
    if not path.exists():
        print(f"running {path.stem}", file=sys.stderr)
        run = traced([*training.command, f"--math={math}", f"--seed={seed}"])
        SAVED.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(run._asdict(), indent=1))
    return Run(**json.loads(path.read_text()))


def distance(run: Run, reference: Run) -> float:
    return dist(run.losses, reference.losses) / sqrt(len(reference.losses))


def report_gradient() -> bool:
    print("| tokens | relative error of SmolLM2's gradient: default | fast | bf16 |\n| ---: | ---: | ---: | ---: |")
    passes = True
    for batch, length in (1, 128), (2, 128), (4, 128), (1, 1024):
        errors = pretrained.gradient_errors(pretrained.smollm2(length=length), torch.arange(batch))
        cells = [f"{batch} x {length}", *[f"{errors[math]:.1e}" for math in ("default", "fast", "bf16")]]
        print(f"| {' | '.join(cells)} |", flush=True)
        passes &= errors["fast"] <= MAX_GRADIENT_ERROR
    return passes


def report_training(title: str, runs: dict[str, Run]) -> bool:
    """A run that never scaled a product shows nothing, so it does not pass."""
    reference, *others = runs.values()
    spread, fast, bf16 = (distance(run, reference) for run in others)
    kernels = runs["fast"].kernels
    scaled = sum(count for name, count in kernels.items() if "_scaled:" in name) / sum(kernels.values())
    verdict = "not tried" if scaled == 0 else "yes" if fast <= spread else "NO"
    print(f"| {title} | {spread:.1e} | {fast:.1e} | {bf16:.1e} | {scaled:.0%} | {verdict} |", flush=True)
    return verdict == "yes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=positive, default=200, help="of each fine-tuning")
    parser.add_argument("--svg", type=Path, default=ROOT / "docs/curves.svg", help="the chart to write")
    arguments = parser.parse_args()
    print(f"{versions(torch.__version__, torch.get_num_threads())}\n")
    passes = report_gradient()

    print("\n| training | distance: seed 2 | fast | bf16 | products scaled under fast | fast is within the spread |")
    print("| --- | ---: | ---: | ---: | ---: | --- |", flush=True)
    curves = {}
    for title, training in trainings(arguments.steps).items():
        runs = {variant: saved_or_new(training, *settings) for variant, settings in VARIANTS.items()}
        passes &= report_training(title, runs)
        curves[title] = {variant: run.losses for variant, run in runs.items()}
    (SAVED / "curves.json").write_text(json.dumps(curves))
    subprocess.run([sys.executable, ROOT / "bench/chart_curves.py", SAVED / "curves.json", arguments.svg], check=True)
    sys.exit(not passes)


if __name__ == "__main__":
    main()
