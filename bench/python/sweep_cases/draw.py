"""What a case of the sweep is, and the random sizes, layouts and values from which it is drawn."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

T = TypeVar("T")

FLOAT_TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16, "f64": torch.float64}
TYPES = FLOAT_TYPES | {"s8": torch.int8}
PASSES = "forward", "backward"

# Either limit is about 10 ms on two cores.
MAX_ELEMENTS, MAX_MULTIPLY_ADDS = 1 << 22, 1 << 30
# Sizes drawn one by one mostly give tiny calls, so this share of the cases must reach a fraction of a limit.
LARGE_SHARE, LARGE_FRACTION = 0.65, 1 / 64
# The shares of sizes that are one of a few, and that are rounded as a model's would be.
FEW_SHARE, ROUND_SHARE = 0.15, 0.4
FEW = 1, 1, 2, 3, 4, 5, 7

# A layout is listed as often as it is to be drawn.
PACKED = ("contiguous",)
ROWS = (*PACKED * 9, "transposed", "sliced", "stepped")
MATRICES = (*PACKED * 6, *("transposed",) * 4, "sliced", "stepped")
IMAGES = (*PACKED * 5, *("channels-last",) * 5, "sliced")


@dataclass
class Problem:
    """The same work for both sides. A result is a tensor, or a sequence of them in which None is skipped."""

    inputs: Sequence[Tensor | None]  # those that have a gradient, in the order in which `backward` gives them
    pytorch: Callable[..., Any]  # of the inputs
    forward: Callable[..., Any] | None  # of the inputs, by the array functions, if they can do it
    backward: Callable[[Tensor, Tensor], Any] | None = None  # of forward's result and its gradient
    updated: Sequence[Tensor] = ()  # what a call both reads and writes
    repeats_forward: bool = False  # dnnb's backward includes the forward pass, so PyTorch's side must too
    reaches_enable: bool = True  # False if PyTorch's function only stands in for work that PyTorch cannot do
    is_random: bool = False  # the sides draw different numbers, so only the sizes of their results agree


class Redraw(Exception):
    """These sizes make no case."""


@cache
def normal_values(dtype: torch.dtype) -> Tensor:
    """Tensors are copied from these, since drawing values takes longer than most calls do."""
    values = torch.randn(2 * MAX_ELEMENTS, generator=torch.Generator().manual_seed(0))
    return (values if dtype.is_floating_point else 20 * values).to(dtype)


def empty_in_layout(shape: Sequence[int], layout: str, dtype: torch.dtype) -> Tensor:
    order = list(range(len(shape)))
    if layout == "sliced":
        return torch.empty(*shape[:-1], shape[-1] + 3, dtype=dtype)[..., 1:-2]
    if layout == "stepped":
        return torch.empty(*shape[:-1], 2 * shape[-1], dtype=dtype)[..., ::2]
    if layout == "transposed":
        order[-2:] = reversed(order[-2:])
    elif layout == "channels-last":
        order.append(order.pop(1))
    elif layout == "heads-inside":
        order[1:3] = reversed(order[1:3])
    return torch.empty_permuted(shape, order, dtype=dtype)


class Draw:
    """Random choices for one case. It notes the tensors and options, to describe the case."""

    def __init__(self, case: "Case") -> None:
        self.random = random.Random(str(case))
        self.dtype, self.is_backward = TYPES[case.type], case.direction == "backward"
        self.is_large = self.chance(LARGE_SHARE)
        self.notes: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def choice(self, *choices: T) -> T:
        return self.random.choice(choices)

    def size(self, most: int) -> int:
        if self.chance(FEW_SHARE):
            return min(most, self.choice(*FEW))
        size = round(math.exp(self.random.uniform(math.log(min(4, most)), math.log(most))))
        if self.chance(ROUND_SHARE):
            step = 1 << max(0, size.bit_length() - 2)
            return size // step * step
        return size

    def shape(self, *most: int) -> list[int]:
        """The sizes of a problem whose work is to pass over one tensor."""
        sizes = [self.size(each) for each in most]
        self.limit(math.prod(sizes))
        return sizes

    def require(self, condition: bool) -> None:
        if not condition:
            raise Redraw

    def limit(self, elements: int, multiply_adds: int = 0) -> None:
        """Call it before making a tensor. `elements` is the size of the largest."""
        fraction = max(elements / MAX_ELEMENTS, multiply_adds / MAX_MULTIPLY_ADDS)
        self.require(fraction <= 1 and (fraction >= LARGE_FRACTION or not self.is_large))

    def options(self, **options: Any) -> dict[str, Any]:
        self.notes += [f"{name}={value}".replace(" ", "") for name, value in options.items()]
        return options

    def values(self, shape: Sequence[int], scale: float = 1) -> Tensor:
        """A packed tensor that is not noted."""
        start = self.random.randrange(MAX_ELEMENTS)
        values = normal_values(self.dtype)[start : start + math.prod(shape)].view(tuple(shape))
        return values.clone() if scale == 1 else scale * values

    def tensor(self, shape: Sequence[int], layouts: Sequence[str] = ROWS, scale: float = 1) -> Tensor:
        layout = self.choice(*layouts) if shape else "contiguous"
        self.notes.append(("x".join(map(str, shape)) or "scalar") + ("" if layout in PACKED else f":{layout}"))
        values = self.values(shape, scale)
        return values if layout in PACKED else empty_in_layout(shape, layout, self.dtype).copy_(values)

    def indices(self, shape: Sequence[int], bound: int) -> Tensor:
        return torch.randint(bound, tuple(shape), generator=torch.Generator().manual_seed(self.random.getrandbits(32)))

    def statistics(self, *shape: int) -> Tensor:
        """Room for what a forward pass saves."""
        return torch.empty(shape, dtype=torch.promote_types(self.dtype, torch.float32))


class Operation(NamedTuple):
    draw: Callable[[Draw], Problem]
    passes: Sequence[str]
    types: Sequence[str]


OPERATIONS: dict[str, Operation] = {}


def operation(
    *, has_backward: bool = True, types: Sequence[str] = tuple(FLOAT_TYPES)
) -> Callable[[Callable[[Draw], Problem]], Callable[[Draw], Problem]]:
    """Enlists a function in the sweep, under its own name."""

    def enlist(function: Callable[[Draw], Problem]) -> Callable[[Draw], Problem]:
        OPERATIONS[function.__name__] = Operation(function, PASSES if has_backward else PASSES[:1], types)
        return function

    return enlist


class Case(NamedTuple):
    """Its text, such as mm/forward/f32/123, is the seed of all its choices."""

    operation: str
    direction: str
    type: str
    number: str

    def __str__(self) -> str:
        return "/".join(self)

    def draw(self) -> tuple[Problem, str]:
        """The problem, and its shapes and options in words."""
        draw = Draw(self)
        while True:
            draw.notes.clear()
            try:
                return OPERATIONS[self.operation].draw(draw), " ".join(draw.notes)
            except Redraw:
                continue
