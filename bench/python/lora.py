#!/usr/bin/env python3
"""Times the step of examples/finetune_lora.py on dnnb's 4-bit weights, turn by turn with its peers.

The peers are bitsandbytes' QLoRA, in each type that the CPU has, and plain f32. It downloads SmolLM2-135M (270 MB) the
first time.
"""

import argparse
import inspect
import math
import sys
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from models import enabled, keep_libraries_from_starting_threads
from transformers import BitsAndBytesConfig
from transformers.utils import logging
from turns import (
    Side,
    cpu_has_bf16,
    keep_freed_memory,
    positive,
    print_heading,
    print_rows,
    require_one_python_thread,
    time_in_turns,
)

import dnnb.torch

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
from finetune_lora import Trainer, load_model, sequences, tokens_of

MAX_DIFFERENCE, STEPS_IN_A_ROW = 0.01, 20


def on_dnnb(is_fused: bool, dtype: torch.dtype = torch.float32) -> Trainer:
    trainer = Trainer(dnnb.torch.quantize(load_model(dtype=dtype)))
    if is_fused:
        dnnb.torch.fuse(trainer.model)
    return trainer


def on_bitsandbytes(model_dtype: torch.dtype, compute_dtype: torch.dtype) -> Trainer:
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=compute_dtype)
    return Trainer(load_model(dtype=model_dtype, quantization_config=config, device_map="cpu"))


def peers(tokens: torch.Tensor) -> dict[str, Side]:
    """Every side has f32 adapters."""
    f32, bf16 = torch.float32, torch.bfloat16
    steps: dict[str, Any] = {"PyTorch, f32": Trainer(load_model()).step}
    steps["bitsandbytes, f32"] = on_bitsandbytes(f32, f32).step
    if cpu_has_bf16():
        in_bf16 = on_bitsandbytes(bf16, bf16)
        steps["bitsandbytes, bf16 products"] = on_bitsandbytes(f32, bf16).step
        steps["bitsandbytes, bf16"] = in_bf16.step
        steps["bitsandbytes, bf16 autocast"] = torch.autocast("cpu", bf16)(in_bf16.step)
    return {name: Side(partial(step, tokens)) for name, step in steps.items()}


def time_steps(tokens: torch.Tensor, turns: int) -> None:
    plain, fused = (partial(on_dnnb(is_fused).step, tokens) for is_fused in (False, True))
    ours = {
        "default math": Side(plain, enabled),
        "int8 math": Side(plain, partial(enabled, math="int8")),
        "int8 math, fused": Side(fused, partial(enabled, math="int8")),
    }
    if cpu_has_bf16():
        in_bf16 = partial(on_dnnb(is_fused=True, dtype=torch.bfloat16).step, tokens)
        ours["int8 math, fused, bf16"] = Side(in_bf16, partial(enabled, math="int8"))
    theirs = peers(tokens)
    require_one_python_thread()
    print_heading(torch.__version__, torch.get_num_threads())
    times = time_in_turns(ours | theirs, turns)
    for name in ours:
        case = f"smollm2/lora/{tokens.numel()} tokens, {name}"
        print_rows(case, {"dnnb": times[name]} | {peer: times[peer] for peer in theirs})


def compare_losses(batches: list[torch.Tensor]) -> None:
    """Two models with the same quantized weights and first adapters learn from the same sequences. It fails
    unless their losses agree at every step."""
    exact, rounded = on_dnnb(is_fused=False), on_dnnb(is_fused=True)
    print("| steps | mean loss, default math | int8 math, fused | difference | of the worst step |")
    print("| --- | ---: | ---: | ---: | ---: |", flush=True)
    worst = 0.0
    for first in range(0, len(batches), STEPS_IN_A_ROW):
        some = batches[first : first + STEPS_IN_A_ROW]
        with enabled(math="default"):
            expected = [exact.step(tokens) for tokens in some]
        with enabled(math="int8"):
            losses = [rounded.step(tokens) for tokens in some]
        difference = fmean(losses) / fmean(expected) - 1
        of_a_step = max((loss / wanted - 1 for loss, wanted in zip(losses, expected, strict=True)), key=abs)
        means = f"{fmean(expected):.4f} | {fmean(losses):.4f}"
        print(f"| {first + 1} to {first + len(some)} | {means} | {difference:+.2%} | {of_a_step:+.2%} |", flush=True)
        if not math.isfinite(difference):
            sys.exit("a loss is not finite")
        worst = max(worst, abs(of_a_step))
    print(f"\nIn {len(batches)} steps, a step's losses differ by at most {worst:.2%}.")
    if worst > MAX_DIFFERENCE:
        sys.exit(f"that is more than {MAX_DIFFERENCE:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=positive, default=512, help="the tokens in a step (default: 512)")
    parser.add_argument("--turns", type=positive, default=5, help="for each side (default: 5)")
    parser.add_argument("--keep-memory", action="store_true", help="make malloc keep the memory that is freed")
    parser.add_argument(
        "--losses", type=positive, metavar="STEPS", help="compare int8 math's losses with the default's"
    )
    arguments = parser.parse_args()

    keep_libraries_from_starting_threads()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if arguments.keep_memory:
        keep_freed_memory()
    batches = sequences(tokens_of(inspect.getsource(argparse) + inspect.getsource(inspect)), arguments.length)
    if arguments.losses:
        compare_losses(list(islice(batches, arguments.losses)))
    else:
        time_steps(next(batches), arguments.turns)


if __name__ == "__main__":
    main()
