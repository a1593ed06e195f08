"""PyTorch's side of llama.py: the example's Llama, with the same fused layers, and the same conversation."""

import sys
from pathlib import Path

import torch
from llama import HEADS, HIDDEN, KV_HEADS, LAYERS, LEARNING_RATE, VOCABULARY, WIDTH
from torch import Tensor
from torch.nn import functional

DEPTH, EPSILON = WIDTH // HEADS, 1e-5
QKV = (HEADS + 2 * KV_HEADS) * DEPTH
IN_A_BLOCK = [(WIDTH,), (QKV, WIDTH), (WIDTH, WIDTH), (WIDTH,), (2 * HIDDEN, WIDTH), (WIDTH, HIDDEN)]


def turned(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def block(x: Tensor, cos: Tensor, sin: Tensor, *parameters: Tensor) -> Tensor:
    norm1, mix, project, norm2, expand, shrink = parameters
    heads = functional.linear(functional.rms_norm(x, (WIDTH,), norm1, EPSILON), mix).unflatten(-1, (-1, DEPTH))
    queries_and_keys, v = heads.split([HEADS + KV_HEADS, KV_HEADS], 2)
    q, k = turned(queries_and_keys, cos, sin).split([HEADS, KV_HEADS], 2)
    q, k, v = (each.transpose(1, 2) for each in (q, k, v))
    attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    x = x + functional.linear(attended.transpose(1, 2).flatten(2), project)
    gate, gated = functional.linear(functional.rms_norm(x, (WIDTH,), norm2, EPSILON), expand).chunk(2, -1)
    return x + functional.linear(functional.silu(gate) * gated, shrink)


def loss_of(x: Tensor, norm: Tensor, embeddings: Tensor, targets: Tensor) -> Tensor:
    logits = functional.linear(functional.rms_norm(x, (WIDTH,), norm, EPSILON), embeddings)
    return functional.cross_entropy(logits.flatten(0, 1), targets)


def read_parameters(path: str) -> list[Tensor]:
    parameters = [torch.empty(shape) for shape in [(VOCABULARY, WIDTH), *IN_A_BLOCK * LAYERS, (WIDTH,)]]
    with Path(path).open("rb") as file:
        for parameter in parameters:
            file.readinto(parameter.numpy().data)
    return [parameter.requires_grad_() for parameter in parameters]


def main(path: str, batch: int, length: int, is_mixed: bool, is_compiled: bool) -> None:
    run_block, run_loss = (torch.compile(block), torch.compile(loss_of)) if is_compiled else (block, loss_of)
    print(torch.__version__, torch.get_num_threads(), flush=True)
    sys.stdin.readline()  # what is resident by now is not the model's

    embeddings, *inner, final_norm = parameters = read_parameters(path)
    optimizer = torch.optim.AdamW(parameters, LEARNING_RATE, (0.9, 0.99), weight_decay=0.1, fused=True)
    tokens = torch.arange(batch * length + 1).square() % VOCABULARY
    angles = torch.arange(length)[:, None, None] * 10000 ** -(torch.arange(DEPTH // 2) / (DEPTH // 2))
    cos, sin = (table.to(torch.bfloat16 if is_mixed else torch.float32) for table in (angles.cos(), angles.sin()))
    while True:
        with torch.autocast("cpu", enabled=is_mixed, cache_enabled=False):
            x = functional.embedding(tokens[:-1].view(batch, length), embeddings)
            for first in range(0, len(inner), len(IN_A_BLOCK)):
                x = run_block(x, cos, sin, *inner[first : first + len(IN_A_BLOCK)])
            loss = run_loss(x, final_norm, embeddings, tokens[1:])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(loss.item(), flush=True)
        if not sys.stdin.readline():
            return


if __name__ == "__main__":
    batch, length, is_mixed, is_compiled = map(int, sys.argv[2:])
    main(sys.argv[1], batch, length, bool(is_mixed), bool(is_compiled))
