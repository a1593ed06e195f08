"""Linear layers on packed and quantized weights."""

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from .draw import PACKED, Draw, Problem, operation
from .products import MAX_SIDE, sides

TYPES = "f32", "bf16", "f16"
# PyTorch's quantized products have only scalar loops for f32 and f16, which are about so many times as slow.
SCALAR_COST = 32


def layer(draw: Draw, x: Tensor, weights: dnnb.Weights) -> Problem:
    """PyTorch's side has the same values, unpacked."""
    w = weights.dequantize(out=torch.empty(weights.shape, dtype=draw.dtype))
    bias = draw.tensor(w.shape[:1], PACKED) if not draw.is_backward and draw.chance(0.5) else None
    return Problem(
        (x,),
        lambda x: functional.linear(x, w, bias),
        lambda x: dnnb.linear(x, weights, bias),
        lambda _, dy: dnnb.linear_backward(x.shape, weights, dy, out=(torch.empty_like(x), None, None)),
        reaches_enable=False,
    )


@operation(types=TYPES)
def packed_linear(draw: Draw) -> Problem:
    rows, outputs, inputs = sides(draw)
    return layer(draw, draw.tensor((rows, inputs)), dnnb.Weights(draw.tensor((outputs, inputs), PACKED)))


@operation(types=TYPES)
def quantized_linear(draw: Draw) -> Problem:
    rows, outputs, inputs = sides(draw)
    x, w = draw.tensor((rows, inputs)), draw.tensor((outputs, inputs), PACKED)
    options = draw.options(bits=draw.choice(4, 8), group=draw.choice(32, 32, 128, None), asymmetric=draw.chance(0.3))
    return layer(draw, x, dnnb.Weights(w, **options))


def sides_in_units(draw: Draw, of_outputs: int, of_inputs: int) -> tuple[int, int, int]:
    rows = draw.size(MAX_SIDE)
    outputs, inputs = (unit * draw.size(MAX_SIDE // unit) for unit in (of_outputs, of_inputs))
    cost = 1 if draw.dtype == torch.bfloat16 else SCALAR_COST
    draw.limit(max(rows * inputs, rows * outputs, outputs * inputs), cost * rows * outputs * inputs)
    return rows, outputs, inputs


@operation(has_backward=False, types=TYPES)
def int8pack_mm(draw: Draw) -> Problem:
    rows, outputs, inputs = sides_in_units(draw, 1, 16)  # PyTorch's vector loops read whole vectors of a row
    x, scales = draw.tensor((rows, inputs), PACKED), draw.tensor((outputs,), PACKED, scale=1 / 128)
    codes = (draw.indices((outputs, inputs), 256) - 128).to(torch.int8)
    return Problem((x,), lambda x: torch._weight_int8pack_mm(x, codes, scales), None)


@operation(has_backward=False, types=TYPES)
def int4pack_mm(draw: Draw) -> Problem:
    group = draw.choice(32, 64, 128, 256)
    rows, outputs, inputs = sides_in_units(draw, 64, group)
    x, pairs = draw.tensor((rows, inputs), PACKED), draw.tensor((inputs // group, outputs, 2), PACKED, scale=1 / 8)
    codes = draw.indices((outputs, inputs // 2), 256).to(torch.uint8)
    return Problem((x,), lambda x: torch._weight_int4pack_mm_for_cpu(x, codes, group, pairs), None)
