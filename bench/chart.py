#!/usr/bin/env python3
"""Draws the README's chart from the CSV file of `dnnb_bench --csv`: a dot for each case, a row for each peer."""

import argparse
import csv
import math
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

# A title, and the start of its cases' names.
FAMILIES = {
    "f32 matmul": "matmul/",
    "bf16 matmul": "half/bf16/",
    "int8 matmul": "int8/",
    "softmax forward": "softmax/fwd",
    "softmax backward": "softmax/bwd",
    "bf16 attention": "transformer/attention/bf16/",
    "bf16 linear": "transformer/linear/bf16/",
    "cross-entropy": "transformer/cross-entropy/",
    "layer norm": "transformer/layer-norm/",
    "copies": "copy/",
}
# MKL is slow on AMD's AVX-512 CPUs, and some builds' _int_mm is a plain loop. A lead over those would say nothing.
UNFAIR = {("f32 matmul", "pytorch"), ("int8 matmul", "pytorch")}
# These colours, and INK, have a contrast of at least 3.5 on white and on near-black.
PEERS = {"onednn": ("oneDNN", "#2f81d6"), "pytorch": ("PyTorch", "#d9622b"), "eigen": ("Eigen", "#2a9463")}
INK = "#777f88"

WIDTH, PEER_RIGHT, PLOT_LEFT, PLOT_RIGHT = 720, 196, 212, 650
TOP, ROW_HEIGHT, FAMILY_GAP, AXIS_HEIGHT = 54, 20, 10, 22
JITTER = (0, -3, 3, -1.5, 1.5)


@dataclass(frozen=True)
class Row:
    family: str
    peer: str
    ratios: list[float]


@dataclass(frozen=True)
class Axis:
    """Logarithmic, from 2**low to 2**high."""

    low: int
    high: int

    def x(self, ratio: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (math.log2(ratio) - self.low) / (self.high - self.low)


def read(paths: list[Path]) -> tuple[list[Row], int]:
    """Returns the rows that have cases, and the thread count."""
    records: list[dict[str, str]] = []
    for path in paths:
        with path.open(newline="", encoding="utf-8") as file:
            records += csv.DictReader(file, restval="")
    rows = []
    for family, prefix in FAMILIES.items():
        for peer in PEERS:
            ratios = [float(r["ratio"]) for r in records if r["contender"] == peer and r["case"].startswith(prefix)]
            if ratios and (family, peer) not in UNFAIR:
                rows.append(Row(family, peer, ratios))
    if not rows:
        raise ValueError("no case was timed against a peer")
    return rows, int(records[0]["threads"])


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {attributes}>{content}</text>'


def svg(title: str, height: float, parts: list[str]) -> str:
    start = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:g}" viewBox="0 0 {WIDTH} {height:g}"',
        f' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}" role="img">',
        f"<title>{title}</title>",
        text(8, 12, title, 'font-size="15" font-weight="600"'),
    ]
    return "\n".join([*start, *parts, "</svg>\n"])


def draw_row(row: Row, y: float, axis: Axis) -> list[str]:
    name, colour = PEERS[row.peer]
    mean = geometric_mean(row.ratios)
    dots = "".join(f"M{axis.x(ratio):.1f} {y + JITTER[i % len(JITTER)]:g}h0" for i, ratio in enumerate(row.ratios))
    return [
        text(PEER_RIGHT, y, name, f'text-anchor="end" fill="{colour}"'),
        f'<path d="{dots}" stroke="{colour}" stroke-width="5" stroke-linecap="round" opacity=".65"/>',
        f'<path d="M{axis.x(mean):.1f} {y - 8:g}v16" stroke="{colour}" stroke-width="3"/>',
        text(
            WIDTH - 8, y, f"{mean:#.3g}".rstrip(".") + "&#215;", f'text-anchor="end" font-weight="600" fill="{colour}"'
        ),
    ]


def draw_grid(axis: Axis, bottom: float) -> list[str]:
    parts = []
    for power in range(axis.low, axis.high + 1):
        x, opacity = axis.x(2.0**power), 1 if power == 0 else 0.2
        parts.append(f'<path d="M{x:.1f} {TOP - 6}V{bottom:g}" stroke="{INK}" opacity="{opacity}"/>')
        parts.append(text(x, bottom + 10, f"{2.0**power:g}&#215;", 'text-anchor="middle" font-size="12"'))
    return parts


def draw(rows: list[Row], threads: int, caption: str) -> str:
    powers = [math.log2(ratio) for row in rows for ratio in row.ratios]
    axis = Axis(min(-1, math.floor(min(powers))), max(1, math.ceil(max(powers))))
    marks = []
    y, family = TOP - FAMILY_GAP - ROW_HEIGHT / 2, ""
    for row in rows:
        y += ROW_HEIGHT
        if row.family != family:
            y, family = y + FAMILY_GAP, row.family
            marks.append(text(8, y, family, 'font-weight="600"'))
        marks += draw_row(row, y, axis)
    bottom = y + ROW_HEIGHT
    height = bottom + AXIS_HEIGHT + (ROW_HEIGHT if caption else 0)
    title = f"How many times faster dnnb is, on {threads} thread{'s' if threads > 1 else ''}"
    parts = [
        text(8, 31, "A dot is a case. The bar and the figure are the geometric mean.", 'font-size="12"'),
        *draw_grid(axis, bottom),
        *marks,
        text(8, height - ROW_HEIGHT / 2, escape(caption), 'font-size="12"'),
    ]
    return svg(title, height, parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, nargs="+", help="written by dnnb_bench --csv")
    parser.add_argument("svg", type=Path, help="the chart to write")
    parser.add_argument("--caption", default="", help="a line below the chart, such as the CPU")
    arguments = parser.parse_args()
    files = " or ".join(map(str, arguments.csv))
    try:
        chart = draw(*read(arguments.csv), arguments.caption)
        arguments.svg.write_text(chart, encoding="utf-8")
    except OSError as error:
        parser.error(str(error))
    except KeyError as error:
        parser.error(f"{files} has no column {error}")
    except ValueError as error:
        parser.error(f"{files}: {error}")


if __name__ == "__main__":
    main()
