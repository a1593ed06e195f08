#!/usr/bin/env python3
"""Times unmodified training steps under dnnb.torch.enable(math="fast"), turn by turn with their peers.

The peers are dnnb's default math, PyTorch in f32 and, on a CPU with bf16, PyTorch under autocast. Every side has f32
parameters and PyTorch's fused AdamW. One case downloads SmolLM2-135M (270 MB) the first time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import models
import torch
from transformers import ResNetConfig, ResNetForImageClassification
from turns import Side, Work, cpu_has_bf16, summary_cells
from workloads.images import diffusion_step
from workloads.steps import training

TRANSFORMERS, CONVOLUTIONAL = "transformers", "convolutional networks"
LAYOUTS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}


class Case(NamedTuple):
    family: str
    prepare: Callable[[torch.dtype], Work]  # for any type but f32, the forward pass is under autocast


def step_of(make: Callable[[], tuple[Any, dict[str, Any]]], dtype: torch.dtype) -> Work:
    model, batch = make()
    return training(model.float(), lambda: model(**batch).loss, dtype)


def resnet50() -> Any:
    return ResNetForImageClassification(ResNetConfig(num_labels=1000))


CASES = {
    **{
        make.__name__: Case(TRANSFORMERS, partial(step_of, make))
        for make in (models.smollm2, models.distilbert, models.t5_small, models.vit_base)
    },
    **{
        f"{make.__name__}/{name}": Case(CONVOLUTIONAL, partial(step_of, partial(models.with_images, make, layout)))
        for make in (models.resnet18, resnet50)
        for name, layout in LAYOUTS.items()
    },
    "diffusion U-Net, 128 to 512 channels": Case(CONVOLUTIONAL, partial(diffusion_step, width=128)),
}


def sides_of(case: Case) -> dict[str, Side]:
    torch.manual_seed(0)
    step = case.prepare(torch.float32)
    sides = {
        "dnnb": Side(step, partial(models.enabled, math="fast")),
        "dnnb, default math": Side(step, models.enabled),
        "PyTorch, f32": Side(step),
    }
    if cpu_has_bf16():
        sides["PyTorch, bf16 autocast"] = Side(case.prepare(torch.bfloat16))
    return sides


def print_summary(ratios: dict[tuple[str, str], dict[str, float]]) -> None:
    print("\n| family | peer | cases | geometric mean | worst | worst case |")
    print("| --- | --- | ---: | ---: | ---: | --- |")
    for (family, peer), cases in ratios.items():
        print(f"| {family} | {peer} {summary_cells(cases)}")


def main() -> None:
    names, turns = models.begin(__doc__, list(CASES))
    ratios: dict[tuple[str, str], dict[str, float]] = {}
    for name in names:
        for peer, ratio in models.compete(name, sides_of(CASES[name]), turns).items():
            ratios.setdefault((CASES[name].family, peer), {})[name] = ratio
    print_summary(ratios)


if __name__ == "__main__":
    main()
