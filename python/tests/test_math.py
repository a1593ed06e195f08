"""math=: what it may cost in accuracy, which kernel then runs, and how far it reaches."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from operations import cases
from support import scattered
from torch import nn
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

BF16_BOUND = 2**-7  # of sum(|a * b|), as stream.h has it
N = 192  # large enough that rounding the factors pays
USUAL_BOUND = (N + 3) * 2**-24  # likewise, for a sum of N terms and the rounding of its result

# Intel's cores have the instructions too, but gain nothing from them.
CPU = Path("/proc/cpuinfo").read_text().split()
GAINS = "avx512_bf16" in CPU and "GenuineIntel" not in CPU and dnnb.isa().startswith("avx512")
needs_bf16 = pytest.mark.skipif(not GAINS, reason="dnnb has no bf16 kernel for this CPU")
each_math = pytest.mark.parametrize("math", [None, "default", "bf16"])

# Each is a @ b.T of square matrices: the function on arrays, its gradients, and the one with autograd.
PRODUCTS = {
    "matmul": [partial(f, transpose_b=True) for f in (dnnb.matmul, dnnb.matmul_backward, dt.matmul)],
    "contract": [
        partial(dnnb.contract, pairs=[(1, 1)]),
        lambda a, b, dc, **options: dnnb.contract_backward(a, b, [(1, 1)], dc, **options),
        partial(dt.contract, pairs=[(1, 1)]),
    ],
    "einsum": [partial(f, "ik,jk") for f in (dnnb.einsum, dnnb.einsum_backward, dt.einsum)],
    "linear": [dnnb.linear, dnnb.linear_backward, dt.linear],
}
each_product = pytest.mark.parametrize(("forward", "backward", "recorded"), PRODUCTS.values(), ids=PRODUCTS)

PYTORCH_PRODUCTS = {
    "matmul": lambda a, b: a @ b.T,
    "bmm": lambda a, b: torch.bmm(a[None], b.T[None])[0],
    "addmm": lambda a, b: torch.addmm(torch.zeros(N), a, b.T),
    "baddbmm": lambda a, b: torch.baddbmm(torch.zeros(N, N), a[None], b.T[None])[0],
    "einsum": partial(torch.einsum, "ik,jk"),
    "tensordot": partial(torch.tensordot, dims=([1], [1])),
    "linear": F.linear,
    "module": lambda a, b: torch.func.functional_call(nn.Linear(N, N, bias=False), {"weight": b}, a),
}

NEAR_ONE = np.full((N, N), 1 + 2**-10, np.float32)  # 1 in bf16
IDENTITY = np.eye(N, dtype=np.float32)


def rounds(product=dnnb.matmul, **options):
    """Whether a product on this thread loses the last bits of a factor."""
    with torch.no_grad():
        result = product(torch.tensor(NEAR_ONE), torch.tensor(IDENTITY), **options)
    assert result.unique().tolist() in ([1], [1 + 2**-10])
    return result[0, 0].item() == 1


def ran_bf16_kernel():
    side, kernel, *_ = dnnb.last_kernel().split(":")
    return side == "dnnb" and kernel.endswith("_bf16")


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def factors(rng):
    return [scattered(rng, N, N, dtype=torch.float32) for _ in range(3)]


def assert_within(actual, exact, bound):
    excess = ((torch.as_tensor(actual).double() - exact).abs() / bound).max()
    assert excess <= 1


def assert_product_and_gradients(results, a, b, dc, math):
    a, b, dc = (x.detach().double() for x in (a, b, dc))
    share = USUAL_BOUND + (BF16_BOUND if math == "bf16" else 0)
    for actual, (left, right) in zip(results, [(a, b.T), (dc, b), (dc.T, a)], strict=True):
        assert actual.dtype in (np.float32, torch.float32)
        assert_within(actual, left @ right, share * (left.abs() @ right.abs()))


@each_math
@each_product
def test_products_of_arrays_keep_the_bound(forward, backward, recorded, math, rng):
    tensors = factors(rng)
    a, b, dc = (x.detach().numpy() for x in tensors)
    results = [forward(a, b, math=math), *backward(a, b, dc, math=math)[:2]]
    assert_product_and_gradients(results, *tensors, math)


@each_math
@each_product
def test_products_under_autograd_keep_the_bound(forward, backward, recorded, math, rng):
    a, b, dc = factors(rng)
    c = recorded(a, b, math=math)
    assert_product_and_gradients([c, *torch.autograd.grad(c, (a, b), dc)], a, b, dc, math)


@each_math
@pytest.mark.parametrize("call", PYTORCH_PRODUCTS.values(), ids=PYTORCH_PRODUCTS)
def test_a_block_sets_the_math_of_pytorchs_products_and_their_gradients(call, math, rng):
    a, b, dc = factors(rng)
    with dt.backend(math=math) as report:
        c = call(a, b)
        assert ran_bf16_kernel() == (GAINS and math == "bf16")
        gradients = torch.autograd.grad(c, (a, b), dc)
        assert ran_bf16_kernel() == (GAINS and math == "bf16")
    assert (report.dnnb.total(), report.backward.total(), report.pytorch) == (1, 2, {})
    assert_product_and_gradients([c, *gradients], a, b, dc, math)


@each_math
def test_a_fused_layer_keeps_the_bound(math, rng):
    x, w, dy = (tensor.detach() for tensor in factors(rng))
    z = torch.randn(N, N)
    dx, dw, dbias = dnnb.linear_backward(x, w, dy, z=z, activation="relu", math=math)
    dz = (dy * (z > 0)).double()
    share = USUAL_BOUND + (BF16_BOUND if math == "bf16" else 0)
    for actual, left, right in (dx, dz, w), (dw, dz.T, x), (dbias, dz.T, torch.ones(N)):
        assert_within(actual, left @ right.double(), share * (left.abs() @ right.double().abs()))


@each_math
def test_attention_keeps_the_bound(math, rng):
    inputs = [scattered(rng, 2, N, 32, dtype=torch.float32) for _ in range(3)]
    result = dt.attention(*inputs, scale=0.125, math=math)
    q, k, v = wide = [x.detach().double().requires_grad_() for x in inputs]
    weights = (0.125 * q @ k.mT).softmax(-1)
    exact = weights @ v

    # Scores that are off by at most d change a weight by a factor of at most exp(2 * d).
    share = USUAL_BOUND + (BF16_BOUND if math == "bf16" else 0)
    score_error = share * (0.125 * q.abs() @ k.abs().mT).amax(-1, keepdim=True)
    assert_within(result, exact, ((2 * score_error).exp() * (1 + share) - 1) * (weights @ v.abs()))

    # The worst case of a gradient exceeds the gradient. But roundings are independent, so its norm is off by less.
    incoming = torch.randn_like(result)
    expected = torch.autograd.grad(exact, wide, incoming.double())
    for actual, wanted in zip(torch.autograd.grad(result, inputs, incoming), expected, strict=True):
        assert (actual - wanted).norm() <= share * wanted.norm()


@each_product
def test_float64_is_never_rounded(forward, backward, recorded):
    assert (forward(NEAR_ONE.astype(np.float64), IDENTITY, math="bf16") == NEAR_ONE).all()


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "layer_norm", "sum", "copy"])
def test_what_does_not_multiply_matrices_is_unchanged(name, rng):
    x = torch.randn(N, N, requires_grad=True)
    incoming = torch.randn_like(getattr(dt, name)(x))

    def both_passes(math):
        with dt.backend(math=math):
            y = getattr(dt, name)(x)
        return y, *torch.autograd.grad(y, x, incoming)

    torch.testing.assert_close(both_passes("bf16"), both_passes("default"), rtol=0, atol=0)


@needs_bf16
@each_math
@each_product
def test_which_kernel_runs(forward, backward, recorded, math):
    for product in forward, recorded:
        assert rounds(product, math=math) == ran_bf16_kernel() == (math == "bf16")
    backward(NEAR_ONE, IDENTITY, NEAR_ONE, math=math)
    assert ran_bf16_kernel() == (math == "bf16")


@needs_bf16
@pytest.mark.parametrize(("math", "other"), [("bf16", "default"), ("default", "bf16"), (None, "bf16")])
@pytest.mark.parametrize("where", [lambda function: function(), on_another_thread], ids=["here", "elsewhere"])
@each_product
def test_a_gradient_takes_the_math_of_its_forward_call(forward, backward, recorded, where, math, other):
    a = torch.ones(N, N, requires_grad=True)
    c = recorded(a, torch.tensor(IDENTITY), math=math)

    def differentiate():
        with dt.backend(math=other):
            (da,) = torch.autograd.grad(c, a, torch.tensor(NEAR_ONE))
        return da.eq(1).all().item(), ran_bf16_kernel(), rounds()

    assert where(differentiate) == (math == "bf16", math == "bf16", False)


@needs_bf16
@each_math
@pytest.mark.parametrize("in_block", [False, True])
def test_attention_and_its_gradient_take_the_math(in_block, math, rng):
    """Its kernels have one name for both, so the bits tell."""
    q, k, v, incoming = (torch.randn(2, 32, N).mT.requires_grad_() for _ in range(4))  # PyTorch would not fuse these
    with dt.backend(math=math if in_block else None):
        result = F.scaled_dot_product_attention(q, k, v) if in_block else dt.attention(q, k, v, math=math)
    gradients = on_another_thread(lambda: torch.autograd.grad(result, (q, k, v), incoming))

    with torch.no_grad():
        lse = torch.empty(2, N)
        dnnb.attention(q, k, v, lse=lse, math=math)
        for tried in "default", "bf16":
            expected = dnnb.attention_backward(q, k, v, None, result, lse, incoming, math=tried)
            matches = [result.equal(dnnb.attention(q, k, v, math=tried)), *map(torch.equal, gradients, expected)]
            assert matches == [tried == (math or "default")] * 4


@needs_bf16
@pytest.mark.parametrize("route", [None, "own"])
def test_math_lasts_for_one_call_even_if_that_fails(route):
    assert rounds(math="bf16", route=route)
    assert not rounds()
    for mistake in {"out": NEAR_ONE[:2].copy()}, {"threads": -1}, {"alpha": "two"}:
        with pytest.raises((dnnb.Error, TypeError)):
            dnnb.matmul(NEAR_ONE, IDENTITY, math="bf16", route=route, **mistake)
        assert not rounds()


@needs_bf16
def test_blocks_nest_and_a_call_has_the_last_word():
    with dt.backend(math="bf16"):
        assert rounds(torch.matmul)
        assert rounds(dt.matmul)
        assert not rounds(dt.matmul, math="default")
        assert not rounds(dnnb.matmul)
        assert not on_another_thread(lambda: rounds(dt.matmul))
        with dt.backend(route="own"):
            assert rounds(torch.matmul)
        with dt.backend(math="default"):
            assert not rounds(torch.matmul)
            assert rounds(dt.matmul, math="bf16")
        assert rounds(torch.matmul)
    assert not rounds(dt.matmul)


@needs_bf16
@pytest.mark.parametrize("call", PYTORCH_PRODUCTS.values(), ids=PYTORCH_PRODUCTS)
def test_medium_precision_is_followed_unless_a_block_says_otherwise(call):
    try:
        for precision in "medium", "high", "highest":
            torch.set_float32_matmul_precision(precision)
            with dt.backend():
                assert rounds(call) == ran_bf16_kernel() == (precision == "medium")
            with dt.backend(math="default"):
                assert not rounds(call)
    finally:
        torch.set_float32_matmul_precision("highest")


@needs_bf16
def test_bf16_attention_rounds_its_probabilities_as_pytorchs_does():
    q, k, v = torch.randn(3, 1, 2, N, 32, dtype=torch.bfloat16)
    with dt.backend():
        result = F.scaled_dot_product_attention(q, k, v)
    assert [result.equal(dnnb.attention(q, k, v, math=math)) for math in ("bf16", "default")] == [True, False]


@needs_bf16
def test_an_exception_ends_a_blocks_math():
    with pytest.raises(KeyError), dt.backend(math="bf16"):
        raise KeyError
    assert not rounds(dt.matmul)


@pytest.mark.parametrize("name", cases("BACKEND_CASES"))
def test_a_blocks_math_sends_no_call_back_to_pytorch(name, rng):
    call, shapes = cases("BACKEND_CASES")[name]
    sizes = [[int(letter) if letter.isdigit() else 3 for letter in shape] for shape in shapes.split()]
    with dt.backend(math="bf16") as report:
        call(*[scattered(rng, *shape, dtype=torch.float32) for shape in sizes]).sum().backward()
    assert (report.dnnb.total(), report.pytorch) == (1, {})


@pytest.mark.parametrize("bad", ["tf32", "BF16", "", 1, False, torch.bfloat16, ["bf16"]], ids=repr)
def test_an_unknown_math_is_refused_with_the_choices(bad):
    x = torch.ones(2, 2)
    calls = [partial(f, x, x) for forward, _, recorded in PRODUCTS.values() for f in (forward, recorded)]
    calls += [partial(backward, x, x, x) for _, backward, _ in PRODUCTS.values()]
    calls += [partial(dnnb.attention, x, x, x), partial(dt.attention, x, x, x)]
    for call in [*calls, lambda math: dt.backend(math=math).__enter__()]:
        with pytest.raises(ValueError, match="there is no math") as caught:
            call(math=bad)
        assert str(caught.value) == f"there is no math {bad!r}; choose from 'default', 'bf16', 'fast', 'int8'"
