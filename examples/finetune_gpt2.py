#!/usr/bin/env python3
"""Fine-tunes Hugging Face's GPT-2 for ten steps on PyTorch and again on dnnb, and checks that the losses agree.

It needs dnnb, torch and transformers, and downloads the model (550 MB) the first time.
"""

import argparse
import inspect
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import dnnb.torch

MODEL = "openai-community/gpt2"
STEPS = 10
TOLERANCE = 1e-3


def load_batches(text: str, count: int, batch: int, length: int) -> torch.Tensor:
    """The start of the text, as [count, batch, length] tokens."""
    tokens = AutoTokenizer.from_pretrained(MODEL)(text, verbose=False)["input_ids"]
    needed = count * batch * length
    if len(tokens) < needed:
        sys.exit(f"the text has {len(tokens)} tokens, and {count} batches of {batch} by {length} need {needed}")
    return torch.tensor(tokens[:needed]).view(count, batch, length)


class Trainer:
    """Nothing in here knows of dnnb."""

    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        no_dropout = {"attn_pdrop": 0.0, "embd_pdrop": 0.0, "resid_pdrop": 0.0}
        self.model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype, use_cache=False, **no_dropout)
        self.model.train()
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=5e-5, fused=True)

    def step(self, tokens: torch.Tensor) -> float:
        self.optimizer.zero_grad()
        loss = self.model(input_ids=tokens, labels=tokens).loss
        loss.backward()
        self.optimizer.step()
        return float(loss.item())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, help="a UTF-8 file to learn; by default, some of Python's source")
    path = parser.parse_args().text
    try:
        text = path.read_text(encoding="utf-8") if path else inspect.getsource(argparse)
    except (OSError, UnicodeError) as error:
        sys.exit(f"{path}: {error}")
    batches = load_batches(text, STEPS, batch=2, length=128)

    on_pytorch, on_dnnb = Trainer(), Trainer()
    print("step   PyTorch      dnnb  difference")
    agree = True
    for step, tokens in enumerate(batches, 1):
        expected = on_pytorch.step(tokens)
        with dnnb.torch.backend() as report:
            loss = on_dnnb.step(tokens)
        agree = agree and abs(loss - expected) <= TOLERANCE
        print(f"{step:4} {expected:9.5f} {loss:9.5f} {abs(loss - expected):11.1e}", flush=True)
    print(f"\ncalls in one step\n{report}\n")
    if report.pytorch:
        sys.exit("some calls fell back to PyTorch")
    if not agree:
        sys.exit(f"the losses differ by more than {TOLERANCE}")
    print(f"the losses agree to {TOLERANCE}")


if __name__ == "__main__":
    main()
