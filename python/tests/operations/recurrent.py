from copy import deepcopy
from functools import partial

import numpy as np
import pytest
import torch
from support import FLOATS, assert_close, scattered
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence
from torch.testing._internal.common_modules import module_db
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.checkpoint import checkpoint

import dnnb
import dnnb.torch as dt

LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn_tanh": nn.RNN, "rnn_relu": partial(nn.RNN, nonlinearity="relu")}
each_layer = pytest.mark.parametrize("name", LAYERS)
TERMS = 10**3  # on the way to a gradient: the gates and units of each step, direction and layer


def pytorchs_lstm(x, w, u, w_bias, u_bias):
    zeros = x.new_zeros(1, x.shape[1], u.shape[1])
    return torch.lstm(x, (zeros, zeros), (w, u, w_bias, u_bias), True, 1, 0.0, True, False, False)[0]


def lstm_on_arrays(x, *parameters, out=None):
    return dnnb.recurrent(x, *[[each] for each in parameters], out=None if out is None else (out, None, None))[0]


def lstm_gradients_on_arrays(x, w, u, w_bias, u_bias, _, dy):
    saved = np.empty((1, 7, x.shape[0] * x.shape[1], u.shape[1]))
    dnnb.recurrent(x, [w], [u], [w_bias], [u_bias], saved=saved)
    dx, _dh0, _dc0, *lists = dnnb.recurrent_backward(x, [w], [u], dy, saved=saved)
    return [dx, *[each[0] for each in lists]]


def recurrent(x, h0, w, u, *others, **options):
    """One layer, with all its results in one tensor. An LSTM's others are c0 and the biases."""
    if options.get("bidirectional"):
        results = dt.recurrent(x, [w, others[0]], [u, others[1]], h0=h0, **options)
    else:
        c0 = others[0] if options["cell"] == "lstm" else None
        results = dt.recurrent(x, [w], [u], [others[-2]], [others[-1]], h0=h0, c0=c0, **options)
    return torch.cat([each.flatten() for each in results if each is not None])


def through_every_cell(x, w, u):
    """For test_derivatives.py. BACKEND_CASES would also have to run under autocast, which stays PyTorch's."""
    h = x[:1].cos()
    w, u = w.tanh(), u.tanh()  # larger weights magnify a rounding error at every step
    x, h, c = torch.lstm(x, (h, h), (w, u), False, 1, 0.0, True, False, False)
    h = h + c
    for layer, rows in (torch.gru, 6), (torch.rnn_relu, 2), (torch.rnn_tanh, 2):
        y, h = layer(x, h, (w[:rows], u[:rows]), False, 1, 0.0, True, False, False)
        x = x + y
    return x + h


ARRAY_CASES = {
    "recurrent": ([(2, 4, 2), (12, 2), (12, 3), (12,), (12,)], lstm_on_arrays, pytorchs_lstm, lstm_gradients_on_arrays),
}

AUTOGRAD_CASES = {
    "lstm with lengths": (
        partial(recurrent, cell="lstm", lengths=torch.tensor([1, 2])),
        [(2, 2, 2), (1, 2, 2), (8, 2), (8, 2), (1, 2, 2), (8,), (8,)],
    ),
    "packed bidirectional gru that resets first": (
        partial(recurrent, cell="gru_reset_first", lengths=torch.tensor([2, 1]), bidirectional=True),
        [(3, 2), (2, 2, 2), *[(6, 2)] * 4],
    ),
}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


def floats_in(tree):
    """A PackedSequence is a named tuple, so this finds its data."""
    return [x for x in tree_leaves(tree) if isinstance(x, torch.Tensor) and x.is_floating_point()]


def as_leaves(arguments, dtype):
    def convert(x):
        return x.detach().to(dtype).requires_grad_() if x.is_floating_point() else x

    return tree_map_only(torch.Tensor, convert, arguments)


def results_and_gradients(layer, arguments, create_graph=False):
    """The gradients that arrive are small multiples of a quarter, which every type holds."""
    torch.manual_seed(0)
    results = floats_in(layer(*arguments))
    incoming = [((torch.arange(x.numel()) % 7 - 3) / 4).view(x.shape).to(x.dtype) for x in results]
    leaves = [*floats_in(arguments), *layer.parameters()]
    return results, torch.autograd.grad(results, leaves, incoming, create_graph=create_graph)


