"""PyTorch's own spellings, with and without backend()."""

import copy
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import torch
from operations import cases
from support import FLOATS, assert_close, scattered
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

import dnnb
from dnnb.torch import backend

sdpa = F.scaled_dot_product_attention
MOST = 7  # the largest size that a letter stands for
CALLS = cases("BACKEND_CASES")
each_call = pytest.mark.parametrize(("call", "shapes"), CALLS.values(), ids=CALLS)


def draw(rng, shapes, dtype):
    sizes = {letter: int(letter) if letter.isdigit() else rng.randint(1, MOST) for letter in shapes if letter != " "}
    return [scattered(rng, *[sizes[letter] for letter in shape], dtype=dtype) for shape in shapes.split()]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@each_call
def test_values_and_gradients_are_pytorchs(call, shapes, dtype, rng):
    for _ in range(3):
        inputs = draw(rng, shapes, dtype)
        with backend() as report:
            result = call(*inputs)
        assert (report.dnnb.total(), report.pytorch) == (1, {})
        assert result.dtype == call(*inputs).dtype

        wide = [x.detach().double().requires_grad_() for x in inputs]
        exact = call(*wide)
        incoming = scattered(rng, *exact.shape, dtype=result.dtype)
        actual = [result, *torch.autograd.grad(result, inputs, incoming)]
        for got, wanted in zip(actual, [exact, *torch.autograd.grad(exact, wide, incoming.double())], strict=True):
            assert_close(got, wanted, terms=MOST**3, dtype=dtype)


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
@each_call
def test_autocast_gives_pytorchs_types(call, shapes, dtype, rng):
    inputs = draw(rng, shapes, dtype)
    with torch.autocast("cpu", torch.bfloat16):
        expected = call(*inputs)
        with backend() as report:
            result = call(*inputs)
    assert all(why == "autocast" for _, why in report.pytorch)
    assert result.dtype == expected.dtype
    assert_close(result, expected, terms=MOST**2, dtype=torch.bfloat16)
    assert all(x.dtype == dtype for x in torch.autograd.grad(result.sum(), inputs))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@each_call
def test_nothing_is_recorded_without_grad(call, shapes, mode, rng):
    inputs = draw(rng, shapes, torch.float64)
    with mode(), backend() as report:
        result = call(*inputs)
    assert report.dnnb.total() == 1
    assert not result.requires_grad
    assert_close(result, call(*inputs), terms=MOST**2)


class Tagged(torch.Tensor):
    pass


def with_tangent(x):
    with torch.autograd.forward_ad.dual_level():
        return torch.autograd.forward_ad.unpack_dual(torch.autograd.forward_ad.make_dual(x, x) @ x).tangent


def flops(x):
    with FlopCounterMode(display=False) as counter:
        x @ x
    return torch.tensor(counter.get_total_flops())


FALLBACKS = [
    ("dropout", lambda x: sdpa(x, x, x, dropout_p=0.5)),
    ("a scale of 0", lambda x: sdpa(x, x, x, scale=0)),
    ("arguments", lambda x: sdpa(x, x, x, x.clone().requires_grad_())),
    ("floating-point", lambda x: x.cfloat() @ x.cfloat()),
    ("floating-point", lambda x: x.int() @ x.int()),
    ("CPU", lambda x: x.to("meta") @ x.to("meta")),
    ("strided", lambda x: torch.mm(x.to_sparse(), x)),
    ("subclass", lambda x: x.as_subclass(Tagged) @ x),
    ("out=", lambda x: torch.mm(x, x, out=torch.empty(0))),
    ("two operands", lambda x: torch.einsum("ij,jk,kl", x, x, x)),
    ("labels", lambda x: F.cross_entropy(x, x.abs())),
    ("in place", lambda x: F.silu(x.clone(), inplace=True)),
    ("DNNB_BAD_SHAPE", lambda x: x.view(3, 3, *[1] * 11).softmax(0)),
    ("torch.func", lambda x: torch.vmap(torch.matmul)(x, x)),
    ("forward-mode", with_tangent),
    ("dispatch mode", flops),
]


