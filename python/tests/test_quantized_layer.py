"""A quantized layer's results and gradients, under all that PyTorch may put around it."""

import sys
from contextlib import nullcontext
from functools import partial

import pytest
import torch
from quantized_models import HIDDEN, IN, OUT, both_passes, in_float64, network
from support import FLOATS, assert_close, enabled, scattered
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

import dnnb
from dnnb.torch import backend, linear_cross_entropy, quantize


def assert_all_close(actual, expected, terms=IN * HIDDEN):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_close(ours, theirs, terms)


def compiled(function, **how):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, **{"backend": "aot_eager"} | how)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("tokens", [(), (1,), (0,), (3, 7)], ids=str)
def test_both_passes_have_the_inputs_type(tokens, dtype, rng):
    layer, x = quantize(nn.Linear(IN, HIDDEN, dtype=dtype)), scattered(rng, *tokens, IN, dtype=dtype)
    actual = both_passes(layer, x)
    assert [each.dtype for each in actual] == [dtype] * 3
    assert_all_close(actual, both_passes(in_float64(layer), x.double()), IN)
    with torch.inference_mode():
        assert torch.equal(layer(x), actual[0])


@pytest.mark.parametrize("tokens", [1, 6, 96])
def test_a_bfloat16_layer_rounds_its_weights_only_if_a_math_mode_permits_it(tokens):
    """Each result is a difference of two weights, which float32 holds exactly."""
    layer = quantize(nn.Linear(128, 256, bias=False, dtype=torch.bfloat16))
    x = (torch.eye(tokens, 128) - torch.eye(tokens, 128).roll(1, 1)).bfloat16()
    weights = in_float64(layer).weight
    exact, as_dequantized = (F.linear(x.double(), w.double()).bfloat16() for w in (weights, weights.bfloat16()))
    assert not torch.equal(exact, as_dequantized)
    assert torch.equal(layer(x), exact)
    with torch.inference_mode():
        assert torch.equal(layer(x), exact)
    with backend(math="bf16"):
        assert torch.equal(layer(x), exact) or torch.equal(layer(x), as_dequantized)
    with backend(math="default"):
        assert torch.equal(layer(x), exact)


@pytest.mark.parametrize("tokens", [1, 6, 96])
def test_a_bfloat16_layer_does_not_round_its_weights_going_backward(tokens):
    layer = quantize(nn.Linear(256, 128, bias=False, dtype=torch.bfloat16))
    x = torch.zeros(tokens, 256, dtype=torch.bfloat16, requires_grad=True)
    dy = (torch.eye(tokens, 128) - torch.eye(tokens, 128).roll(1, 1)).bfloat16()
    layer(x).backward(dy)
    assert torch.equal(x.grad, (dy.double() @ in_float64(layer).weight).bfloat16())


def test_a_frozen_bias_and_a_constant_input_get_no_gradient():
    layer, x = quantize(nn.Linear(IN, HIDDEN)), torch.ones(2, IN)
    layer(x).sum().backward()
    assert layer.bias.grad.eq(2).all()
    assert not layer.requires_grad_(False)(x).requires_grad


def test_autocast_gives_the_types_of_a_plain_layer(rng):
    layer, x = quantize(nn.Linear(IN, HIDDEN)), torch.randn(5, IN)
    with torch.autocast("cpu", torch.bfloat16):
        actual = both_passes(layer, x)
    assert [each.dtype for each in actual] == [torch.bfloat16, torch.float32, torch.float32]
    for ours, theirs in zip(actual, both_passes(in_float64(layer), x.double()), strict=True):
        assert_close(ours, theirs, IN, torch.bfloat16)


def selectively(model, x):
    contexts = partial(create_selective_checkpoint_contexts, [torch.ops.dnnb.quantized_linear.default])
    return checkpoint(model, x, use_reentrant=False, context_fn=contexts)


def gradient(model, x):
    x = x.requires_grad_()
    return torch.autograd.grad(model(x).square().sum(), x, create_graph=True)[0]


def after_backward(y, x):
    y.square().sum().backward()
    return x.grad


AROUND = {
    "second derivative": lambda model, x: after_backward(gradient(model, x), x),
    "checkpoint": lambda model, x: after_backward(checkpoint(model, x.requires_grad_(), use_reentrant=False), x),
    "reentrant": lambda model, x: after_backward(checkpoint(model, x.requires_grad_(), use_reentrant=True), x),
    "selective": lambda model, x: after_backward(selectively(model, x.requires_grad_()), x),
    "vmap": lambda model, x: torch.vmap(model)(x),
    "jvp": lambda model, x: torch.func.jvp(model, (x,), (x,))[1],
    "hessian": lambda model, x: torch.func.hessian(lambda x: model(x).sum())(x[0]),
    "batched gradients": lambda model, x: torch.autograd.functional.jacobian(model, x[0], vectorize=True),
    "make_fx": lambda model, x: make_fx(model.requires_grad_(False))(x * 0)(x),
    "export": lambda model, x: torch.export.export(model, (x * 0,)).module()(x),
    "lazily negated": lambda model, x: model(torch.complex(x, x).conj().imag),
    "sparse": lambda model, x: model(x.to_sparse()),
    "jagged": lambda model, x: model(torch.nested.as_nested_tensor([x, x[:2]], layout=torch.jagged)).values(),
}


