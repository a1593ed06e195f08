"""Selecting and adding by index, and bags of embeddings."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import dnnb

from .draw import PACKED, Draw, Problem, operation


def draw_selection(draw: Draw) -> tuple[Tensor, int, Tensor, list[int]]:
    """The whole, the axis, the indices and the shape of what they select."""
    before, after = draw.choice((0, 1), (0, 1), (0, 1), (0, 0), (1, 0), (1, 1))
    outer, inner = [draw.size(256) for _ in range(before)], [draw.size(1024) for _ in range(after)]
    places, count = draw.size(1 << 16), draw.size(1 << 17)
    draw.limit(max(places, count) * math.prod(outer + inner))
    whole = draw.tensor([*outer, places, *inner])
    draw.options(axis=before, count=count)
    return whole, before, draw.indices([count], places), [*outer, count, *inner]


def expanded(indices: Tensor, axis: int, shape: list[int]) -> Tensor:
    return indices.view(-1, *[1] * (len(shape) - 1 - axis)).expand(shape)


def selection(whole: Tensor, axis: int, indices: Tensor, pytorch: Any) -> Problem:
    ours = partial(dnnb.index_select, indices=indices, axis=axis)
    return Problem((whole,), pytorch, ours, lambda _, dy: dnnb.index_add(whole.shape, indices, dy, axis=axis))


@operation()
def index_select(draw: Draw) -> Problem:
    whole, axis, indices, _ = draw_selection(draw)
    return selection(whole, axis, indices, partial(torch.index_select, dim=axis, index=indices))


@operation()
def gather(draw: Draw) -> Problem:
    whole, axis, indices, shape = draw_selection(draw)
    return selection(whole, axis, indices, partial(torch.gather, dim=axis, index=expanded(indices, axis, shape)))


@operation(has_backward=False)
def index_add(draw: Draw) -> Problem:
    """Its gradient is a selection."""
    whole, axis, indices, shape = draw_selection(draw)
    scatters = draw.options(scatter_add=draw.chance(0.5))["scatter_add"]
    add, index = (torch.scatter_add, expanded(indices, axis, shape)) if scatters else (torch.index_add, indices)
    return Problem(
        (whole, draw.tensor(shape)),
        lambda x, selected: add(x, axis, index, selected),
        lambda x, selected: dnnb.index_add(x, indices, selected, axis=axis),
    )


@operation()
def embedding_bag(draw: Draw) -> Problem:
    rows, width, bags, length = draw.size(1 << 17), draw.size(512), draw.size(4096), draw.size(256)
    count = bags * length
    draw.limit(max(rows, count) * width)
    table, indices = draw.tensor((rows, width), PACKED), draw.indices([count], rows)
    mode, is_ragged = draw.choice("sum", "sum", "mean", "max"), draw.chance(0.5)
    offsets = draw.indices([bags], count).sort().values if is_ragged else length * torch.arange(bags)
    offsets[0] = 0
    weights = draw.tensor((count,), PACKED) if mode == "sum" and draw.chance(0.3) else None
    draw.options(mode=mode, bags=bags, length=length, ragged=is_ragged)
    options: dict[str, Any] = {"mode": mode}
    if mode == "max" and draw.is_backward:
        options["max_indices"] = torch.empty(bags, width, dtype=torch.int64)
    return Problem(
        (table, weights),
        lambda x, w: functional.embedding_bag(indices, x, offsets, mode=mode, per_sample_weights=w),
        lambda x, w: dnnb.embedding_bag(x, indices, offsets, w, **options),
        lambda _, dy: dnnb.embedding_bag_backward(table, indices, offsets, weights, dy, **options),
    )