def check_layer(layer, arguments, dtype, create_graph=False):
    """With a gradient and without, against f64. Returns the report of both."""
    layer, arguments = layer.to(dtype), as_leaves(arguments, dtype)
    exact, exact_gradients = results_and_gradients(deepcopy(layer).double(), as_leaves(arguments, torch.float64))
    state = torch.get_rng_state()
    with dt.backend() as report:
        results, gradients = results_and_gradients(layer, arguments, create_graph)
        assert torch.get_rng_state().equal(state)
        torch.manual_seed(0)
        with torch.no_grad():
            unrecorded = floats_in(layer(*arguments))
    for got, wanted in zip([*results, *unrecorded], exact * 2, strict=True):
        assert (got.dtype, got.shape, got.stride()) == (dtype, wanted.shape, wanted.stride())
        assert_close(got, wanted, TERMS, cancelling=1)  # the size of a gate
    largest = max(x.abs().max().item() for x in exact_gradients)
    for got, wanted in zip(gradients, exact_gradients, strict=True):
        assert_close(got, wanted, TERMS, cancelling=largest)
    return report


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_pytorchs_samples_of_the_modules(kind, rng):
    (info,) = (info for info in module_db if info.module_cls is kind)
    packing = {} if kind is nn.LSTM else {"with_packed_sequence": True}
    samples = info.module_inputs_func(
        info, device="cpu", dtype=torch.float32, requires_grad=True, training=True, **packing
    )
    samples = [each for each in samples if not each.constructor_input.kwargs.get("proj_size")]
    assert samples
    for sample in rng.sample(samples, min(len(samples), 24)):
        layer = kind(*sample.constructor_input.args, **sample.constructor_input.kwargs)
        report = check_layer(layer, sample.forward_input.args, torch.float32)
        assert (report.dnnb, report.unfused, report.pytorch) == ({layer.mode.lower(): 2}, {}, {})
        assert report.backward == {"dnnb::recurrent_backward": layer.num_layers}


def draw_arguments(rng, name, count, is_packed):
    """Three sequences of up to four steps, batch first, with 2 inputs and 5 units."""
    x = scattered(rng, 3, 4, 2).detach()
    if is_packed:
        x = pack_padded_sequence(x, [2, 4, 1], batch_first=True, enforce_sorted=False)
    h0, c0 = scattered(rng, count, 3, 5), scattered(rng, count, 3, 5)
    return x, (h0, c0) if name == "lstm" else h0


@pytest.mark.parametrize("is_packed", [False, True], ids=["padded", "packed"])
@each_layer
def test_a_stack_draws_pytorchs_masks(name, is_packed, rng):
    layer = LAYERS[name](2, 5, num_layers=3, dropout=0.5, batch_first=True, bidirectional=True)
    report = check_layer(layer, draw_arguments(rng, name, 6, is_packed), torch.float32)
    assert (report.dnnb[name], report.unfused) == (2, {})


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_each_type(name, dtype, rng):
    report = check_layer(LAYERS[name](2, 5, batch_first=True), draw_arguments(rng, name, 1, False), dtype)
    assert report.dnnb == {name: 2}


@each_layer
def test_the_formula_of_second_derivatives_has_pytorchs_first_ones(name, rng):
    layer = LAYERS[name](2, 5, bidirectional=True)
    report = check_layer(layer, draw_arguments(rng, name, 2, True), torch.float64, create_graph=True)
    assert report.dnnb[name] == 2
    assert "dnnb::recurrent_backward" not in report.backward


@pytest.mark.parametrize("result", range(3), ids=["y", "h", "c"])
def test_a_gradient_may_arrive_at_one_result(result, rng):
    layer, x = nn.LSTM(2, 3, num_layers=2).double(), scattered(rng, 3, 2, 2)
    (expected,) = torch.autograd.grad(floats_in(layer(x))[result].sum(), x)
    with dt.backend() as report:
        (actual,) = torch.autograd.grad(floats_in(layer(x))[result].sum(), x)
    assert report.backward == {"dnnb::recurrent_backward": 2}
    assert_close(actual, expected, TERMS)


