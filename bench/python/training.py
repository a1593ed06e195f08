#!/usr/bin/env python3
"""Times the parts of a training step beside the products, on dnnb and on PyTorch, turn by turn."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from turns import Side, Work, cpu_has_bf16, keep_freed_memory, positive, print_heading, print_rows, time_in_turns

import dnnb
import dnnb.torch

Sides = dict[str, Work]

TOKENS, CLASSES, WIDTH = 2048, 49152, 576


def both_passes(function: Callable[..., Tensor], *inputs: Tensor) -> Work:
    incoming = torch.ones_like(function(*[x.requires_grad_() for x in inputs]))
    return lambda: torch.autograd.grad(function(*inputs), inputs, incoming)


def attention(shape: tuple[int, ...], dtype: torch.dtype) -> Sides:
    inputs = [torch.randn(shape, dtype=dtype) for _ in range(3)]
    math: Any = "bf16" if dtype is torch.bfloat16 else "default"
    return {
        "dnnb": both_passes(partial(dnnb.torch.attention, dropout=0.1, math=math), *inputs),
        "PyTorch": both_passes(partial(functional.scaled_dot_product_attention, dropout_p=0.1), *inputs),
    }


def dropout(shape: tuple[int, ...], dtype: torch.dtype) -> Sides:
    x = torch.randn(shape, dtype=dtype)
    return {
        "dnnb": both_passes(partial(dnnb.torch.dropout, probability=0.1), x),
        "PyTorch": both_passes(partial(functional.dropout, p=0.1), x),
    }


def adamw(shapes: list[tuple[int, ...]], dtype: torch.dtype) -> Sides:
    def stepper(optimizer: Callable[..., Any]) -> Any:
        parameters = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]
        for parameter in parameters:
            parameter.grad = torch.randn_like(parameter)
        return optimizer(parameters, fused=True).step

    return {"dnnb": stepper(dnnb.torch.optim.AdamW), "PyTorch, fused": stepper(torch.optim.AdamW)}


def head(dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    x, w = torch.randn(TOKENS, WIDTH), torch.randn(CLASSES, WIDTH) / WIDTH**0.5
    return x.to(dtype), w.to(dtype), torch.randint(CLASSES, (TOKENS,))


def head_on_arrays(dtype: torch.dtype) -> Sides:
    """Both write into buffers that they keep, and dw is f32."""
    x, w, labels = head(dtype)
    logits, loss = x.new_empty(TOKENS, CLASSES), torch.empty(())
    out = torch.empty_like(x), torch.empty(w.shape), None
    math: Any = "bf16" if dtype is torch.bfloat16 else "default"

    def separately() -> None:
        dnnb.linear(x, w, out=logits, math=math)
        dnnb.cross_entropy(logits, labels, out=loss)
        dnnb.cross_entropy_backward(logits, labels, out=logits)
        dnnb.linear_backward(x, w, logits, out=out, math=math)

    fused = partial(dnnb.linear_cross_entropy_backward, x, w, labels, loss=loss, out=out, math=math)
    return {"dnnb": fused, "dnnb's separate calls": separately}


def head_with_autograd(dtype: torch.dtype) -> Sides:
    x, w, labels = head(dtype)
    math: Any = "bf16" if dtype is torch.bfloat16 else "default"
    sides = {"dnnb": both_passes(partial(dnnb.torch.linear_cross_entropy, labels=labels, math=math), x, w)}
    theirs = partial(functional.linear_cross_entropy, target=labels)
    sides["PyTorch, whole"] = both_passes(theirs, x, w)
    for chunk in 256, 1024:
        options = torch.nn.LinearCrossEntropyOptions(batch_chunk_size=chunk, chunking_method=None, acc_policy="compact")
        sides[f"PyTorch, chunks of {chunk}"] = both_passes(partial(theirs, options=options), x, w)
    return sides


BERT_BLOCK: list[tuple[int, ...]] = [*[(768, 768), (768,)] * 4, (3072, 768), (3072,), (768, 3072), *[(768,)] * 5]
CASES: dict[str, Callable[[torch.dtype], Sides]] = {
    "attention with dropout, 8x12x128x64": partial(attention, (8, 12, 128, 64)),
    "attention with dropout, 2x12x512x64": partial(attention, (2, 12, 512, 64)),
    "dropout, 1024x768": partial(dropout, (1024, 768)),
    "dropout, 4096x3072": partial(dropout, (4096, 3072)),
    "AdamW, 6 blocks of BERT": partial(adamw, 6 * BERT_BLOCK),
    f"linear with cross-entropy, {TOKENS}x{CLASSES}, on arrays": head_on_arrays,
    f"linear with cross-entropy, {TOKENS}x{CLASSES}, with autograd": head_with_autograd,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="runs only the cases whose names have it")
    parser.add_argument("--f32", action="store_true", help="in place of bf16, which is the default if the CPU has it")
    parser.add_argument("--turns", type=positive, default=7, metavar="N", help="for each side")
    arguments = parser.parse_args()
    names = [name for name in CASES if arguments.word in name]
    if not names:
        parser.error(f"no case matches; they are: {'; '.join(CASES)}")
    type_name, dtype = ("bf16", torch.bfloat16) if cpu_has_bf16() and not arguments.f32 else ("f32", torch.float32)
    keep_freed_memory()
    print_heading(torch.__version__, torch.get_num_threads())
    for name in names:
        times = time_in_turns({side: Side(work) for side, work in CASES[name](dtype).items()}, arguments.turns)
        print_rows(f"{name}, {type_name}", times)


if __name__ == "__main__":
    main()
