#!/usr/bin/env python3
"""Runs the benchmarks, and rewrites the tables of docs/performance.md and its chart.

Each table is written as soon as it is measured. One whose benchmark fails keeps what it had.
"""

import argparse
import csv
import os
import platform
import re
import shlex
import subprocess
import sys
import time
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from page import Grid, grids_in, replace_block
from tables import CHARTED, TABLES, Table

PAGE, CHART, RESULTS = Path("docs/performance.md"), Path("docs/speed.svg"), Path("build/bench-report")

# Closer to 1 than this, a ratio changes sides from run to run.
SLOWER_BELOW = 0.95
# dnnb_bench's contenders that are other libraries. The rest are yardsticks, or dnnb used in another way.
PEERS = {"onednn": "oneDNN", "as it lies": "oneDNN, with no reorders", "pytorch": "PyTorch", "eigen": "Eigen"}


class Ratio(NamedTuple):
    case: str
    ratio: float
    peer: str


def cpu_name() -> str:
    """A virtual machine may give only the brand, so the family and model tell the generation."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in facts or "cpu family" not in facts:
        return f"{platform.machine()} (part {facts.get('CPU part', 'unknown')})"
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def commit_name() -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], text=True).strip()

    is_changed = git("status", "--porcelain", "--untracked-files=no", "--", ".", ":!*.md", ":!docs")
    return f"commit {git('rev-parse', '--short', 'HEAD')}{' with uncommitted changes' if is_changed else ''}"


def run(command: list[str], log: Path) -> str:
    """Returns what the command prints, which it also shows and keeps."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, log.open("w") as file:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            file.write(line)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, shlex.join(command))
    return log.read_text()


def cases_file(name: str) -> Path:
    return RESULTS / f"{name}.csv"


def ratios_in_file(path: Path) -> list[Ratio]:
    with path.open(newline="") as file:
        records = [record for record in csv.DictReader(file) if record["contender"] in PEERS]
    return [Ratio(record["case"], float(record["ratio"]), PEERS[record["contender"]]) for record in records]


def ratios_in_grid(grid: Grid) -> list[Ratio]:
    records = [record for record in grid.records() if record["peer"].startswith("PyTorch")]
    return [Ratio(record["case"], float(record["ratio"]), record["peer"]) for record in records]


def slower_cases(ratios: list[Ratio], origin: str) -> str:
    """Each case against its fastest peer, the worst first."""
    cases = [min(each) for _, each in groupby(ratios, lambda each: each.case)]
    slower = sorted((each for each in cases if round(each.ratio, 2) < SLOWER_BELOW), key=lambda each: each.ratio)
    count = f"Cases with a ratio below {SLOWER_BELOW}: {len(slower)} of {len(cases)}. {origin}."
    rows = [[f"`{each.case}`", f"{each.ratio:.2f}", each.peer] for each in slower]
    return f"{count}\n\n{Grid(['case', 'ratio', 'fastest peer'], ['---', '---:', '---'], rows)}" if rows else count


def measure(name: str, table: Table, origin: str) -> dict[str, str]:
    """Returns the text of the table's blocks on the page."""
    more_arguments = ["--csv", str(cases_file(name))] if table.is_dnnb_bench else []
    output = run(table.command(*more_arguments), RESULTS / f"{name}.log")
    setup, grids = re.search(r"^dnnb \d.*", output, re.MULTILINE), grids_in(output)
    if not setup or not grids:
        raise ValueError("the benchmark printed no versions, or no table")
    command = f"make {table.target}" + (f" ARGS='{table.arguments}'" if table.arguments else "")
    shown = grids if table.shows_cases else grids[-1:]
    blocks = {name: "\n\n".join([*map(str, shown), f"{origin}; {setup[0]}.\nFrom `{command}`."])}
    if table.lists_slower:
        ratios = ratios_in_file(cases_file(name)) if table.is_dnnb_bench else ratios_in_grid(grids[0])
        blocks[f"slower {name}"] = slower_cases(ratios, origin)
    return blocks


def draw_chart(origin: str) -> dict[str, str]:
    files = [str(cases_file(name)) for name in CHARTED]
    subprocess.run([sys.executable, "bench/chart.py", "--caption", origin, *files, CHART], check=True)
    return {"chart": f"![dnnb's speed over oneDNN's and PyTorch's: a dot for each case]({CHART.name})"}


def write(blocks: dict[str, str]) -> None:
    page = PAGE.read_text(encoding="utf-8")
    for name, text in blocks.items():
        page = replace_block(page, name, text)
    PAGE.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)} (default: all)")
    names = parser.parse_args().tables or list(TABLES)
    if unknown := [name for name in names if name not in TABLES]:
        parser.error(f"there is no table '{unknown[0]}'; they are: {', '.join(TABLES)}")
    if "OMP_WAIT_POLICY" in os.environ:
        parser.error("unset OMP_WAIT_POLICY, which changes the time of short threaded calls")

    os.chdir(Path(__file__).resolve().parents[2])
    RESULTS.mkdir(parents=True, exist_ok=True)
    origin = f"{cpu_name()}, {commit_name()}"
    written, outcomes = [], []
    for name in dict.fromkeys(names):
        start = time.monotonic()
        try:
            write(measure(name, TABLES[name], origin))
            written.append(name)
            outcomes.append(f"{name}: written, after {time.monotonic() - start:.0f} s")
            if name in CHARTED and set(CHARTED) <= set(written):
                write(draw_chart(origin))
                outcomes.append("chart: drawn")
        except (subprocess.CalledProcessError, ValueError) as error:
            outcomes.append(f"{name}: FAILED: {error}")
    print("", *outcomes, sep="\n")
    sys.exit(any("FAILED" in outcome for outcome in outcomes))


if __name__ == "__main__":
    main()
