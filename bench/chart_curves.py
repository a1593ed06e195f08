#!/usr/bin/env python3
"""Draws the loss curves that python/curves.py has saved: for each training, the losses and their gaps from f32's."""

import argparse
import json
import math
from html import escape
from pathlib import Path
from typing import NamedTuple

from chart import INK, WIDTH, svg, text

Curves = dict[str, list[float]]  # by variant. The points are evenly spaced, and the first curve is the reference

# In the order of drawing. The reference is a wide band, so that it shows behind the curves that follow it closely.
STYLES = {
    "f32": f'stroke="{INK}" stroke-width="6" opacity=".35"',
    "f32, seed 2": f'stroke="{INK}" stroke-width="1.5" stroke-dasharray="4 3"',
    "bf16": 'stroke="#d9622b" stroke-width="1.5"',
    "fast": 'stroke="#2f81d6" stroke-width="1.5"',
}
TOP, ROW_HEIGHT, PLOT_HEIGHT, PLOT_WIDTH, LEFTS = 76, 142, 96, 290, (44, 420)
LEGEND_STEP, MOST_TICKS = 120, 4


class Plot(NamedTuple):
    left: float
    top: float
    low: float
    high: float

    def y(self, value: float) -> float:
        return self.top + PLOT_HEIGHT * (self.high - value) / (self.high - self.low)


def ticks_around(values: list[float]) -> list[float]:
    """Round numbers, from at most the least value to at least the greatest."""
    low, high = min(values), max(values)
    least_step = (high - low or 1) / MOST_TICKS
    unit = 10 ** math.floor(math.log10(least_step))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least_step)
    first = math.floor(low / step)
    return [i * step for i in range(first, max(math.ceil(high / step), first + 1) + 1)]


def draw_plot(curves: Curves, left: float, top: float) -> list[str]:
    ticks = ticks_around([value for curve in curves.values() for value in curve])
    plot, parts = Plot(left, top, ticks[0], ticks[-1]), []
    for tick in ticks:
        parts.append(f'<path d="M{left} {plot.y(tick):.1f}h{PLOT_WIDTH}" stroke="{INK}" opacity=".2"/>')
        parts.append(text(left - 6, plot.y(tick), f"{tick:g}", 'text-anchor="end" font-size="11"'))
    for variant, style in STYLES.items():
        curve = curves[variant]
        points = [f"{left + PLOT_WIDTH * i / len(curve):.1f} {plot.y(y):.1f}" for i, y in enumerate(curve, 1)]
        parts.append(f'<path d="M{"L".join(points)}" fill="none" stroke-linejoin="round" {style}/>')
    return parts


def draw(trainings: dict[str, Curves]) -> str:
    parts = []
    for i, (variant, style) in enumerate(STYLES.items()):
        x = 8 + i * LEGEND_STEP
        parts += [f'<path d="M{x} 36h24" {style}/>', text(x + 30, 36, variant)]
    for row, (title, curves) in enumerate(trainings.items()):
        top, reference = TOP + row * ROW_HEIGHT + 8, next(iter(curves.values()))
        gaps = {name: [a - b for a, b in zip(curve, reference, strict=True)] for name, curve in curves.items()}
        parts.append(text(8, top - 20, escape(title), 'font-weight="600"'))
        parts.append(text(WIDTH - 10, top - 20, "difference from f32", 'text-anchor="end" font-size="12"'))
        parts += draw_plot(curves, LEFTS[0], top) + draw_plot(gaps, LEFTS[1], top)
    height = TOP + len(trainings) * ROW_HEIGHT - 4
    for left in LEFTS:
        parts.append(text(left, height - 16, "start", 'font-size="12"'))
        parts.append(text(left + PLOT_WIDTH, height - 16, "end of training", 'text-anchor="end" font-size="12"'))
    return svg("Loss curves under each math mode, beside those of another seed", height, parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="written by python/curves.py")
    parser.add_argument("svg", type=Path, help="the chart to write")
    arguments = parser.parse_args()
    arguments.svg.write_text(draw(json.loads(arguments.json.read_text())), encoding="utf-8")


if __name__ == "__main__":
    main()
