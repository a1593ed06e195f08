#!/usr/bin/env python3
"""Times whole models and single operators on PyTorch and under dnnb.torch.backend(), turn by turn.

The cases named workload/... run under dnnb.torch.enable(), with random weights, and end in a summary.
Some of the others download SmolLM2-135M (270 MB) and MiniLM (90 MB) the first time.
The bf16 cases need a CPU with bf16.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from operator import truediv
from statistics import median
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from tqdm import tqdm
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoTokenizer,
    DistilBertConfig,
    DistilBertForSequenceClassification,
    MobileNetV2Config,
    MobileNetV2ForImageClassification,
    ResNetConfig,
    ResNetForImageClassification,
    T5Config,
    T5ForConditionalGeneration,
    ViTConfig,
    ViTForImageClassification,
)
from transformers.utils import logging
from turns import (
    Side,
    Work,
    choose_cases,
    cpu_has_bf16,
    print_heading,
    print_rows,
    require_one_python_thread,
    summary_cells,
    time_in_turns,
)
from workloads import WORKLOADS, Workload

import dnnb.torch

SMOLLM, MINILM = "HuggingFaceTB/SmolLM2-135M-Instruct", "sentence-transformers/all-MiniLM-L6-v2"
SENTENCE = "A training framework links a library of kernels, and hopes that it never has to think of it again."
TYPES = {"f32": torch.float32} | ({"bf16": torch.bfloat16} if cpu_has_bf16() else {})


class Case(NamedTuple):
    name: str
    prepare: Callable[[], Work]
    on_dnnb: Callable[[], AbstractContextManager[object]] = dnnb.torch.backend
    is_summarized: bool = False


@contextmanager
def enabled(**settings: Any) -> Iterator[None]:
    dnnb.torch.enable(**settings)
    try:
        yield
    finally:
        dnnb.torch.disable()


def tiny(operator: Callable[[torch.Tensor], object]) -> Work:
    return partial(operator, torch.randn(4, 4))


def int8_product(m: int, k: int, n: int, is_transposed: bool) -> Work:
    a, b = (torch.randint(-128, 128, shape, dtype=torch.int8) for shape in ((m, k), (k, n)))
    return partial(torch._int_mm, a, b.T.contiguous().T if is_transposed else b)


def generating(dtype: torch.dtype) -> Work:
    model: Any = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=dtype)
    prompt = AutoTokenizer.from_pretrained(SMOLLM)(SENTENCE, return_tensors="pt")
    return partial(model.generate, **prompt, min_new_tokens=16, max_new_tokens=16, do_sample=False)


def embedding(dtype: torch.dtype) -> Work:
    model: Any = AutoModel.from_pretrained(MINILM, dtype=dtype)
    sentence = AutoTokenizer.from_pretrained(MINILM)(SENTENCE, return_tensors="pt")
    return torch.inference_mode()(partial(model, **sentence))


def training(dtype: torch.dtype, manner: str) -> Work:
    """A step on 2 x 128 tokens, with AdamW."""
    model: Any = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=dtype, use_cache=False)
    model.train()
    if manner == "checkpointed":
        model.gradient_checkpointing_enable()
    for layer in model.model.layers if manner == "compiled" else ():
        layer.compile()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    tokens = torch.randint(model.config.vocab_size, (2, 128))

    def step() -> None:
        model(input_ids=tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def padded(batch: int, length: int) -> dict[str, torch.Tensor]:
    """The sequences' lengths fall evenly from the whole to a half."""
    mask = torch.arange(length) < torch.linspace(length, length // 2, batch)[:, None]
    return {"input_ids": torch.randint(1, 30000, (batch, length)) * mask, "attention_mask": mask.long()}


def smollm2() -> tuple[Any, dict[str, Any]]:
    batch = padded(4, 128)
    labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
    return AutoModelForCausalLM.from_pretrained(SMOLLM, use_cache=False), batch | {"labels": labels}


def distilbert() -> tuple[Any, dict[str, Any]]:
    return DistilBertForSequenceClassification(DistilBertConfig()), padded(8, 128) | {"labels": torch.arange(8) % 2}


def t5_small() -> tuple[Any, dict[str, Any]]:
    model = T5ForConditionalGeneration(T5Config(decoder_start_token_id=0, use_cache=False))
    return model, padded(8, 128) | {"labels": torch.randint(30000, (8, 32))}


def vit_base() -> tuple[Any, dict[str, Any]]:
    batch = {"pixel_values": torch.randn(4, 3, 224, 224), "labels": torch.arange(4) % 2}
    return ViTForImageClassification(ViTConfig()), batch


def fine_tuning(make: Callable[[], tuple[Any, dict[str, Any]]], dtype: torch.dtype) -> Work:
    """A step with the model's own dropout, and PyTorch's fused AdamW on both sides."""
    model, batch = make()
    optimizer = torch.optim.AdamW(model.to(dtype).train().parameters(), lr=1e-5, fused=True)

    def step() -> None:
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def resnet18() -> Any:
    config = ResNetConfig(layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512], num_labels=1000)
    return ResNetForImageClassification(config)