@pytest.mark.parametrize("around", AROUND.values(), ids=AROUND)
def test_it_agrees_with_a_plain_layer(around, rng):
    model, x = quantize(network()), torch.randn(3, IN)
    expected = around(in_float64(model), x.double())
    assert_close(around(model, x).detach(), expected.detach(), IN * HIDDEN)


@pytest.mark.parametrize(("x", "message"), [(torch.ones(2, IN + 1), str(IN + 1)), (torch.arange(IN), "int64")])
def test_a_wrong_input_is_named(x, message):
    with pytest.raises((dnnb.Error, TypeError), match=message):
        quantize(network())(x)


@pytest.mark.parametrize("wrap", [lambda layer: layer, compiled], ids=["eager", "compiled"])
@pytest.mark.parametrize("switch", [backend, enabled])
def test_both_passes_follow_the_math_mode_of_forward(switch, wrap, rng):
    layer, x, dy = quantize(nn.Linear(256, 256, bias=False)), torch.randn(256, 256), torch.randn(256, 256)
    weights, call, seen = layer.weight.weights, wrap(layer), []
    for math in "default", "int8", "default":
        with switch(math=math):
            y = call(x.requires_grad_())
            with torch.no_grad():
                assert torch.equal(layer(x), y)
        (dx,) = torch.autograd.grad(y, x, dy)
        assert torch.equal(y, dnnb.linear(x.detach(), weights, math=math))
        assert torch.equal(dx, dnnb.linear_backward(x.detach(), weights, dy, math=math)[0])
        seen.append((y, dx))
    if dnnb.isa() != "portable":
        assert not torch.equal(seen[0][0], seen[1][0])


def test_a_report_counts_both_passes():
    model = quantize(network())
    with backend() as report:
        both_passes(model, torch.ones(IN))
        with torch.no_grad():
            model(torch.ones(IN))
    assert (report.dnnb, report.backward) == ({"dnnb::quantized_linear": 4}, {"dnnb::quantized_linear_backward": 2})


def test_decoding_runs_little_python():
    x, layer, files = torch.ones(1, IN), quantize(nn.Linear(IN, HIDDEN)), []
    with torch.no_grad():
        sys.setprofile(lambda frame, event, _: files.append(frame.f_code.co_filename) if event == "call" else None)
        layer(x)
        sys.setprofile(None)
    assert 0 < sum(file.startswith(dnnb.__path__[0]) for file in files) <= 6


@pytest.mark.parametrize("how", [{}, {"backend": "inductor", "dynamic": True}], ids=["aot", "inductor"])
def test_it_compiles_whole_and_once_for_all_layers_of_a_shape(how, rng):
    torch.compiler.reset()
    for stance in "default", "fail_on_recompile":
        model, x = quantize(network()), torch.randn(5, IN)
        expected = both_passes(in_float64(model), x.double())
        whole = torch.compile(model, fullgraph=True, **{"backend": "aot_eager"} | how)
        with torch.compiler.set_stance(stance), backend() as report:
            assert_all_close(both_passes(whole, x), expected)
        assert report.dnnb == {"dnnb::quantized_linear": 2}


def test_a_compiled_model_sees_newly_loaded_weights_and_may_read_them(rng):
    def call(x):
        return F.linear(x.to(layer.weight.dtype), layer.weight) + x @ layer.weight.T

    layer, other, x = quantize(nn.Linear(IN, OUT)), quantize(nn.Linear(IN, OUT)), torch.randn(3, IN)
    whole = compiled(call)
    whole(x)
    layer.load_state_dict(other.state_dict())
    assert_close(whole(x), 2 * x.double() @ other.weight.double().T, IN)


@pytest.mark.parametrize("reduction", ["mean", "none"])
@pytest.mark.parametrize("wrap", [lambda call: call, compiled], ids=["eager", "compiled"])
def test_linear_cross_entropy_takes_a_quantized_head(wrap, reduction, rng):
    def with_gradients(call, head, x, context=nullcontext):
        with context() as report:
            loss = call(x.requires_grad_())
            return [loss.detach(), *torch.autograd.grad(loss.square().sum(), (x, head.bias))], report

    head, x, labels = quantize(nn.Linear(IN, OUT)), torch.randn(6, IN), torch.tensor([3, 0, -100, 10, 3, 7])
    plain = in_float64(head)
    call = wrap(lambda x: linear_cross_entropy(x, head.weight, labels, bias=head.bias, reduction=reduction))
    actual, report = with_gradients(call, head, x, backend)
    expected, _ = with_gradients(lambda x: F.cross_entropy(plain(x), labels, reduction=reduction), plain, x.double())
    assert_all_close(actual, expected)
    assert "dequantize" not in str(report)


def test_a_quantized_heads_loss_has_a_second_derivative(rng):
    head, x, labels = quantize(nn.Linear(IN, OUT)), torch.randn(6, IN), torch.arange(6)
    plain, exact = in_float64(head), x.double()
    actual = gradient(lambda x: linear_cross_entropy(x, head.weight, labels, bias=head.bias), x)
    expected = gradient(lambda x: F.cross_entropy(plain(x), labels), exact)
    assert_close(after_backward(actual, x), after_backward(expected, exact), IN * OUT)
