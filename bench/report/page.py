"""Markdown: reads the tables that benchmarks print, and puts text between a page's markers."""

import re
from dataclasses import dataclass, field
from itertools import pairwise


@dataclass
class Grid:
    heading: list[str]
    alignments: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def records(self) -> list[dict[str, str]]:
        return [dict(zip(self.heading, row, strict=True)) for row in self.rows]

    def __str__(self) -> str:
        return "\n".join(f"| {' | '.join(row)} |" for row in [self.heading, self.alignments, *self.rows])


def is_rule(cells: list[str]) -> bool:
    return all(re.fullmatch("---:?", cell) for cell in cells)


def grids_in(output: str) -> list[Grid]:
    """Other lines are ignored, and tables with the same heading become one."""
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("|")]
    grids: dict[tuple[str, ...], Grid] = {}
    for cells, following in pairwise([*lines, [""]]):
        if is_rule(following):
            grid = grids.setdefault(tuple(cells), Grid(cells, following))
        elif not is_rule(cells):
            grid.rows.append(cells)
    return [grid for grid in grids.values() if grid.rows]


def replace_block(page: str, name: str, text: str) -> str:
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    before, _, rest = page.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"the page has no markers for '{name}'")
    return f"{before}{begin}\n{text}\n\n{end}{after}"