@pytest.mark.parametrize(("reason", "call"), FALLBACKS)
def test_what_dnnb_does_not_cover_is_pytorchs(reason, call, rng):
    x = 4 * torch.randn(3, 3)
    with torch.random.fork_rng(devices=[]):
        expected = call(x)
    with backend() as report:
        result = call(x)
    assert type(result) is type(expected)
    torch.testing.assert_close(result, expected, rtol=0, atol=0)
    assert not report.dnnb
    assert reason in str(report)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x @ x.double(),
        lambda x: x @ x[:2],
        lambda x: x[0, 0] @ x,
        lambda x: torch.mm(x[None], x),
        lambda x: torch.bmm(x[None], x.expand(2, 3, 3)),
        lambda x: torch.addmm(x.expand(2, 3, 3), x, x),
        lambda x: torch.addmm(x[None], x, x),
        lambda x: F.linear(x, x, x[0, :2]),
        lambda x: torch.einsum("ij,jk->z", x, x),
        lambda x: x.softmax(2),
        lambda x: x.long().softmax(0),
        lambda x: F.gelu(x, approximate="fast"),
        lambda x: F.layer_norm(x, (2,)),
        lambda x: F.layer_norm(x, (3,), x[0].double()),
        lambda x: F.cross_entropy(x, torch.tensor([0, 1, 3])),
        lambda x: F.cross_entropy(x, torch.tensor([0, 1, 2]).int()),
        lambda x: F.cross_entropy(x, torch.tensor([0, 1, 2]), reduction="max"),
        lambda x: sdpa(x.expand(4, 3, 3), x.expand(2, 3, 3), x.expand(2, 3, 3)),
        lambda x: sdpa(x, x, x, x.int()),
    ],
)
def test_errors_are_pytorchs(call):
    x = torch.ones(3, 3)
    with pytest.raises((RuntimeError, IndexError, ValueError)) as expected:
        call(x)
    with backend(), pytest.raises(expected.type) as actual:
        call(x)
    assert str(actual.value) == str(expected.value)


def test_odd_tensors():
    negated = torch.full((2, 2), 3j).conj().imag
    half, weight = torch.tensor([[1, 3]], dtype=torch.bfloat16), torch.full((2,), 2.0)
    with backend() as report, torch.device("meta"):
        assert (negated @ negated.abs()).tolist() == [[-18, -18], [-18, -18]]
        assert (negated[:, :0] @ negated[:0]).tolist() == [[0, 0], [0, 0]]
        assert F.layer_norm(half, (2,), weight).tolist() == [[-2, 2]]
    assert report.dnnb.total() == 3


def threes_at_an_odd_address():
    return torch.frombuffer(bytearray(17), dtype=torch.float32, offset=1).view(2, 2).fill_(3)


def test_weights_at_an_odd_address():
    w = threes_at_an_odd_address().requires_grad_()
    with backend() as report:
        y = F.linear(torch.ones(1, 2), w)
    y.sum().backward()
    assert (report.dnnb, y.tolist(), w.grad.tolist()) == ({"linear": 1}, [[6, 6]], [[1, 1], [1, 1]])


