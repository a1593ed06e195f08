"""A model saved whole names each function that it holds by the module that defined it."""

import pickle

import pytest

import dnnb
import dnnb.torch


@pytest.mark.parametrize(
    ("module", "name", "package"),
    [
        ("dnnb._forward", "matmul", dnnb),
        ("dnnb._backward", "linear_backward", dnnb),
        ("dnnb.torch._functions", "softmax", dnnb.torch),
        ("dnnb.torch._backend", "Report", dnnb.torch),
    ],
)
def test_pickles_of_the_first_release_load(module, name, package):
    assert pickle.loads(f"c{module}\n{name}\n.".encode()) is getattr(package, name)


def test_a_report_of_the_first_release_loads():
    report = dnnb.torch.Report()
    report.dnnb["linear"] = 2
    del report.backward, report.unfused
    assert str(pickle.loads(pickle.dumps(report))).split() == ["2", "dnnb", "linear"]
