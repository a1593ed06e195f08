"""What stands above the kernels must not notice them: autograd, checkpoints, torch.func, the compiler, the profiler."""

from contextlib import nullcontext

import pytest
import torch
from support import assert_close, scattered
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from dnnb.torch import backend

TERMS = 1000
FLASH = "_scaled_dot_product_flash_attention_for_cpu"
NAMES = {"gelu", "native_layer_norm", FLASH}
FUSED = {"rms_norm", "scaled_dot_product_attention", "cross_entropy_loss"}


def model(x, w):
    """It has a kernel of each kind, both sorts of attention, and each composite that is fused."""
    h = F.layer_norm(F.gelu(F.linear(x, w, w[0])), (4,))
    keys = h.mT.contiguous().mT  # which PyTorch's own fused attention does not take
    h = h + F.scaled_dot_product_attention(h, keys, F.rms_norm(h, (4,), w[1]), is_causal=True)
    return F.cross_entropy(h.flatten(0, -2), torch.arange(h[..., 0].numel()) % 4)


def with_flash(x, w):
    hidden = torch.ones(3, 3, dtype=torch.bool).tril(-1)  # the first query sees no key
    heads = x[None].contiguous()
    return model(F.scaled_dot_product_attention(heads, heads, heads, hidden)[0], w)


@pytest.fixture
def inputs(rng):
    return scattered(rng, 2, 3, 4), scattered(rng, 4, 4)


def assert_all_close(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        assert_close(got, wanted, TERMS)


@pytest.mark.parametrize("backward_in", [backend, nullcontext], ids=["backward on dnnb", "backward after"])
@pytest.mark.parametrize("forward_in", [backend, nullcontext], ids=["forward on dnnb", "forward before"])
@pytest.mark.parametrize("reentrant", [None, False, True])
def test_either_pass_may_be_dnnbs_with_a_checkpoint_or_without(reentrant, forward_in, backward_in, inputs):
    expected = torch.autograd.grad(with_flash(*inputs), inputs)
    with forward_in() as first:
        loss = with_flash(*inputs) if reentrant is None else checkpoint(with_flash, *inputs, use_reentrant=reentrant)
    with backward_in() as second:
        loss.backward()
    assert_all_close([x.grad for x in inputs], expected)

    unfused = FUSED if reentrant is False else set()
    if first:
        assert first.dnnb.keys() & (NAMES | FUSED) == (NAMES | FUSED) - unfused
        assert ({name for name, _ in first.unfused}, first.pytorch) == (unfused, {})
    if second:
        assert second.backward.keys() >= {"mm", "gelu_backward", "native_layer_norm_backward", f"{FLASH}_backward"}
        assert (second.dnnb, "gelu" in second.backward) == ({}, reentrant is not None)


def test_a_gradient_penalty():
    x, w = torch.tensor([[1.0, 2]], requires_grad=True), torch.tensor([[3.0, 4]], requires_grad=True)
    with backend() as report:
        (dx,) = torch.autograd.grad(F.linear(x, w).sum(), x, create_graph=True)
        dx.square().sum().backward()
    assert (w.grad.tolist(), report.dnnb, report.backward, report.pytorch) == ([[6, 8]], {"mm": 1}, {"mm": 2}, {})


def second_derivatives(x, w):
    (dx,) = torch.autograd.grad(model(x, w), x, create_graph=True)
    return torch.autograd.grad(dx.square().sum(), (x, w))


def with_tangent(x, w):
    with torch.autograd.forward_ad.dual_level():
        return torch.autograd.forward_ad.unpack_dual(model(torch.autograd.forward_ad.make_dual(x, x.cos()), w))


class Tagged(torch.Tensor):
    pass


def with_subclass(x, w):
    loss = model(x.as_subclass(Tagged), w)
    assert type(loss) is Tagged
    return torch.autograd.grad(loss, w)


def flops(x, w):
    with FlopCounterMode(display=False) as counter:
        model(x, w).backward()
    return [torch.tensor(float(counter.get_total_flops()))]


ABOVE = {
    "double backward": second_derivatives,
    "vmap": lambda x, w: [torch.vmap(model, (0, None))(x, w)],
    "per-sample gradients": lambda x, w: [torch.vmap(torch.func.grad(model, 1), (0, None))(x, w)],
    "a vectorized jacobian": lambda x, w: torch.autograd.functional.jacobian(model, (x, w), vectorize=True),
    "forward mode": with_tangent,
    "a subclass": with_subclass,
    "a dispatch mode": flops,
    "tracing": lambda x, w: [make_fx(model)(x, w)(x, w)],
}


@pytest.mark.filterwarnings("ignore:.*(deprecated|performance drop)")
@pytest.mark.parametrize("call", ABOVE.values(), ids=ABOVE)
def test_it_gives_pytorchs_results_on_dnnb(call, inputs):
    with backend() as report:
        actual = call(*inputs)
    assert_all_close(actual, call(*inputs))
    assert report.dnnb.keys() & {"addmm", "mm", "bmm"}
    assert "gelu" in report.dnnb


@pytest.mark.parametrize("compiled_in", [backend, nullcontext], ids=["compiled on dnnb", "compiled before"])
@pytest.mark.parametrize("compiler", ["eager", "aot_eager", "inductor"])
def test_a_compiled_graph_runs_on_dnnb(compiler, compiled_in, inputs):
    inputs = [x.detach().float().requires_grad_() for x in inputs]

    def both_passes(function):
        loss = function(*inputs)
        return loss, *torch.autograd.grad(loss, inputs)

    torch.compiler.reset()
    compiled = torch.compile(with_flash, backend=compiler, fullgraph=True, dynamic=compiler == "aot_eager")
    with compiled_in() as compiling:
        both_passes(compiled)
    with backend() as report, torch.compiler.set_stance("fail_on_recompile"):
        actual = both_passes(compiled)
    assert_all_close(actual, both_passes(with_flash))
    assert_all_close(both_passes(compiled), actual)
    assert FLASH in report.dnnb
    assert (report.dnnb.total() > 1, "mm" in report.backward, report.pytorch) == (True, True, {})
    assert compiling in (None, report)  # tracing is not counted


def test_the_compiler_leaves_the_kernels_alone_at_a_graph_break():
    graphs = []

    def eager_part(x):
        return F.linear(x, x, x[0]).softmax(0)

    torch.compiler.reset()
    skipped = torch.compiler.disable(eager_part, recursive=False)
    compiled = torch.compile(lambda x: skipped(x), backend=lambda graph, _: graphs.append(graph) or graph)
    with backend() as report:
        assert compiled(torch.ones(2, 2)).eq(0.5).all()
    assert (graphs, report.dnnb) == ([], {"addmm": 1, "_softmax": 1})


def test_the_profiler_shows_what_dnnb_ran(inputs):
    with backend(), torch.profiler.profile() as profile:
        with_flash(*inputs).backward()
        inputs[0].int() @ inputs[1].int()
    ran = {(event.cpu_parent.name, event.name) for event in profile.events() if event.name.lower().startswith("dnnb")}
    assert ran >= {
        ("aten::mm", "dnnb_matmul_forward"),
        ("aten::gelu_backward", "dnnb_activation_backward"),
        ("aten::_scaled_dot_product_flash_attention_for_cpu", "dnnb_attention_forward"),
        ("aten::cross_entropy_loss", "DnnbCrossEntropy"),
    }
    last_product = [event for event in profile.events() if event.name == "aten::mm"][-1]
    assert not any(child.name.startswith("dnnb") for child in last_product.cpu_children)
