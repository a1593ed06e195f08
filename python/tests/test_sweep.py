"""`make bench-sweep` runs, and refuses to time sides that do different work. Nothing here judges a time."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import dnnb

BENCH = Path(__file__).parents[2] / "bench" / "python"


@pytest.fixture
def sweep_module(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return importlib.import_module


def test_every_operation_agrees_with_pytorch_and_is_timed(sweep_module):
    operations = sweep_module("sweep_cases").OPERATIONS
    cases = sum(len(operation.passes) for operation in operations.values())
    flags = f"--type f32 s8 --seed 1 --cases {cases} --case-seconds 0".split()
    output = subprocess.check_output([sys.executable, BENCH / "sweep.py", *flags], text=True)
    rows = {tuple(line.replace(" ", "").split("|")[1:3]) for line in output.splitlines()}
    only_pytorchs = {"int4pack_mm", "int8pack_mm"}  # they have no array function
    assert rows >= {(name, way) for name in operations.keys() - only_pytorchs for way in ("c", "array")}
    assert rows >= {(name, "enable") for name in ("mm", *only_pytorchs)}
    assert ("sum", "enable") not in rows


def test_different_work_is_not_timed(sweep_module, monkeypatch):
    cases, timing = sweep_module("sweep_cases"), sweep_module("sweep_timing")
    problem = cases.Problem([torch.arange(6.0).view(2, 3)], lambda x: x.softmax(0), dnnb.softmax)
    monkeypatch.setitem(cases.OPERATIONS, "softmax", cases.OPERATIONS["softmax"]._replace(draw=lambda _: problem))
    with pytest.raises(timing.Disagreement, match="softmax/forward/f32/1") as raised:
        timing.time_case(cases.Case("softmax", "forward", "f32", "1"), ["c"], 0)
    assert raised.type is timing.Disagreement


def test_a_fault_of_pytorchs_is_told_apart(sweep_module, monkeypatch):
    cases, timing = sweep_module("sweep_cases"), sweep_module("sweep_timing")
    x = torch.arange(6.0).view(2, 3)
    problem = cases.Problem([x], lambda x: x.softmax(int(x.dtype is torch.float64)), dnnb.softmax)
    monkeypatch.setitem(cases.OPERATIONS, "softmax", cases.OPERATIONS["softmax"]._replace(draw=lambda _: problem))
    with pytest.raises(timing.PyTorchIsWrong):
        timing.time_case(cases.Case("softmax", "forward", "f32", "1"), ["c"], 0)


def test_the_loop_in_c_repeats_only_the_calls_inside_it():
    ones, total = torch.ones(3), torch.zeros(3)
    dnnb._core.time_in_c(lambda: dnnb.copy(ones, out=total, beta=1), 5)
    dnnb.copy(ones, out=total, beta=1)
    assert total.tolist() == [6, 6, 6]
