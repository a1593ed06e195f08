"""Turning dnnb on and off: for the process, in nested blocks, and beside other threads."""

import itertools
import linecache
import math
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn import functional as F

import dnnb
from dnnb.torch import backend, disable, enable, is_enabled
from dnnb.torch._kernels import KERNELS

X = torch.ones(2, 2)
each_call = pytest.mark.parametrize("call", [torch.mm, torch.matmul, lambda a, b: F.linear(a, b, b[0] - 1)])


@pytest.fixture(autouse=True)
def _ends_disabled(monkeypatch):
    monkeypatch.setattr("dnnb.torch._dispatcher._MAX_RETIRED", math.inf)  # pytest may have a thread of its own
    yield
    disable()


def runs_on_dnnb(call=torch.mm):
    dnnb.copy(torch.empty(0), (0,))  # which clears the name of the last kernel
    assert call(X, X).eq(2).all()
    has_run = dnnb.last_kernel() != "none"
    assert is_enabled() == has_run
    return has_run


def registrations():
    return [torch._C._dispatch_dump(f"aten::{operator}") for operator in KERNELS]


@each_call
def test_enable_covers_every_thread_until_disable(call):
    with ThreadPoolExecutor(1) as pool:
        for switch in disable, enable, enable, disable, disable, enable:
            switch()
            for _ in range(2):  # a thread's first call takes another way
                assert runs_on_dnnb(call) == pool.submit(runs_on_dnnb, call).result() == (switch is enable)


@each_call
def test_a_block_covers_its_own_thread_until_it_ends(call):
    with ThreadPoolExecutor(1) as pool:
        with backend() as report:
            assert not pool.submit(runs_on_dnnb, call).result()
            assert runs_on_dnnb(call)
        assert not runs_on_dnnb(call)
    assert report.dnnb.total() == 1


def test_the_innermost_block_counts():
    with backend() as outer:
        with backend() as inner:
            torch.bmm(X[None], X[None])
        X @ X
        torch.mm(X, X)
    assert (outer.dnnb, inner.dnnb) == ({"mm": 2}, {"bmm": 1})


def test_blocks_and_enable_do_not_end_each_other():
    enable()
    with backend():
        pass
    assert runs_on_dnnb()
    with backend():
        disable()
        assert runs_on_dnnb()
    assert not runs_on_dnnb()


def test_blocks_may_end_in_any_order():
    first, second = backend(), backend()
    reports = first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert runs_on_dnnb()
    second.__exit__(None, None, None)
    assert (runs_on_dnnb(), [report.dnnb.total() for report in reports]) == (False, [0, 1])


def test_the_dispatcher_is_left_as_it_was_even_by_an_exception():
    with backend():  # after earlier tests' threads have ended
        pass
    before = registrations()
    with pytest.raises(RuntimeError, match="cannot be multiplied"), backend():  # noqa: PT012
        assert registrations() != before
        F.linear(X, torch.ones(3, 3))
    assert registrations() == before
    assert not any("dnnb" in listing for listing in before)


def test_a_block_is_a_decorator_too_and_opens_once_at_a_time():
    block = backend()
    assert block(block(runs_on_dnnb))()
    with block:
        with pytest.raises(RuntimeError, match="open already"), block:
            pass
        assert runs_on_dnnb()
    assert not runs_on_dnnb()


def test_a_programs_own_kernel_is_the_original_while_it_lasts():
    open_and_close()
    integers = X.long()
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("mm", lambda a, b: -a, "CPU", allow_override=True)
        with backend():
            assert integers.mm(integers).eq(-1).all()
    with backend():
        assert integers.mm(integers).eq(2).all()


def was_interrupted(action, at, kind=KeyboardInterrupt):
    """Raises as a signal handler would, on the action's nth function or line."""
    events = itertools.count()

    def interrupt(frame, event, argument):
        is_ours = frame.f_code.co_filename == __file__
        # Python runs no handler between the end of a with statement's body and its __exit__.
        is_with = linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0).lstrip().startswith("with ")
        if event in ("call", "line") and not is_ours and not is_with and next(events) == at:
            raise kind(at)
        return interrupt

    try:
        sys.settrace(interrupt)
        action()
    except kind as error:
        return error  # whose traceback keeps the frames alive, as a notebook does
    finally:
        sys.settrace(None)
    assert next(events) <= at, "the interrupt was lost"
    return None