@pytest.mark.parametrize("first_mode", [nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("call", [F.linear, lambda x, w: torch.addmm(torch.zeros(2), x, w)], ids=["linear", "addmm"])
def test_a_parameter_at_an_odd_address_moves_once(call, first_mode):
    x, w = torch.ones(1, 2), nn.Parameter(threes_at_an_odd_address())
    optimizer = torch.optim.SGD([w], lr=1)
    earlier = w.square().sum()  # it has saved w, as an embedding tied to it might
    with backend() as report:
        with first_mode():
            call(x, w)
        address = w.data_ptr()
        (earlier + call(x, w).sum()).backward()
        optimizer.step()
    assert (address % 4, w.data_ptr(), report.dnnb.total()) == (0, address, 2)
    assert w.tolist() == [[3 - 7, 3 - 7]] * 2


def test_a_parameter_is_not_parted_from_its_views():
    w = nn.Parameter(threes_at_an_odd_address())
    view = w.detach()[0]
    with backend():
        F.linear(torch.ones(2), w)
        view.zero_()
        assert F.linear(torch.ones(2), w).tolist() == [0, 6]


def test_odd_gradients():
    x = torch.ones(2, 2, requires_grad=True)
    with backend():
        y = x @ x
    assert torch.autograd.grad(y, x, threes_at_an_odd_address(), retain_graph=True)[0].tolist() == [[12, 12]] * 2
    assert torch.autograd.grad(y.sgn().sum(), x)[0].tolist() == [[0, 0]] * 2  # sgn's is a zero with no memory


def test_attention_is_laid_out_as_pytorchs():
    q = torch.ones(2, 5, 3, 4).transpose(1, 2)
    with backend():
        result = sdpa(q, q, q)
    assert result.stride() == sdpa(q, q, q).stride()


def test_a_transformer_trains_alike(rng):
    layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, activation="gelu", batch_first=True)
    model = nn.Sequential(nn.Embedding(11, 8), layer, nn.Linear(8, 11)).double()
    tokens = torch.randint(11, (3, 6))

    def train(model):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(3):
            optimizer.zero_grad()
            F.cross_entropy(model(tokens[:, :-1]).mT, tokens[:, 1:]).backward()
            optimizer.step()
        return nn.utils.parameters_to_vector(model.parameters())

    expected = train(copy.deepcopy(model))
    with backend() as report:
        actual = train(model)
    assert_close(actual, expected, terms=MOST**3)
    each_step = {"linear": 5, "scaled_dot_product_attention": 1, "gelu": 1, "layer_norm": 2, "cross_entropy": 1}
    assert (report.dnnb, report.pytorch) == ({name: 3 * count for name, count in each_step.items()}, {})


def kernel_after(call):
    """The call's result, and the last kernel that dnnb ran during it. An empty copy clears the earlier name."""
    dnnb.copy(torch.empty(0), (0,))
    assert dnnb.last_kernel() == "none"
    return call(), dnnb.last_kernel()


IN_A_CHECKPOINT = "a checkpoint with use_reentrant=False"


@pytest.mark.parametrize(
    ("reentrant", "on_dnnb", "on_pytorch"),
    [
        (True, {"matmul": 1, "layer_norm": 1}, {}),
        (False, {}, {("matmul", IN_A_CHECKPOINT): 1, ("layer_norm", IN_A_CHECKPOINT): 1}),
    ],
    ids=["reentrant", "not reentrant"],
)
def test_checkpoints(reentrant, on_dnnb, on_pytorch, rng):
    def block(x):
        return F.layer_norm(x @ x, (3,)) * x

    x = scattered(rng, 3, 3)
    expected = block(x)
    (gradient,) = torch.autograd.grad(F.gelu(expected).sum(), x)
    with backend() as report:
        y, forward_kernel = kernel_after(lambda: checkpoint(block, x, use_reentrant=reentrant))
        assert (report.dnnb, report.pytorch) == (on_dnnb, on_pytorch)
        if reentrant:
            assert "layer_norm" in forward_kernel
        else:
            assert forward_kernel == "none"

        # What follows a checkpoint is dnnb's again. The repeated run and its gradients are PyTorch's, so gelu's
        # gradient is the last that dnnb computes.
        _, backward_kernel = kernel_after(F.gelu(y).sum().backward)
    assert (report.dnnb, report.pytorch) == (on_dnnb | {"gelu": 1}, on_pytorch)
    assert "activation" in backward_kernel
    assert_close(y, expected, terms=MOST**2)
    assert_close(x.grad, gradient, terms=MOST**2)


def modes_see_compiled_products(compiler):
    """The eager compiler's graph calls @ by name, which a mode sees in PyTorch 2.13 but not in 2.16."""
    seen = []

    class Watcher(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            if not torch.compiler.is_compiling():
                seen.append(func)
            return func(*args, **(kwargs or {}))

    x, compiled = torch.ones(2, 2), torch.compile(lambda x: x @ x, backend=compiler, fullgraph=True)
    with Watcher():
        compiled(x)
    return torch.Tensor.matmul in seen


@pytest.mark.parametrize("compiler", ["eager", "aot_eager"])
def test_the_block_breaks_no_compiled_graph(compiler):
    runs_on_dnnb = modes_see_compiled_products(compiler)
    x = torch.ones(2, 2)
    compiled = torch.compile(lambda x: x @ x, backend=compiler, fullgraph=True)
    with backend() as report:
        result, kernel = kernel_after(lambda: compiled(x))
        assert result.tolist() == [[2, 2], [2, 2]]
        assert (kernel != "none", report.dnnb["matmul"]) == (runs_on_dnnb, int(runs_on_dnnb))

        _, kernel = kernel_after(lambda: torch.mm(x, x))
        assert kernel != "none"
    assert (report.dnnb.total(), report.pytorch) == (int(runs_on_dnnb) + 1, {})


def test_a_block_covers_its_own_thread_until_it_ends():
    x = torch.ones(2, 2)
    with ThreadPoolExecutor(1) as pool, backend() as outer:
        pool.submit(torch.mm, x, x).result()
        with backend() as inner:
            torch.bmm(x[None], x[None])
        x @ x
    x @ x
    assert (outer.dnnb, inner.dnnb) == ({"matmul": 1}, {"bmm": 1})
