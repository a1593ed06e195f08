"""What keeps small calls fast under PyTorch, and what dnnb needs of PyTorch's insides."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from operations import cases
from support import enabled, scattered
from torch.utils._pytree import tree_leaves

import dnnb.torch
from dnnb.torch._bypasses import BYPASSES
from dnnb.torch._dispatcher import _exists

PACKAGE = Path(dnnb.__file__).parent
OVERLOADS = cases("ATEN_CASES")


def run(code, cwd):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("switch", [enabled, dnnb.torch.backend])
@pytest.mark.parametrize("operator", sorted(OVERLOADS.keys() - {"bernoulli_.float"}))
def test_a_kernel_in_c_runs_no_python(operator, switch, rng):
    name, _, overload = operator.partition(".")
    call = getattr(getattr(torch.ops.aten, name), overload or "default")._op
    arguments = OVERLOADS[operator](lambda *shape: scattered(rng, *shape).detach().contiguous())
    counts = [sys.getrefcount(each) for each in arguments if isinstance(each, torch.Tensor)]
    entered = []
    dnnb.copy(torch.empty(0), (0,))  # which clears the name of the last kernel
    with switch():
        sys.setprofile(lambda frame, event, _: entered.append(frame.f_code) if event == "call" else None)
        results = call(*arguments)
        sys.setprofile(None)
    assert (entered, dnnb.last_kernel() != "none") == ([], True)
    assert all(result._use_count() == 1 for result in tree_leaves(results) if result is not None)
    assert counts == [sys.getrefcount(each) for each in arguments if isinstance(each, torch.Tensor)]


def test_a_composite_is_recorded_by_dnnb_only_from_its_threshold(tmp_path):
    code = """
import torch, dnnb.torch
from dnnb.torch._kernels import KERNELS
from dnnb.torch._operations.pooling import mean_divides_each_pixel
from torch.nn import functional as F
calls = {
    "rms_norm": lambda x: F.rms_norm(x, [64]),
    "cross_entropy_loss": lambda x: F.cross_entropy(x, torch.zeros(len(x), dtype=torch.int64)),
    "scaled_dot_product_attention": lambda x: F.scaled_dot_product_attention(x, x.new_ones(64, 64), x.new_ones(64, 1)),
    "adaptive_avg_pool2d": lambda x: F.adaptive_avg_pool2d(x.view(-1, 8, 8), 1),
}
if not mean_divides_each_pixel():
    del calls["adaptive_avg_pool2d"]
for name, call in calls.items():
    enough = KERNELS[name].min_elements // 64
    if "attention" in name:  # a query has 64 scores and 16 for its elements, and the keys' elements count as 1,024
        enough = -((1024 - KERNELS[name].min_elements) // 80)
    for rows, requires_grad, is_fused in (enough, True, True), (enough - 1, True, False), (1, False, True):
        with dnnb.torch.backend() as report:
            call(torch.ones(rows, 64, requires_grad=requires_grad))
        assert (report.dnnb[name], report.unfused[name, "too small to gain"]) == (is_fused, not is_fused), report
name = "scaled_dot_product_attention"
for queries, keys, requires_grad, is_fused in (4096, 17, True, True), (4096, 16, True, False), (1, 1, False, True):
    with dnnb.torch.backend() as report:
        k = torch.ones(keys, 8, requires_grad=requires_grad)
        F.scaled_dot_product_attention(torch.ones(queries, 8), k, k, dropout_p=0.5)
    assert report.dnnb[name] == is_fused, report
"""
    assert run(code, tmp_path).stderr == ""


def test_pytorch_has_the_operators_that_a_report_watches():
    missing = {name for names in BYPASSES.values() for name in names if not _exists(name)}
    assert missing <= (set() if torch.backends.mkl.is_available() else {"mkl::_mkl_linear"})


def test_private_names_of_pytorchs_are_in_one_module():
    private = re.compile(r"\b(torch|forward_ad|profiler|autograd|Tensor)\._[a-zA-Z]|from torch\S* import _")
    assert [path.name for path in PACKAGE.rglob("*.py") if private.search(path.read_text())] == ["_internals.py"]


def test_a_private_name_that_has_gone_is_named(tmp_path):
    error = run("import torch; del torch._C._select_conv_backend; import dnnb.torch", tmp_path).stderr
    assert f"ImportError: dnnb.torch needs torch._C._select_conv_backend, which PyTorch {torch.__version__}" in error


def test_kernels_that_a_thread_may_be_entering_are_never_freed(tmp_path):
    """Beside an idle thread they are removed until too many are kept, and then they stay until it ends."""
    code = """
import threading, torch, dnnb.torch
from dnnb.torch import _dispatcher
_dispatcher._MAX_RETIRED = 3
def is_left_in():
    with dnnb.torch.backend():
        pass
    return "dnnb" in torch._C._dispatch_dump("aten::mm")
stop = threading.Event()
idle = threading.Thread(target=stop.wait)
idle.start()
beside = [is_left_in() for _ in range(5)]
stop.set()
idle.join()
print(beside, any(is_left_in() for _ in range(5)))
"""
    assert run(code, tmp_path).stdout == "[False, False, False, True, True] False\n"


def test_a_loop_gets_the_same_memory_for_its_large_results(tmp_path):
    """Left alone, glibc 2.36 walks through seven or eight buffers after each switch."""
    code = """
import torch, dnnb.torch
buffers = []
for rows in range(300, 400, 10):
    x = torch.zeros(rows, 1001)
    with dnnb.torch.backend():
        buffers.append(len({x.softmax(1).data_ptr() for _ in range(10)}))
print(sorted(buffers)[5])
"""
    assert int(run(code, tmp_path).stdout) <= 3
