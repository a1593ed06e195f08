"""What the package loads into a process, and how many threads it starts. Each case has a new interpreter."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dnnb

WORK = """
import json, os, numpy, torch, dnnb.torch
def threads(): return len(os.listdir("/proc/self/task"))
x = torch.ones(512, 512)
counts = [threads()]
torch.set_num_threads(1)
assert dnnb.torch.matmul(x, x, route="onednn").eq(512).all()
counts.append(threads())
torch.set_num_threads(3)
x.exp()
counts.append(threads())
assert dnnb.torch.matmul(x, x, route="onednn").eq(512).all() and dnnb.torch.softmax(x).eq(1 / 512).all()
counts.append(threads())
print(json.dumps([counts, sorted({line.split()[-1] for line in open("/proc/self/maps")})]))
"""
PRODUCT = """
import dnnb, numpy
x = numpy.ones((256, 256), "f")
assert (dnnb.matmul(x, x) == 256).all()
"""
ON_ONEDNN = """
import numpy
x, w = numpy.ones((2, 512, 3, 3), "f"), numpy.ones((1024, 512, 3, 3), "f")
y = dnnb.convolution(x, w, padding=1, route="onednn")
assert (y == 512 * numpy.outer([2, 3, 2], [2, 3, 2])).all() and dnnb.last_kernel().startswith("onednn:")
x = numpy.ones((256, 256), "f")
assert (dnnb.matmul(x, x, route="onednn") == 256).all() and dnnb.last_kernel().startswith("onednn:")
"""


def run(code, cwd):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("imports", ["import torch, dnnb", "import dnnb, torch"])
def test_one_pool_of_threads_in_either_order(imports, tmp_path):
    (start, on_one, pytorchs, both), files = json.loads(run(imports + WORK, tmp_path))
    assert start == on_one < pytorchs == both
    names = [Path(file).name for file in files]
    assert sum(name.startswith(("libgomp", "libomp", "libiomp")) for name in names) == 1
    assert sum(name.startswith("libstdc++") for name in names) == 1
    # Nothing comes from where the wheel was built.
    package = Path(dnnb.__file__).resolve().parent
    assert {Path(file).parent for file in files if Path(file).name.startswith("libdnn")} == {package}


def test_after_the_systems_libstdcxx_and_without_pytorch(tmp_path):
    system = subprocess.check_output(["cc", "-print-file-name=libstdc++.so.6"], text=True).strip()
    run(
        f"import ctypes, sys; ctypes.CDLL({system!r}, ctypes.RTLD_GLOBAL){PRODUCT}assert 'torch' not in sys.modules",
        tmp_path,
    )


@pytest.fixture(scope="module")
def other_onednn(tmp_path_factory):
    """A libdnnl.so.3 with every name that dnnb's oneDNN had before it was copied. A call to any of them aborts."""
    folder = tmp_path_factory.mktemp("other")
    private = Path(dnnb.__file__).with_name("libdnnb-onednn.so")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", private], text=True).replace("doMl", "dnnl")
    names = [name for name in symbols.split() if "dnnl" in name]
    assert "dnnl_primitive_execute" in names
    (folder / "names").write_text("".join(f"--defsym={name}=trap\n" for name in names))
    (folder / "other.c").write_text("void trap(void) { __builtin_trap(); } int other_onednn(void) { return 7; }")
    compile_it = ["cc", "-shared", "-fPIC", "-Wl,-soname,libdnnl.so.3,@names", "-o", "other.so", "other.c"]
    subprocess.run(compile_it, cwd=folder, check=True)
    return folder / "other.so"


@pytest.mark.parametrize("how", ["RTLD_LOCAL", "RTLD_GLOBAL", "LD_PRELOAD"])
@pytest.mark.parametrize("other_first", [True, False])
def test_beside_another_onednn(how, other_first, other_onednn, tmp_path, monkeypatch):
    if how == "LD_PRELOAD":
        monkeypatch.setenv(how, str(other_onednn))
    mode = "os.RTLD_LOCAL" if how == "RTLD_LOCAL" else "os.RTLD_GLOBAL"
    other = f"ctypes.CDLL({str(other_onednn)!r}, {mode}); assert ctypes.CDLL('libdnnl.so.3').other_onednn() == 7\n"
    load = "import dnnb\n"
    run("import ctypes, os\n" + (other + load if other_first else load + other) + ON_ONEDNN, tmp_path)


@pytest.mark.skipif(not any(map(shutil.which, ["micromamba", "mamba", "conda"])), reason="only conda has a newer one")
def test_the_wheel_carries_a_onednn_of_today():
    assert (3, 11, 0) <= dnnb.onednn_version() < (4, 0, 0)


def test_dnnb_offers_no_name_of_onednn_to_the_process(tmp_path):
    check = """
import ctypes, dnnb._core
library = ctypes.CDLL(dnnb._core.__file__, ctypes.RTLD_GLOBAL)
assert not hasattr(library, "dnnl_version") and not hasattr(ctypes.CDLL(None), "dnnl_version")
"""
    run(check, tmp_path)


def test_an_old_pytorch_is_refused_with_the_version_needed(tmp_path):
    old = "import torch; torch.__version__ = torch.torch_version.TorchVersion('2.9.1+cpu')\n"
    printed = run(f"{old}try: import dnnb.torch\nexcept ImportError as error: print(error)", tmp_path)
    assert printed == "dnnb.torch needs PyTorch 2.10 or later, and this is 2.9.1+cpu\n"


def test_turning_dnnb_on_says_nothing_and_a_process_may_end_with_it_on(tmp_path):
    code = """
import pytest, torch, dnnb.torch
x = torch.ones(2, 3)
for _ in range(2):
    with dnnb.torch.backend(), pytest.raises(RuntimeError):
        x @ x
dnnb.torch.enable()
assert (x @ x.T).eq(3).all() and dnnb.last_kernel().startswith("dnnb:gemm")
"""
    done = subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_block_may_end_while_another_threads_first_call_waits_for_the_gil(tmp_path):
    """That thread is not known yet, so the kernel that it has entered is removed. glibc overwrites freed memory."""
    code = """
import ctypes, sys, torch, dnnb.torch
from concurrent.futures import ThreadPoolExecutor
holding_the_gil = ctypes.PyDLL(None)
holding_the_gil.mallopt(-6, 165)  # M_PERTURB
sys.setswitchinterval(5)
x = torch.zeros(2, 2)
for call, expected in [(lambda: x.softmax(0), 0.5), (lambda: x @ x, 0), (lambda: x.mm(x), 0)] * 40:
    with ThreadPoolExecutor(1) as pool:
        with dnnb.torch.backend():
            result = pool.submit(call)
            holding_the_gil.usleep(5000)
        assert result.result().eq(expected).all()
"""
    run(code, tmp_path)


def test_a_child_may_open_a_block_though_another_thread_was_switching_at_the_fork(tmp_path):
    code = """
import os, signal, threading, torch, dnnb.torch
from dnnb.torch._backend import _lock
is_held = threading.Event()
def switch_slowly():
    with _lock:
        is_held.set()
        threading.Event().wait(0.2)
threading.Thread(target=switch_slowly).start()
is_held.wait()
if os.fork() == 0:
    signal.alarm(20)
    with dnnb.torch.backend():
        os._exit(0)
assert os.wait()[1] == 0
"""
    run(code, tmp_path)
