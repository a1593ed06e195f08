"""math="fast": which calls it reaches, what it may cost in accuracy, and what it must never do."""

from contextlib import nullcontext
from functools import partial

import pytest
import test_math
import torch
from support import enabled
from test_math import PYTORCH_PRODUCTS, N, assert_within, each_product, factors, on_another_thread
from test_process import run
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

import dnnb
import dnnb.torch as dt

FAST_BOUND = 2**-11  # of norm(row of a) * norm(column of b), as stream.h has it
BATCHED = {"bmm", "baddbmm", "einsum"}  # PyTorch runs these as batches, which stay f32
GAINS = dnnb.isa() == "avx2" or (dnnb.isa() == "avx512" and "avx512_vnni" in test_math.CPU)

each_switch = pytest.mark.parametrize("switch", [dt.backend, enabled], ids=["backend", "enable"])


def ran_scaled_kernel():
    return "_scaled:" in dnnb.last_kernel()


def assert_product(actual, left, right):
    left, right = left.detach().double(), right.detach().double()
    bound = FAST_BOUND * left.norm(dim=1, keepdim=True) * right.norm(dim=0, keepdim=True)
    bound += test_math.USUAL_BOUND * (left.abs() @ right.abs())
    assert_within(actual, left @ right, bound)


def assert_product_and_gradients(results, a, b, dc):
    for actual, (left, right) in zip(results, [(a, b.T), (dc, b), (dc.T, a)], strict=True):
        assert_product(actual, left, right)


def both_passes(call, inputs, incoming):
    """The result and the gradients. Each pass must end on the scaled kernel."""
    result = call(*inputs)
    assert ran_scaled_kernel() == GAINS
    dnnb.softmax(torch.ones(2))  # so that the next name is the backward pass's own
    gradients = torch.autograd.grad(result, inputs, incoming)
    assert ran_scaled_kernel() == GAINS
    return [result, *gradients]


def compiled(function):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend="aot_eager")


def relative_error(actual, exact):
    return ((actual - exact).norm() / exact.norm()).item()


@each_product
def test_products_of_arrays_are_scaled_and_keep_the_bound(forward, backward, recorded, rng):
    tensors = factors(rng)
    a, b, dc = (x.detach().numpy() for x in tensors)
    c = forward(a, b, math="fast")
    assert ran_scaled_kernel() == GAINS
    assert (c != forward(a, b)).any() == GAINS
    assert not ran_scaled_kernel()
    da, db, *_ = backward(a, b, dc, math="fast")
    assert ran_scaled_kernel() == GAINS
    assert_product_and_gradients([c, da, db], *tensors)


@each_product
def test_products_under_autograd_are_scaled_and_keep_the_bound(forward, backward, recorded, rng):
    a, b, dc = factors(rng)
    assert_product_and_gradients(both_passes(partial(recorded, math="fast"), (a, b), dc), a, b, dc)


@each_switch
@pytest.mark.parametrize("name", [*sorted(PYTORCH_PRODUCTS.keys() - BATCHED), "dnnb's linear"])
def test_a_switch_scales_products_and_their_gradients(name, switch, rng):
    call = PYTORCH_PRODUCTS.get(name, dt.linear)
    a, b, dc = factors(rng)
    with switch(math="fast"):
        results = both_passes(call, (a, b), dc)
    assert_product_and_gradients(results, a, b, dc)


def test_enable_reaches_other_threads_and_a_block_can_keep_a_layer_exact(rng):
    def is_scaled():
        F.linear(*factors(rng)[:2])
        return ran_scaled_kernel()

    with enabled(math="fast"):
        assert on_another_thread(is_scaled) == GAINS
        with dt.backend(math="default"):
            assert not is_scaled()
        assert is_scaled() == GAINS
    with enabled():
        assert not is_scaled()


def test_the_fused_loss_is_scaled(rng):
    """Its forward pass makes the gradients too."""
    x, w, _ = factors(rng)
    labels = torch.arange(N)
    loss = dt.linear_cross_entropy(x / N**0.5, w, labels, math="fast")
    assert ran_scaled_kernel() == GAINS
    results = [loss, *torch.autograd.grad(loss, (x, w))]
    exact = F.cross_entropy(x.double() / N**0.5 @ w.double().T, labels)
    for actual, wanted in zip(results, [exact, *torch.autograd.grad(exact, (x, w))], strict=True):
        assert relative_error(actual, wanted) <= FAST_BOUND


def convolution_tensors():
    """x, w and dy of a convolution that is large enough for Winograd's method, and for scaling its products."""
    shapes = (4, 128, 16, 16), (128, 128, 3, 3), (4, 128, 16, 16)
    return [torch.randn(shape).contiguous(memory_format=torch.channels_last).requires_grad_() for shape in shapes]