def mobilenet_v2() -> Any:
    return MobileNetV2ForImageClassification(MobileNetV2Config(tf_padding=False, num_labels=1000))


def with_images(make: Callable[[], Any], memory_format: torch.memory_format) -> tuple[Any, dict[str, Any]]:
    """The model, and a batch of 16 images of 224 pixels."""
    model, images = make().to(memory_format=memory_format), torch.randn(16, 3, 224, 224).to(memory_format=memory_format)
    return model, {"pixel_values": images, "labels": torch.randint(1000, (16,))}


def classifying(make: Callable[[], Any], memory_format: torch.memory_format) -> Work:
    """A step with SGD."""
    model, batch = with_images(make, memory_format)
    optimizer = torch.optim.SGD(model.train().parameters(), lr=1e-3, momentum=0.9, fused=True)

    def step() -> None:
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def cases_of(workload: Workload) -> Iterator[Case]:
    for type_name in TYPES if workload.also_in_bf16 else ["f32"]:
        prepare = partial(workload.prepare, TYPES[type_name])
        yield Case(f"workload/{workload.name}/{type_name}", prepare, enabled, is_summarized=True)


ROW, INDICES = torch.ones(4), torch.arange(4)
TINY_CALLS: dict[str, Callable[[torch.Tensor], object]] = {
    "mm": lambda x: x.mm(x),
    "linear": lambda x: functional.linear(x, x, ROW),
    "softmax": lambda x: x.softmax(1),
    "layer_norm": lambda x: functional.layer_norm(x, (4,), ROW, ROW),
    "gelu": functional.gelu,
    "silu": functional.silu,
    "embedding": lambda x: functional.embedding(INDICES, x),
}
INT8_SHAPES = [
    (256, 256, 256, False),
    (1024, 1024, 1024, False),
    (512, 768, 2304, True),
    (128, 2048, 5632, True),
    (16, 768, 3072, True),
    (257, 1029, 511, False),
    (64, 200000, 64, True),
    (1, 4096, 4096, True),
    (1, 2047, 2048, True),
    (1, 768, 3072, False),
]
CASES = [
    *[Case(f"4x4/{name}", partial(tiny, operator), enabled) for name, operator in TINY_CALLS.items()],
    Case("4x4/mm/in a block", partial(tiny, TINY_CALLS["mm"])),
    *[Case(f"int8/{m}x{k}x{n}{'-nt' * nt}", partial(int8_product, m, k, n, nt)) for m, k, n, nt in INT8_SHAPES],
    *[Case(f"smollm2/generate/{name}", partial(generating, dtype)) for name, dtype in TYPES.items()],
    *[Case(f"minilm/sentence/{name}", partial(embedding, dtype)) for name, dtype in TYPES.items()],
    *[
        Case(f"smollm2/step/{manner}/{name}", partial(training, dtype, manner))
        for name, dtype in TYPES.items()
        for manner in ("plain", "checkpointed", "compiled")
    ],
    *[
        Case(f"fine-tune/{make.__name__}/{name}", partial(fine_tuning, make, dtype))
        for name, dtype in TYPES.items()
        for make in (smollm2, distilbert, t5_small, vit_base)
    ],
    *[
        Case(f"{make.__name__}/step/{name}/f32", partial(classifying, make, memory_format))
        for make in (resnet18, mobilenet_v2)
        for name, memory_format in (("nchw", torch.contiguous_format), ("nhwc", torch.channels_last))
    ],
    *[case for workload in WORKLOADS for case in cases_of(workload)],
]


def keep_libraries_from_starting_threads() -> None:
    tqdm.monitor_interval = 0
    os.environ["HF_DEACTIVATE_ASYNC_LOAD"] = "1"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"


def begin(description: str, names: list[str]) -> tuple[list[str], int]:
    """Reads the command line and prints the heading. Returns the names of the chosen cases, and the turns."""
    names, turns = choose_cases(description, names, turns=7)
    keep_libraries_from_starting_threads()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    print_heading(torch.__version__, torch.get_num_threads())
    return names, turns


def compete(name: str, sides: dict[str, Side], turns: int) -> dict[str, float]:
    """Prints the case's rows, and returns each peer's ratio."""
    require_one_python_thread()
    times = time_in_turns(sides, turns)
    require_one_python_thread()
    print_rows(name, times)
    ours = times.pop("dnnb")
    return {peer: median(map(truediv, theirs, ours)) for peer, theirs in times.items()}


def measure(case: Case, turns: int) -> float:
    """Both sides work on the same memory."""
    torch.manual_seed(0)
    work = case.prepare()
    return compete(case.name, {"dnnb": Side(work, case.on_dnnb), "PyTorch": Side(work)}, turns)["PyTorch"]


def main() -> None:
    names, turns = begin(__doc__, [case.name for case in CASES])
    ratios = {case: measure(case, turns) for case in CASES if case.name in names}
    if summarized := {case.name: ratio for case, ratio in ratios.items() if case.is_summarized}:
        print("\n| workloads | geometric mean | worst | worst case |")
        print("| ---: | ---: | ---: | --- |")
        print(summary_cells(summarized))


if __name__ == "__main__":
    main()