def open_and_close():
    with backend(math="bf16"):
        pass


@pytest.mark.parametrize("action", [open_and_close, enable, disable])
def test_an_interrupt_anywhere_leaves_the_switch_whole(action, rng):
    open_and_close()
    when_off = registrations()
    calls = [torch.mm, lambda a, b: 4 * a.softmax(0), lambda a, b: 2 * F.rms_norm(a, [2], eps=0)]
    at = 0
    while True:
        (enable if action is disable else disable)()
        if not (interrupt := was_interrupted(action, at)):
            break
        is_on = {runs_on_dnnb(call) for call in calls}
        assert is_on == {False} or (is_on == {True} and action is not open_and_close), (at, interrupt)
        with backend() as report:
            assert all(runs_on_dnnb(call) for call in calls)
            X @ X
        assert report.dnnb == {"mm": 2, "_softmax": 1, "rms_norm": 1}
        at += rng.randint(1, 1 + at // 8)
    disable()
    assert at > 20
    assert registrations() == when_off


def test_closing_a_block_runs_no_finalizer_that_would_swallow_an_interrupt():
    open_and_close()
    files = set()
    sys.setprofile(lambda frame, event, argument: files.add(frame.f_code.co_filename))
    open_and_close()
    sys.setprofile(None)
    assert weakref.__file__ not in files


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_an_interrupt_in_a_kernels_python_arrives_as_itself(kind):
    x = X.clone().requires_grad_()
    enable()
    at = 0
    while interrupt := was_interrupted(lambda: torch.rms_norm(x, [2]), at, kind):
        assert interrupt.args == (at,)
        torch.set_grad_enabled(True)  # PyTorch's own no_grad may have been cut short
        at += 1 + at // 4
    assert at > 5


def test_a_block_counts_on_after_an_error():
    with backend() as report:
        with pytest.raises(RuntimeError):
            X @ torch.ones(3, 3)
        X @ X
    assert (report.dnnb, report.pytorch) == ({"mm": 1}, {})


def test_threads_open_blocks_while_others_compute():
    stop = threading.Event()

    def compute():
        while not stop.is_set():
            assert not runs_on_dnnb()
            assert X.softmax(0).eq(0.5).all()

    def switch(size):
        ones = torch.ones(size, size)
        for _ in range(100):
            with backend() as report:
                assert (ones @ ones).eq(size).all()
            assert report.dnnb == {"mm": 1}

    with ThreadPoolExecutor(5) as pool:
        computing = [pool.submit(compute) for _ in range(2)]
        try:
            list(pool.map(switch, [2, 40, 100]))
        finally:
            stop.set()
        for each in computing:
            each.result()


def test_the_kernels_keep_no_tensor():
    x, out = torch.ones(2, 2), torch.empty(2, 2)
    with backend():
        for _ in range(3):
            assert torch.mm(x, x, out=out) is out
            assert torch.mm(x, x)._use_count() == 1
            with pytest.raises(RuntimeError):
                torch.mm(x, x.double())
            with pytest.raises(RuntimeError):
                torch.mm(x, x[:1], out=out)
    assert (x._use_count(), out._use_count()) == (1, 1)


@pytest.mark.parametrize(("m", "k", "n"), [(1, 1, 1), (4, 5, 3), (3, 0, 2), (0, 4, 2), (1, 1031, 300), (40, 333, 70)])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_int_mm_is_exact_and_keeps_no_tensor(m, k, n, is_transposed):
    a, b = (torch.randint(-128, 128, shape, dtype=torch.int8) for shape in ((m, k), (k, n)))
    if is_transposed:
        a, b = (x.T.contiguous().T.clone() for x in (a, b))
    with backend() as report:
        c = torch._int_mm(a, b)
        for wrong in b.float(), torch.ones(k + 1, n, dtype=torch.int8):
            with pytest.raises(RuntimeError):
                torch._int_mm(a, wrong)
    assert report.dnnb == {"_int_mm": 1}
    assert (a._use_count(), b._use_count(), c._use_count()) == (1, 1, 1)
    assert c.dtype == torch.int32
    assert c.is_contiguous()
    assert torch.equal(c.long(), a.long() @ b.long())