@pytest.mark.parametrize("used", range(2), ids=["y", "h"])
def test_only_the_hook_of_a_result_that_the_loss_uses_is_called(used):
    seen = []
    with dt.backend() as report:
        results = nn.GRU(2, 3)(torch.randn(4, 2, 2))
        for result in results:
            result.register_hook(lambda gradient: seen.append(gradient.shape))
        results[used].sum().backward()
    assert (report.dnnb, seen) == ({"gru": 1}, [results[used].shape])


def test_a_stack_of_dnnbs_own_is_pytorchs(rng):
    layer, x = nn.GRU(2, 3, num_layers=2, bidirectional=True).double(), scattered(rng, 3, 2, 2)
    y, h, c = dt.recurrent(x, *zip(*layer.all_weights, strict=True), cell="gru", bidirectional=True)
    assert c is None
    for got, wanted in zip((y, h), layer(x), strict=True):
        assert_close(got, wanted, TERMS)


def test_a_batch_first_input_and_the_result_may_be_changed_as_under_pytorch(rng):
    layer, leaf = nn.GRU(2, 2, batch_first=True).double(), torch.randn(2, 3, 2, dtype=torch.float64)

    def gradient():
        x = leaf.clone()
        x += layer(x)[0].mul_(2)
        return torch.autograd.grad(x.sum(), layer.weight_ih_l0)[0]

    with dt.backend() as report:
        actual = gradient()
    assert report.dnnb == {"gru": 1}
    assert_close(actual, gradient(), TERMS)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize(
    ("reason", "make_call"),
    [
        ("projections", lambda: nn.LSTM(2, 3, proj_size=2)),
        ("autocast", lambda: torch.autocast("cpu", torch.bfloat16)(nn.GRU(2, 3))),
        ("checkpoint", lambda: partial(checkpoint, nn.GRU(2, 3), use_reentrant=False)),
    ],
)
def test_what_is_not_fused_runs_step_by_step(reason, make_call, rng):
    call, x = make_call(), torch.randn(3, 2, 2)
    with dt.backend() as report:
        actual = call(x)[0]
    expected = call(x)[0]
    ((_, given),) = report.unfused
    assert reason in given
    assert actual.dtype == expected.dtype
    assert_close(actual, expected, TERMS, torch.bfloat16 if reason == "autocast" else None, cancelling=1)


X, H, W = torch.ones(2, 2, 2), torch.ones(2, 2, 2), torch.ones(2, 2)


@pytest.mark.parametrize(
    ("x", "h0", "weights", "dropout"),
    [
        (X[:0], H, [W] * 4, 0.0),
        (X, H[:1], [W] * 4, 0.0),
        (X, H, [W] * 2, 0.0),
        (X, H, [W, W, W, W.double()], 0.0),
        (X, H, [W, W, W, torch.ones(2, 3)], 0.5),
        (X, H, [W] * 4, 1.5),
    ],
    ids=["no steps", "few states", "few weights", "mixed types", "a later layer's shape", "dropout"],
)
def test_errors_are_pytorchs(x, h0, weights, dropout):
    call = partial(torch.rnn_tanh, x, h0, weights, False, 2, dropout, True, False, False)
    with pytest.raises(RuntimeError) as expected:
        call()
    with dt.backend(), pytest.raises(RuntimeError) as actual:
        call()
    assert str(actual.value) == str(expected.value)


def test_a_reverse_pass_starts_at_the_end_of_the_sequence():
    x, halves = np.array([1.0, -2, np.nan, 9]).reshape(4, 1, 1), [np.full((3, 1), 0.5)] * 2
    y, h, c = dnnb.recurrent(x, halves, halves, lengths=np.array([2]), cell="gru", bidirectional=True)
    assert y[:, 0, 1] == pytest.approx([-0.161278, -0.556770, 0, 0], abs=1e-6)
    assert (h[1].item(), c) == (y[0, 0, 1], None)


def test_lists_and_states_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="one for each layer and direction"):
        dt.recurrent(X, [W], [W], cell="tanh", bidirectional=True)
    with pytest.raises(ValueError, match="must have 1 entries"):
        dt.recurrent(X, [W], [W], h0=H, cell="tanh")
    with pytest.raises(TypeError, match="out must be a tuple"):
        dnnb.recurrent(X, [W], [W], out=X.clone(), cell="tanh")
    with pytest.raises(dnnb.Error, match="saved is None"):
        dnnb.recurrent_backward(X, [W], [W], X, cell="tanh")