@each_switch
@pytest.mark.parametrize("call", [F.conv2d, dt.convolution])
def test_a_convolution_takes_winograds_method_on_scaled_factors(call, switch, rng):
    """The transforms magnify the rounding of the factors, but it must stay under that of one number to bf16."""
    x, w, dy = convolution_tensors()
    with switch(math="fast"):
        results = both_passes(partial(call, padding=1), (x, w), dy)
        assert "winograd" in dnnb.last_kernel() or not GAINS
    exact = F.conv2d(x.double(), w.double(), padding=1)
    for actual, wanted in zip(results, [exact, *torch.autograd.grad(exact, (x, w), dy)], strict=True):
        assert relative_error(actual, wanted) <= 2**-9


@pytest.mark.parametrize(
    ("switch", "call"),
    [
        (partial(dt.backend, math="fast", algorithm="direct"), F.conv2d),
        (partial(enabled, math="fast", algorithm="direct"), F.conv2d),
        (partial(enabled, math="fast", algorithm="direct"), dt.convolution),
        (partial(enabled, math="fast", algorithm="direct"), lambda *xs, **how: compiled(dt.convolution)(*xs, **how)),
        (partial(enabled, math="fast"), partial(dt.convolution, algorithm="direct")),
        (nullcontext, partial(dt.convolution, math="fast", algorithm="direct")),
    ],
    ids=["backend", "enable", "enable and dnnb's", "compiled", "enable and an argument", "arguments"],
)
def test_the_direct_algorithm_keeps_winograds_method_out(switch, call, rng):
    """That method would spread the rounding of one pixel over its tile."""
    x, w, dy = (tensor.detach() for tensor in convolution_tensors())
    for image in x, dy:
        image[..., 7:] = 0
    with switch():
        y = call(x.requires_grad_(), w.requires_grad_(), padding=1)
        assert "winograd" not in dnnb.last_kernel()
        dx, _ = torch.autograd.grad(y, (x, w), dy)
        assert "winograd" not in dnnb.last_kernel()
    assert not y[..., 8:].any()
    assert not dx[..., 8:].any()


def test_pytorchs_precision_settings_never_turn_it_on(tmp_path):
    """In a process of its own, since not every setting can be put back."""
    code = """
import warnings, torch, dnnb, dnnb.torch
from torch import backends
from torch.nn import functional as F
warnings.simplefilter("ignore")
a, x, w = torch.ones(256, 256), torch.ones(4, 128, 16, 16), torch.ones(128, 128, 3, 3)
calls = lambda: a @ a, lambda: dnnb.torch.linear(a, a), lambda: F.conv2d(x, w, padding=1)
dnnb.torch.enable()

def check():
    for call in calls:
        dnnb.softmax(a[0])
        call()
        assert not any(word in dnnb.last_kernel() for word in ("softmax", "scaled", "winograd")), dnnb.last_kernel()

for precision in "medium", "high":
    torch.set_float32_matmul_precision(precision)
    check()
backends.cuda.matmul.allow_tf32 = backends.cudnn.allow_tf32 = backends.mkldnn.allow_tf32 = True
check()
for precision in "tf32", "bf16":
    for level in backends, backends.mkldnn, backends.mkldnn.matmul, backends.mkldnn.conv:
        level.fp32_precision = precision
        check()
"""
    run(code, tmp_path)


@each_switch
@pytest.mark.parametrize("call", [F.linear, dt.linear])
def test_a_compiled_layer_is_scaled_while_the_switch_is_on(call, switch, rng):
    a, b, dc = factors(rng)
    layer = compiled(lambda a, b: call(a, b))
    with switch(math="fast"):
        assert_product_and_gradients(both_passes(layer, (a, b), dc), a, b, dc)
    with switch():
        layer(a, b)
        assert not ran_scaled_kernel()


@each_switch
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_autocast_keeps_its_type_and_bf16_instructions(dtype, switch, rng):
    a, b, dc = (x.to(dtype).float() for x in factors(rng))
    with switch(math="fast"):
        with torch.autocast("cpu", dtype):
            c = F.linear(a, b)
        assert ran_scaled_kernel() == (GAINS and not (dtype == torch.bfloat16 and test_math.GAINS))
        gradients = torch.autograd.grad(c, (a, b), dc.to(dtype))
    assert c.dtype == dtype
    for actual, exact in zip([c, *gradients], [a @ b.T, dc @ b, dc.T @ a], strict=True):
        assert relative_error(actual, exact) <= FAST_BOUND + torch.finfo(dtype).eps / 2


