#!/usr/bin/env python3
"""Times linear layers on packed and quantized weights, turn by turn with their peers, on language models' shapes.

A case's name ends in rows x inputs x outputs. Each side takes so many copies of its weights in turn that they come from
memory, and the times are for one layer. The families of cases are:

  int8     math="int8" against ONNX Runtime's MatMulNBits at its fastest accuracy level. For one row, the ratio against
           "reading the weights" is the share of the memory's bandwidth.
  default  the default math on quantized weights, forward and for dx, against dnnb on f32 weights.
  packed   packed f32 and bf16 weights against dnnb on unpacked ones.
  aten     PyTorch's two products on quantized weights, under dnnb.torch.enable() and without it.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import cycle, product
from operator import truediv
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar

import matmul_nbits
import torch
from sweep_timing import enabled, rms
from torch import Tensor
from turns import (
    Side,
    Work,
    choose_cases,
    keep_freed_memory,
    print_heading,
    print_rows,
    summary_cells,
    take_turn,
    time_in_turns,
)

import dnnb
from dnnb import _core

T = TypeVar("T")

# (inputs, outputs), from the MLPs of SmolLM2-135M, Llama 3.2 1B and Llama 2 7B.
SHAPES = (576, 1536), (2048, 8192), (11008, 4096)
TYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
GROUP = 32

# A side's weights fill the largest cache so many times. On Zen 5, 4, 8 and 16 times were read at 111, 98 and 90 GB/s.
CACHES_OF_WEIGHTS, LEAST_CACHE_BYTES = 8, 16 << 20
# This tells different work from the same, and no more: the tests judge accuracy.
TOLERANCE = 0.02

READING = "reading the weights"


class Contender(NamedTuple):
    side: Side
    layers: float = 1  # that a call of its work stands for


class Case(NamedTuple):
    name: str
    target: str  # the row of the summary that it counts in
    prepare: Callable[[], dict[str, Contender]]


@cache
def bytes_beyond_cache() -> int:
    sizes = [path.read_text() for path in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")]
    return CACHES_OF_WEIGHTS * max(LEAST_CACHE_BYTES, *(1024 * int(size.strip("K\n")) for size in sizes), 0)


def copies_for(nbytes: int) -> int:
    return max(2, -(-bytes_beyond_cache() // nbytes))


def copies_of(tensor: Tensor) -> list[Tensor]:
    return [tensor.clone() for _ in range(copies_for(tensor.nbytes))]


def in_turn(function: Callable[[T], object], copies: Sequence[T]) -> Work:
    """Each call takes the next copy."""
    endless = cycle(copies)
    return lambda: function(next(endless))


def time_without_python(work: Work, calls: int) -> float:
    return _core.time_in_c(lambda: [work() for _ in range(calls)], 1)


def on_dnnb(function: Callable[[T], object], copies: Sequence[T]) -> Contender:
    return Contender(Side(in_turn(function, copies), time_batch=time_without_python))


# Neighbouring cases differ in their rows alone, so each of these keeps its last result.


@lru_cache(1)
def random_weights(shape: tuple[int, int]) -> Tensor:
    inputs, outputs = shape
    return torch.randn(outputs, inputs, generator=torch.Generator().manual_seed(0)) / 32


@lru_cache(1)
def quantized(shape: tuple[int, int], bits: int) -> list[dnnb.Weights]:
    first = dnnb.Weights(random_weights(shape), bits=bits, group=GROUP)
    codes = first.codes()
    return [dnnb.Weights.from_codes(*codes, bits=bits, group=GROUP) for _ in range(copies_for(first.nbytes))]


@lru_cache(1)
def dequantized(shape: tuple[int, int], bits: int) -> list[Tensor]:
    return copies_of(torch.from_numpy(quantized(shape, bits)[0].dequantize()))


@lru_cache(1)
def packed_and_plain(shape: tuple[int, int], dtype: torch.dtype) -> tuple[list[dnnb.Weights], list[Tensor]]:
    plain = copies_of(random_weights(shape).to(dtype))
    return [dnnb.Weights(w) for w in plain], plain


@lru_cache(1)
def sessions(shape: tuple[int, int], bits: int) -> dict[str, Any]:
    copies = quantized(shape, bits)
    make = partial(matmul_nbits.make_session, copies[0], len(copies), threads=torch.get_num_threads())
    return {name: make(level) for name, level in matmul_nbits.LEVELS.items()}


@lru_cache(1)
def aten_weights(shape: tuple[int, int], bits: int, dtype: torch.dtype) -> list[tuple[Any, ...]]:
    """The arguments after x, with random codes."""
    inputs, outputs = shape
    if bits == 8:
        codes, scales = torch.randint(-128, 128, (outputs, inputs), dtype=torch.int8), torch.rand(outputs) / 256
        return [(each, scales.to(dtype, copy=True)) for each in copies_of(codes)]
    codes = torch.randint(256, (outputs, inputs // 2), dtype=torch.uint8)
    scales = torch.rand(inputs // GROUP, outputs, 2) / 64
    return [(each, GROUP, scales.to(dtype, copy=True)) for each in copies_of(codes)]


@cache
def fastest_reader() -> Side:
    """Of bytes_beyond_cache()."""
    ones = torch.ones(bytes_beyond_cache() // 4096, 1024)
    works: list[Work] = [ones.sum, partial(dnnb.sum, ones), partial(dnnb.matmul, ones, ones[0])]
    return min(map(Side, works), key=take_turn)


def against_onnx_runtime(shape: tuple[int, int], bits: int, rows: int) -> dict[str, Contender]:
    x, y, copies = torch.randn(rows, shape[0]), torch.empty(rows, shape[1]), quantized(shape, bits)
    levels = {name: matmul_nbits.side_of(session, x.numpy()) for name, session in sessions(shape, bits).items()}
    fastest = min(levels, key=lambda name: take_turn(levels[name]))
    contenders = {
        "dnnb": on_dnnb(partial(dnnb.linear, x, out=y, math="int8"), copies),
        f"ONNX Runtime, {fastest}": Contender(levels[fastest], len(copies)),
    }
    if rows == 1:
        contenders[READING] = Contender(fastest_reader(), bytes_beyond_cache() / copies[0].nbytes)
    return contenders


def against_f32(shape: tuple[int, int], bits: int, rows: int, direction: str) -> dict[str, Contender]:
    x, y = torch.randn(rows, shape[0]), torch.randn(rows, shape[1])

    def layer(w: Tensor | dnnb.Weights) -> object:
        return (
            dnnb.linear(x, w, out=y)
            if direction == "forward"
            else dnnb.linear_backward(x.shape, w, y, out=(x, None, None))[0]
        )

    return {
        "dnnb": on_dnnb(layer, quantized(shape, bits)),
        "dnnb, f32 weights": on_dnnb(layer, dequantized(shape, bits)),
    }


def against_unpacked(shape: tuple[int, int], dtype: torch.dtype, rows: int) -> dict[str, Contender]:
    layer = partial(dnnb.linear, torch.randn(rows, shape[0], dtype=dtype), out=torch.empty(rows, shape[1], dtype=dtype))
    packed, plain = packed_and_plain(shape, dtype)
    return {"dnnb": on_dnnb(layer, packed), "dnnb, unpacked weights": on_dnnb(layer, plain)}


def against_pytorch(shape: tuple[int, int], bits: int, dtype: torch.dtype, rows: int) -> dict[str, Contender]:
    operator = torch._weight_int8pack_mm if bits == 8 else torch._weight_int4pack_mm_for_cpu
    x = torch.randn(rows, shape[0], dtype=dtype)
    work = in_turn(lambda weights: operator(x, *weights), aten_weights(shape, bits, dtype))
    return {"dnnb": Contender(Side(work, enabled)), "PyTorch": Contender(Side(work))}


def cases_of(shape: tuple[int, int]) -> Iterator[Case]:
    sizes = "x".join(map(str, shape))
    for bits in 4, 8:
        for rows in 1, 4, 8, 128, 512:
            target = f"int8 math, {bits} bits, {'1 to 8 rows' if rows <= 8 else '128 rows or more'}"
            yield Case(f"int8/{bits}-bit/{rows}x{sizes}", target, partial(against_onnx_runtime, shape, bits, rows))
        for direction, rows in product(("forward", "dx"), (128, 512)):
            prepare = partial(against_f32, shape, bits, rows, direction)
            yield Case(f"default/{bits}-bit/{direction}/{rows}x{sizes}", f"default math, {direction}", prepare)
    for name, rows in product(TYPES, (2, 8, 32)):
        yield Case(
            f"packed/{name}/{rows}x{sizes}", f"packed {name}", partial(against_unpacked, shape, TYPES[name], rows)
        )
    # PyTorch has only scalar loops for f32, which take seconds for many rows.
    for bits, (name, dtype) in product((4, 8), TYPES.items()):
        for rows in (1, 4, 8, 64) if name == "bf16" else (1,):
            prepare = partial(against_pytorch, shape, bits, dtype, rows)
            yield Case(f"aten/{bits}-bit/{name}/{rows}x{sizes}", f"PyTorch's {bits}-bit product, {name}", prepare)


def result_of(side: Side) -> Tensor:
    with side.context():
        return torch.as_tensor(side.work()).to(torch.float32, copy=True)


def check_agreement(case: Case, sides: dict[str, Side]) -> None:
    ours = result_of(sides["dnnb"])
    for peer in sides.keys() - {"dnnb", READING}:
        theirs = result_of(sides[peer])
        if not (error := rms(ours - theirs) / rms(theirs)) <= TOLERANCE:
            sys.exit(f"{case.name}: dnnb's result and that of {peer} differ by {error:.3g} of their size")


def measure(case: Case, turns: int) -> dict[str, float]:
    """Prints the case's rows, and returns each peer's ratio."""
    torch.manual_seed(0)
    contenders = case.prepare()
    sides = {name: each.side for name, each in contenders.items()}
    check_agreement(case, sides)
    times = {
        name: [each / contenders[name].layers for each in seconds]
        for name, seconds in time_in_turns(sides, turns, is_warm=True).items()
    }
    print_rows(case.name, times)
    ours = times.pop("dnnb")
    return {peer: median(map(truediv, theirs, ours)) for peer, theirs in times.items()}


def main() -> None:
    cases = {case.name: case for shape in SHAPES for case in cases_of(shape)}
    names, turns = choose_cases(__doc__, list(cases), turns=3)
    keep_freed_memory()
    matmul_nbits.shorten_spinning()
    print_heading(f"{torch.__version__}, ONNX Runtime {matmul_nbits.VERSION}", torch.get_num_threads())
    ratios: dict[str, dict[str, float]] = {}
    for name in names:
        for peer, ratio in measure(cases[name], turns).items():
            target = "int8 math, one row's share of the bandwidth" if peer == READING else cases[name].target
            ratios.setdefault(target, {})[name] = ratio
    print("\n| work | cases | geometric mean | worst | worst case |")
    print("| --- | ---: | ---: | ---: | --- |")
    for target in sorted(ratios):
        print(f"| {target} {summary_cells(ratios[target])}")


if __name__ == "__main__":
    main()
