"""Derivatives of any order and mode, through every operator that dnnb takes over or fuses, are PyTorch's."""

from contextlib import nullcontext
from functools import partial

import pytest
import torch
from operations import cases
from operations.recurrent import through_every_cell
from support import assert_close, enabled, scattered
from torch.autograd import forward_ad, functional, grad
from torch.nn import functional as F

from dnnb.torch import backend
from dnnb.torch._kernels import KERNELS

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|performance drop)")


def pool(kind, space, size, x):
    return getattr(F, f"{kind}_pool{space}d")(x, size)


CALLS = cases("BACKEND_CASES")
CALLS |= {
    f"{kind}_pool{space}d to {size}": (partial(pool, kind, space, size), "bc" + "445"[-space:])
    for kind, size in [("max", 2), ("avg", 2), ("adaptive_max", 2), ("adaptive_avg", 2), ("adaptive_avg", 1)]
    for space in (2, 3)
}
CALLS["frozen batch norm"] = (lambda x, w: F.batch_norm(x, *torch.ones(2, len(w), dtype=x.dtype), w), "bcw c")
CALLS["compiled batch norm"] = (lambda x: torch._native_batch_norm_legit(x, None, None, True, 0.1, 0.25)[0], "bc9")
CALLS["recurrent layers"] = (through_every_cell, "222 82 82")
each_call = pytest.mark.parametrize(("call", "shapes"), CALLS.values(), ids=CALLS)
# Past the sizes from which a product releases the GIL and takes a team, and attention looks into its mask.
LARGE = {"m": 70, "n": 67, "k": 33, "w": 40}


def draw(rng, shapes, large=()):
    sizes = {letter: int(letter) if letter.isdigit() else rng.randint(2, 3) for letter in sorted(set(shapes) - {" "})}
    sizes.update(large)
    return tuple(scattered(rng, *[sizes[letter] for letter in shape]).detach().contiguous() for shape in shapes.split())


def variables(inputs):
    return tuple(x.clone().requires_grad_() for x in inputs)


def directions(inputs):
    return tuple(x.cos() for x in inputs)


def third_order(loss, inputs):
    xs = variables(inputs)
    value = loss(*xs)
    for _ in range(3):
        gradients = grad(value, xs, create_graph=True, materialize_grads=True)
        value = sum((gradient * x.cos()).mean() for gradient, x in zip(gradients, xs, strict=True))
    return gradients


def forward_over_reverse(loss, inputs):
    with forward_ad.dual_level():
        duals = list(map(forward_ad.make_dual, variables(inputs), directions(inputs)))
        return [forward_ad.unpack_dual(each).tangent for each in grad(loss(*duals), duals)]


def tangent_in_backward_alone(loss, inputs):
    """The forward pass does not know of it, so it may be fused."""
    xs = variables(inputs)
    value = loss(*xs)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones_like(value), torch.ones_like(value))
        return [forward_ad.unpack_dual(each).tangent for each in grad(value, xs, dual)]


def tangent_of_one_input(loss, inputs):
    """PyTorch gives the others tangents that are zeros with no storage."""
    *others, last = inputs
    return torch.func.jvp(lambda x: loss(*others, x), (last,), (last.cos(),))


def batched(loss, inputs):
    xs = variables(inputs)
    return grad(loss(*xs), xs, torch.tensor([1, -2], dtype=torch.float64), is_grads_batched=True)


def batched_second_order(loss, inputs):
    xs = variables(inputs)
    first = grad(loss(*xs), xs[0], create_graph=True)
    return grad(first, xs, torch.stack([inputs[0].cos(), inputs[0].sin()]), is_grads_batched=True)


def hessian_of_scales(loss, inputs):
    def scaled(scales):
        return loss(*[scale * x + scale.square() for scale, x in zip(scales, inputs, strict=True)])

    return [torch.func.hessian(scaled)(torch.ones(len(inputs), dtype=torch.float64))]


MODES = [
    third_order,
    forward_over_reverse,
    tangent_in_backward_alone,
    tangent_of_one_input,
    batched,
    batched_second_order,
    hessian_of_scales,
    lambda loss, inputs: torch.func.jvp(loss, inputs, directions(inputs)),
    lambda loss, inputs: functional.hvp(loss, inputs, directions(inputs))[1],
    lambda loss, inputs: functional.vhp(loss, inputs, directions(inputs))[1],
]


def outcome(switch, function, *arguments, **keywords):
    """The result, or the message if the derivative is one that PyTorch lacks."""
    with switch():
        try:
            return function(*arguments, **keywords)
        except RecursionError:
            raise
        except RuntimeError as error:
            return str(error)


@pytest.mark.parametrize("large", [{}, LARGE], ids=["small", "large"])
@each_call
def test_every_mode_gives_pytorchs_derivatives(call, shapes, large, rng):
    inputs = draw(rng, shapes, large)
    terms = max(x.numel() for x in inputs) ** 2

    def loss(*xs):
        return call(*xs).sin().sum()

    compared = 0
    for mode in MODES:
        expected = outcome(nullcontext, mode, loss, inputs)
        for switch in enabled, backend:
            actual = outcome(switch, mode, loss, inputs)
            assert isinstance(actual, str) == isinstance(expected, str), (mode, actual, expected)
            if not isinstance(expected, str):
                for got, wanted in zip(actual, expected, strict=True):
                    assert_close(got, wanted, terms, cancelling=1)  # the inputs' size
                compared += 1
    assert compared > 0


@pytest.mark.parametrize("switch", [enabled, backend])
@each_call
def test_finite_differences_agree_wherever_they_do_with_pytorch(call, shapes, switch, rng):
    inputs = variables(draw(rng, shapes))
    for check, options in (
        (torch.autograd.gradcheck, {"check_batched_grad": True}),
        (torch.autograd.gradcheck, {"check_forward_ad": True, "check_batched_forward_grad": True}),
        (torch.autograd.gradgradcheck, {}),
        (torch.autograd.gradgradcheck, {"check_fwd_over_rev": True, "check_batched_grad": True}),
    ):
        if outcome(nullcontext, check, call, inputs, fast_mode=True, **options) is True:
            assert outcome(switch, check, call, inputs, fast_mode=True, **options) is True


def test_the_cases_reach_every_differentiable_operator(rng):
    with backend(), torch.profiler.profile() as profile:
        for call, shapes in CALLS.values():
            call(*variables(draw(rng, shapes))).sum().backward()
    reached = {event.name.removeprefix("aten::") for event in profile.events()}
    taken = {operator.partition(".")[0].rstrip("_") for operator in KERNELS}
    quantized = {"_int_mm", "_weight_int4pack_mm_for_cpu", "_weight_int8pack_mm"}
    without_gradient = {"_addmm_activation", "_embedding_bag_forward_only", "bernoulli"}
    assert taken - reached == quantized | without_gradient


def test_a_second_derivative_of_cross_entropy_fuses_one_call():
    x = torch.zeros(1, 2, requires_grad=True)
    with backend() as report:
        (dx,) = grad(F.cross_entropy(x, torch.tensor([0])), x, create_graph=True)
        assert grad(dx[0, 0], x)[0].tolist() == [[0.25, -0.25]]
    assert (report.dnnb + report.backward)["cross_entropy_loss"] == 1
