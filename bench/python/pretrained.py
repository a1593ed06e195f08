"""The pretrained models of curves.py. As a program, it fine-tunes one and prints the loss on held-out examples."""

import argparse
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoTokenizer, ResNetForImageClassification
from turns import positive

import dnnb.torch
from dnnb._options import Math

SMOLLM, RESNET = "HuggingFaceTB/SmolLM2-135M-Instruct", "microsoft/resnet-18"
TEXT, IMAGES = Path("/usr/share/games/fortunes/computers"), Path("/usr/share/datasets/fashion-mnist")
SIDE, CLASSES = 64, 10
REPORTS = 10


class Task(NamedTuple):
    model: Any
    loss: Callable[[Tensor], Tensor]  # of the examples with these indices
    examples: int
    held_out: int  # the last of them
    batch: int
    learning_rate: float


def smollm2(text: str | None = None, length: int = 128) -> Task:
    """An example is so many tokens of the text, by default the demo's."""
    model = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32, use_cache=False)
    tokens = AutoTokenizer.from_pretrained(SMOLLM)(text or TEXT.read_text("utf-8"), verbose=False)["input_ids"]
    rows = torch.tensor(tokens).unfold(0, length, length)
    return Task(model, lambda some: model(rows[some], labels=rows[some]).loss, len(rows), 4, 1, 5e-5)


def read_idx(name: str, rank: int) -> Tensor:
    content = gzip.decompress((IMAGES / f"train-{name}-idx{rank}-ubyte.gz").read_bytes())
    shape = np.frombuffer(content, ">u4", count=rank, offset=4).tolist()
    return torch.tensor(np.frombuffer(content, np.uint8, offset=4 * (1 + rank))).view(shape)


def resnet18() -> Task:
    """An example is an image of Fashion-MNIST, enlarged to SIDE pixels. The model gets a new last layer."""
    model: Any = ResNetForImageClassification.from_pretrained(RESNET, num_labels=CLASSES, ignore_mismatched_sizes=True)
    model.to(memory_format=torch.channels_last)
    images, labels = read_idx("images", 3), read_idx("labels", 1).long()

    def loss(some: Tensor) -> Any:
        grey = functional.interpolate(images[some, None] / 127.5 - 1, SIDE, mode="bilinear")
        colour = grey.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        return model(colour, labels=labels[some]).loss

    return Task(model, loss, len(images), 256, 32, 3e-4)


TASKS: dict[str, Callable[[], Task]] = {"smollm2": smollm2, "resnet18": resnet18}


def gradient_errors(task: Task, examples: Tensor) -> dict[Math, float]:
    """For each math, the relative error of the gradient by all parameters, in the 2-norm, against PyTorch's f32."""

    def gradients() -> tuple[Tensor, ...]:
        return torch.autograd.grad(task.loss(examples), list(task.model.parameters()))

    def norm(parts: Any) -> float:
        return float(torch.stack([part.norm(dtype=torch.float64) for part in parts]).norm())

    expected, errors = gradients(), {}
    for math in get_args(Math):
        with dnnb.torch.backend(math=math):
            actual = gradients()
        errors[math] = norm(map(torch.sub, actual, expected)) / norm(expected)
    return errors


def fine_tune(task: Task, steps: int) -> None:
    """AdamW, at a rate that falls in a straight line to 0."""
    optimizer = torch.optim.AdamW(task.model.parameters(), task.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    seen = task.examples - task.held_out
    for step in range(1, steps + 1):
        task.model.train()
        task.loss(torch.randint(seen, (task.batch,))).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step * REPORTS // steps > (step - 1) * REPORTS // steps:
            task.model.eval()
            with torch.no_grad():
                print(f"step {step}/{steps}   loss {task.loss(torch.arange(seen, task.examples)):.6f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--math", choices=get_args(Math), default="default")
    parser.add_argument("--seed", type=int, default=1, help="for the batches, and any new layer")
    parser.add_argument("--steps", type=positive, default=200)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    dnnb.torch.enable(math=arguments.math)
    fine_tune(TASKS[arguments.task](), arguments.steps)


if __name__ == "__main__":
    main()
