#!/usr/bin/env python3
"""Fine-tunes a language model on a text file, as LoRA adapters on frozen 4-bit weights, and saves the adapters.

It needs dnnb, torch, transformers and peft, and downloads the model (270 MB) the first time.
"""

import argparse
import codecs
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

import dnnb.torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RANK, RATE, MIN_TOKENS = 16, 5e-4, 32

# UTF-32's little-endian mark starts with UTF-16's.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
NOT_TEXT = {b"%PDF-": "a PDF", b"PK\3\4": "a ZIP archive or a Word file", b"\x1f\x8b": "gzipped", b"{\\rtf": "RTF"}


def read_text(path: Path, encoding: str | None = None) -> str:
    """With line ends of \\n. Without an encoding, a byte order mark decides, and otherwise it is UTF-8."""
    try:
        data = path.read_bytes()
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}")
    for start, kind in NOT_TEXT.items():
        if data.startswith(start):
            sys.exit(f"{path} is {kind}: save it as plain text")
    encoding = encoding or next((name for mark, name in MARKS.items() if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        sys.exit(f"there is no text encoding {encoding!r}")
    except UnicodeDecodeError as error:
        sys.exit(f"{path} is not {encoding}, from byte {error.start}: name its encoding, as in --encoding cp1252")
    if "\0" in text:
        sys.exit(f"{path} has null characters: it is not text, or it needs --encoding utf-16-le or utf-16-be")
    if not text.strip():
        sys.exit(f"{path} is empty" if not text else f"{path} has only white space")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tokens_of(text: str, name: str = MODEL) -> torch.Tensor:
    tokens = AutoTokenizer.from_pretrained(name)(text, verbose=False)["input_ids"]
    if len(tokens) < MIN_TOKENS:
        sys.exit(f"the text is too short: it has {len(tokens)} tokens, and training needs at least {MIN_TOKENS}")
    return torch.tensor(tokens)


def sequences(tokens: torch.Tensor, length: int) -> Iterator[torch.Tensor]:
    """[1, length] tokens at a time, or the whole of a shorter text. Each pass takes its pieces in a new order."""
    length = min(length, len(tokens))
    starts = [min(start, len(tokens) - length) for start in range(0, len(tokens), length)]
    generator = torch.Generator().manual_seed(0)
    while True:
        for piece in torch.randperm(len(starts), generator=generator):
            yield tokens[None, starts[piece] : starts[piece] + length]


def load_model(name: str = MODEL, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    return AutoModelForCausalLM.from_pretrained(name, dtype=dtype, use_cache=False, **options)


class Trainer:
    """Adds an adapter to each of the model's linear layers but its head. Nothing in here knows of dnnb."""

    def __init__(self, model: Any, rate: float = RATE) -> None:
        torch.manual_seed(0)
        config = LoraConfig(task_type="CAUSAL_LM", r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
        self.model: Any = get_peft_model(model, config).train()
        self.optimizer = torch.optim.AdamW([p for p in self.model.parameters() if p.requires_grad], rate, fused=True)

    def step(self, tokens: torch.Tensor) -> float:
        self.optimizer.zero_grad()
        loss = self.model(input_ids=tokens, labels=tokens).loss
        loss.backward()
        self.optimizer.step()
        return float(loss.item())


def train(trainer: Trainer, batches: Iterator[torch.Tensor], steps: int) -> None:
    print("     step     loss  tokens/s  seconds left", flush=True)
    start = time.perf_counter()
    for step in range(1, steps + 1):
        tokens = next(batches)
        loss = trainer.step(tokens)
        if not math.isfinite(loss):
            sys.exit(f"the loss is {loss} at step {step}, so nothing is saved: try a lower --rate")
        each = (time.perf_counter() - start) / step
        print(
            f"{f'{step}/{steps}':>9} {loss:8.4f} {tokens.numel() / each:9.0f} {each * (steps - step):13.0f}", flush=True
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("text", type=Path, help="the file to learn")
    parser.add_argument("--encoding", help="the file's, unless it is UTF-8 or has a byte order mark")
    parser.add_argument("--output", type=Path, default=Path("build/adapter"), help="the folder to save in")
    parser.add_argument("--model", default=MODEL, help="a causal language model of Hugging Face's, or its folder")
    parser.add_argument("--steps", type=int, default=100, help="of one sequence each")
    parser.add_argument("--length", type=int, default=512, help="the tokens in a sequence")
    parser.add_argument("--rate", type=float, default=RATE, help="AdamW's")
    parser.add_argument("--bits", type=int, choices=[4, 8], default=4, help="of the frozen weights")
    parser.add_argument("--math", choices=["default", "fast", "int8"], default="int8", help="dnnb's math mode")
    arguments = parser.parse_args()
    if arguments.steps < 1 or arguments.length < 2 or not 0 < arguments.rate < math.inf:
        parser.error("--steps must be at least 1, --length at least 2, and --rate finite and above 0")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    text = read_text(arguments.text, arguments.encoding)
    try:
        tokens = tokens_of(text, arguments.model)
        arguments.output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=arguments.output).close()  # to fail now, and not after the training
        model = load_model(arguments.model)
    except (OSError, ValueError) as error:  # the second for a model of another kind, with a line that lists the kinds
        sys.exit(str(error).partition("\n")[0])
    positions = getattr(model.config, "max_position_embeddings", math.inf)
    if min(arguments.length, len(tokens)) > positions:
        sys.exit(f"--length is {arguments.length}, but {arguments.model} takes at most {positions} tokens")

    dnnb.torch.enable(math=arguments.math)
    dnnb.torch.quantize(model, bits=arguments.bits)
    trainer = Trainer(model, arguments.rate)
    dnnb.torch.fuse(trainer.model)

    print(f"{arguments.text} has {len(tokens)} tokens. Ctrl-C stops early, and saves what has been learnt.")
    try:
        train(trainer, sequences(tokens, arguments.length), arguments.steps)
    except KeyboardInterrupt:
        print()
    trainer.model.save_pretrained(arguments.output, save_embedding_layers=False)
    print(f"saved the adapter in {arguments.output}")


if __name__ == "__main__":
    main()
