"""Checks that dnnb and PyTorch agree on one case of the sweep, and times them in turns."""

import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from sweep_cases import Case, Problem
from torch import Tensor
from turns import Side, Times, Work, require_one_python_thread, take_round

import dnnb
import dnnb.torch
from dnnb import _core

WAYS = "c", "array", "enable"

# Short turns leave the time to more cases, and fit between a busy machine's interruptions. A side's time is its best
# turn. Rounds go on until a second turn of each side has come close to its best, or the case has had its time.
BATCH_SECONDS, MIN_ROUNDS, CLOSE = 0.0003, 4, 1.05

# These tell different work from the same, and no more: the tests judge accuracy. PyTorch adds some sums in 16 bits.
TOLERANCES = {"f64": 1e-3, "f32": 1e-2, "f16": 0.1, "bf16": 0.2, "s8": 0}
SMALLEST_SCALE = 0.01  # below this, a result may be only what rounding leaves of terms that cancel
RANDOM_TOLERANCE, MIN_RANDOM_ELEMENTS = 0.3, 4096


class Disagreement(Exception):
    """The sides did not compute the same thing."""


class PyTorchIsWrong(Disagreement):
    """And dnnb agrees with what PyTorch gives for contiguous f64 tensors."""


class Timing(NamedTuple):
    case: Case
    shapes: str
    way: str
    kernel: str
    seconds: float
    pytorch_seconds: float

    @property
    def ratio(self) -> float:
        return self.pytorch_seconds / self.seconds


@contextmanager
def enabled() -> Iterator[None]:
    require_one_python_thread()
    dnnb.torch.enable()
    try:
        yield
    finally:
        dnnb.torch.disable()


def gradient_like(y: Tensor) -> Tensor:
    """The same values for any layout, at a fraction of the cost of random ones."""
    values = torch.arange(y.numel(), dtype=torch.float32).mul_(2.4).cos_()
    return torch.empty_like(y).copy_(values.view(y.shape))


def pytorch_backward(problem: Problem, dy: Tensor) -> Work:
    """Calls the graph's node directly if that does all the work, since autograd's engine adds microseconds."""
    inputs = [None if x is None else x.detach().requires_grad_() for x in problem.inputs]
    leaves = [x for x in inputs if x is not None]
    forward = torch.enable_grad()(partial(problem.pytorch, *inputs))
    if problem.repeats_forward:
        return lambda: torch.autograd.grad(forward(), leaves, dy)
    y = forward()
    node = y.grad_fn
    followers = [getattr(follower, "variable", None) for follower, _ in node.next_functions if follower]
    is_whole = list(map(id, followers)) == list(map(id, leaves)) and callable(node) and len(node._input_metadata) == 1
    if is_whole and [x.shape for x in tensors_in(node(dy))] == [x.shape for x in leaves]:  # or the engine sums them
        return partial(node, dy)
    return partial(torch.autograd.grad, y, leaves, dy, retain_graph=True)


def tensors_in(result: Any) -> list[Tensor]:
    return [torch.as_tensor(x) for x in (result if isinstance(result, tuple | list) else [result]) if x is not None]


def first_result(problem: Problem, work: Work) -> list[Tensor]:
    """Leaves the problem as it was."""
    before = [x.clone() for x in problem.updated]
    result = [x.to(torch.float32, copy=True) for x in tensors_in(work())]
    for x, saved in zip(problem.updated, before, strict=True):
        x.copy_(saved)
    return result


def rms(x: Tensor) -> float:
    return float(torch.linalg.vector_norm(x) / x.numel() ** 0.5)


def check_agreement(ours: Sequence[Tensor], theirs: Sequence[Tensor], case: Case, *, is_random: bool) -> None:
    if [x.shape for x in ours] != [x.shape for x in theirs]:
        raise Disagreement(f"the shapes are {[list(x.shape) for x in ours]} and {[list(x.shape) for x in theirs]}")
    scale = max(SMALLEST_SCALE, *map(rms, theirs))
    for place, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        if is_random and our.numel() < MIN_RANDOM_ELEMENTS:
            continue
        error = abs(rms(our) - rms(their)) if is_random else rms(our - their)
        if not error <= (RANDOM_TOLERANCE if is_random else TOLERANCES[case.type]) * scale:
            raise Disagreement(f"result {place} differs by {error:.3g}, where PyTorch's are about {scale:.3g}")


def agrees_with_f64(result: Sequence[Tensor], case: Case, problem: Problem) -> bool:
    """PyTorch has faults of its own, in some layouts and types."""
    exact = replace(problem, inputs=[x if x is None else x.double().contiguous() for x in problem.inputs])
    try:
        work: Work = partial(exact.pytorch, *exact.inputs)
        if problem.forward and problem.backward and case.direction == "backward":
            work = pytorch_backward(exact, gradient_like(problem.forward(*problem.inputs)).double().contiguous())
        check_agreement(result, first_result(exact, work), case, is_random=problem.is_random)
    except (Disagreement, RuntimeError):  # PyTorch may refuse f64 beside the problem's other tensors
        return False
    return True


def make_sides(case: Case, problem: Problem, ways: Sequence[str]) -> dict[str, Side]:
    """PyTorch's side, and one for each way that reaches dnnb."""
    ours: Work | None = partial(problem.forward, *problem.inputs) if problem.forward else None
    if ours and problem.backward and case.direction == "backward":
        y: Any = ours()
        dy = gradient_like(y)
        ours = partial(problem.backward, y, dy)
        make_theirs: Callable[[], Work] = partial(pytorch_backward, problem, dy)
    else:
        make_theirs = partial(partial, problem.pytorch, *problem.inputs)

    sides = {"pytorch": Side(make_theirs())}
    if ours and "c" in ways:
        sides["c"] = Side(ours, time_batch=_core.time_in_c)
    if ours and "array" in ways:
        sides["array"] = Side(ours)
    if problem.reaches_enable and "enable" in ways:
        with enabled():  # for a backward pass, dnnb may record another graph
            work = make_theirs()
        with dnnb.torch.backend() as report:
            first_result(problem, work)
        if report.dnnb or report.backward:
            sides["enable"] = Side(work, enabled)
    return sides


def best_times(sides: Mapping[str, Side], most_seconds: float) -> dict[str, float]:
    times: Times = {name: [] for name in sides}
    deadline = time.monotonic() + most_seconds
    for rounds in itertools.count(1):
        take_round(sides, times, BATCH_SECONDS)
        is_settled = rounds >= MIN_ROUNDS and all(sorted(each)[1] <= CLOSE * min(each) for each in times.values())
        if is_settled or (rounds >= 2 and time.monotonic() > deadline):
            break
    return {name: min(each) for name, each in times.items()}


@torch.no_grad()
def time_case(case: Case, ways: Sequence[str], most_seconds: float) -> list[Timing]:
    problem, shapes = case.draw()
    sides = make_sides(case, problem, ways)
    ways = [way for way in ways if way in sides]
    if not ways:
        return []
    expected, kernels = first_result(problem, sides["pytorch"].work), {}
    for way in ways:
        with sides[way].context():
            result = first_result(problem, sides[way].work)
        kernels[way] = dnnb.last_kernel()
        try:
            check_agreement(result, expected, case, is_random=problem.is_random)
        except Disagreement as error:
            kind = PyTorchIsWrong if agrees_with_f64(result, case, problem) else Disagreement
            raise kind(f"{case} ({shapes}), through {way}: {error}") from None

    best = best_times(sides, most_seconds)
    return [Timing(case, shapes, way, kernels[way], best[way], best["pytorch"]) for way in ways]