@each_switch
@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoint_changes_no_bit(use_reentrant, switch, rng):
    def block(x, w):
        return F.linear(F.linear(x, w).tanh(), w)

    def outcome(function):
        inputs = [tensor.detach().requires_grad_() for tensor in (x, w)]
        with switch(math="fast"):
            y = function(*inputs)
            y.backward(dy)
        assert ran_scaled_kernel() == GAINS
        return [y, *[tensor.grad for tensor in inputs]]

    x, w, dy = factors(rng)
    checkpointed = partial(checkpoint, block, use_reentrant=use_reentrant)
    torch.testing.assert_close(outcome(checkpointed), outcome(block), rtol=0, atol=0)


def assert_causal(attend, shape, dropout, requires_grad):
    """Huge keys and values in the second half of a sequence must not change a bit of the first half's results, nor of
    the gradients of its queries."""
    q, k, v = torch.randn(3, *shape)
    shown = shape[-2] // 2 + 1
    outcomes = []
    for size in 1, 1000:
        sizes = torch.where(torch.arange(shape[-2]) < shown, 1, size)[:, None]
        torch.manual_seed(0)
        with dt.backend(math="fast") as report:
            result = attend(q.requires_grad_(requires_grad), k * sizes, v * sizes, dropout_p=dropout, is_causal=True)
            gradients = torch.autograd.grad(result, q, torch.randn_like(result)) if requires_grad else ()
        outcomes.append([each[..., :shown, :] for each in (result, *gradients)])
    torch.testing.assert_close(*outcomes, rtol=0, atol=0)
    return report


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("dropout", [0, 0.25])
@pytest.mark.parametrize(
    "shape", [(1, 1, 5, 8), (2, 3, 64, 64), (1, 1, 160, 192), (1, 2, 300, 128), (1, 1, 700, 64), (2, 200, 256)], ids=str
)
def test_causal_attention_does_not_depend_on_hidden_keys(shape, dropout, requires_grad, rng):
    assert not assert_causal(F.scaled_dot_product_attention, shape, dropout, requires_grad).unfused


def with_broadcast_keys(q, k, v, **options):
    return F.scaled_dot_product_attention(q.expand(2, -1, -1, -1), k, v, **options)


def by_hand(q, k, v, is_causal, dropout_p):
    scores = q @ k.mT / q.shape[-1] ** 0.5
    hidden = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
    return F.dropout(scores.masked_fill(hidden, -torch.inf).softmax(-1), dropout_p) @ v


IN_STEPS = {
    "in a checkpoint": (partial(checkpoint, F.scaled_dot_product_attention, use_reentrant=False), 0.25),
    "written by hand": (by_hand, 0.25),
    "broadcast": (with_broadcast_keys, 0),
    "compiled": (lambda *inputs, **options: compiled(F.scaled_dot_product_attention)(*inputs, **options), 0.25),
}


@pytest.mark.parametrize("depth", [64, 320])
@pytest.mark.parametrize(("attend", "dropout"), IN_STEPS.values(), ids=IN_STEPS)
def test_causal_attention_in_steps_does_not_depend_on_hidden_keys(attend, dropout, depth, rng):
    report = assert_causal(attend, (1, 2, 256, depth), dropout, requires_grad=True)
    assert report.dnnb["bmm"] == 2


def with_one_matrix_of_keys(q, k, v, **options):
    return F.scaled_dot_product_attention(q, k[0], v[0], **options)


def with_a_batch_of_one_key_head(q, k, v, **options):
    k, v = (x[:1].requires_grad_() for x in (k, v))  # for which matmul drops the batch
    return checkpoint(F.scaled_dot_product_attention, q, k, v, use_reentrant=False, **options)


def with_matrices_in_a_dispatch_mode(q, k, v, **options):
    with FlopCounterMode(display=False):
        return F.scaled_dot_product_attention(q[0], k[0], v[0], **options)


@pytest.mark.parametrize(
    "attend", [with_one_matrix_of_keys, with_a_batch_of_one_key_head, with_matrices_in_a_dispatch_mode]
)
def test_causal_attention_in_steps_on_single_matrices_does_not_depend_on_hidden_keys(attend, rng):
    report = assert_causal(attend, (2, 256, 192), 0.25, requires_grad=True)
    assert report.dnnb["mm"] == 2
    assert report.backward["mm"] >= 2


def test_the_products_around_attention_in_steps_are_scaled(rng):
    x, w, dy = factors(rng)
    with dt.backend(math="fast"):
        y = F.scaled_dot_product_attention(F.linear(x, w)[None], dy, dy)
        assert not ran_scaled_kernel()
        torch.autograd.grad(y, x, dy[None])
        assert ran_scaled_kernel() == GAINS
        with pytest.raises(RuntimeError):
            F.scaled_dot_product_attention(x, w[:, 1:], w)
        F.linear(x, w)
        assert ran_scaled_kernel() == GAINS
