from functools import partial

import numpy as np
import pytest
import torch
from support import FLOATS, assert_close, scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt


def backward_arguments(new):
    x, weight, bias = new(2, 3, 4), new(4), new(4)
    _, mean, rstd = torch.native_layer_norm(x, (4,), weight, bias, 0.5)
    return [new(2, 3, 4), x, (4,), mean, rstd, weight, bias, (True, False, True)]


ARRAY_CASES = {
    "layer_norm": (
        [(3, 4), (4,), (4,)],
        dnnb.layer_norm,
        lambda x, w, b: F.layer_norm(x, (4,), w, b),
        lambda x, w, b, _, d: dnnb.layer_norm_backward(x, w, d),
    ),
}

AUTOGRAD_CASES = {
    "layer_norm": (partial(dt.layer_norm, axis=1), [(2, 3, 2), (3, 2), (3, 2)]),
    "rms_norm": (partial(dt.layer_norm, rms=True), [(2, 4), (4,)]),
}

BACKEND_CASES = {
    "layer_norm": (lambda x, w, b: F.layer_norm(x, w.shape, w, b, 0.25), "bmn mn mn"),
    "layer_norm bare": (lambda x: torch.layer_norm(x, x.shape[-1:]), "m9"),
    "rms_norm": (lambda x, w: F.rms_norm(x, w.shape, w), "m9 9"),
}

OPINFO_NAMES = dict.fromkeys(["native_layer_norm", "nn.functional.layer_norm", "nn.functional.rms_norm"], 0.5)

ATEN_CASES = {
    "native_layer_norm": lambda new: [new(2, 3, 4), (3, 4), new(3, 4), None, 0.5],
    "native_layer_norm_backward": backward_arguments,
}


def exact_statistics(x, axis, rms, epsilon=1e-5):
    rows = x.detach().double().reshape(*x.shape[:axis], -1)
    mean = rows.mean(-1) * (not rms)
    return mean, ((rows - mean[..., None]).square().mean(-1) + epsilon).rsqrt()


def saved_statistics(y):
    return y.grad_fn.saved_tensors[-2:]


@pytest.mark.parametrize("given", [("mean", "rstd"), ("mean",), ("rstd",)], ids="+".join)
@pytest.mark.parametrize("keeps_rank", [False, True])
@pytest.mark.parametrize("rms", [False, True])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_statistics_go_from_forward_to_backward(dtype, axis, rms, keeps_rank, given, rng):
    shape = (3, 5, 37)
    x, dy, weight = (scattered(rng, *sizes, dtype=dtype).detach() for sizes in (shape, shape, shape[axis:]))
    rows = shape[:axis] + (1,) * len(shape[axis:]) * keeps_rank
    statistics = {name: scattered(rng, *rows, dtype=dtype).detach().numpy() for name in given}

    y = dnnb.layer_norm(x.numpy(), weight, axis=axis, rms=rms, **statistics)
    assert np.array_equal(y, dnnb.layer_norm(x.numpy(), weight, axis=axis, rms=rms))
    exact = dict(zip(["mean", "rstd"], exact_statistics(x, axis, rms), strict=True))
    for name in given:
        assert_close(torch.tensor(statistics[name]), exact[name].view(rows), terms=x.numel())

    wide = [tensor.double().clone().requires_grad_() for tensor in (x, weight)]
    reference = (F.rms_norm if rms else F.layer_norm)(wide[0], weight.shape, wide[1], eps=1e-5)
    expected = *torch.autograd.grad(reference, wide, dy.double()), dy.double().sum_to_size(weight.shape)
    gradients = dnnb.layer_norm_backward(x, weight, dy, axis=axis, rms=rms, **statistics)
    for actual, wanted in zip(gradients, expected, strict=True):
        assert_close(actual, wanted, terms=x.numel())


@pytest.mark.parametrize(
    ("statistics", "message"),
    [
        ({"mean": np.ones(3)}, r"mean is \[3\]"),
        ({"rstd": np.ones((2, 3))}, r"rstd is \[2, 3\]"),
        ({"rstd": np.ones(2, np.int32)}, "rstd"),
    ],
)
def test_statistics_that_do_not_fit_are_refused(statistics, message):
    x = np.ones((2, 3))
    with pytest.raises(dnnb.Error, match=message):
        dnnb.layer_norm(x, **statistics)
    with pytest.raises(dnnb.Error, match=message):
        dnnb.layer_norm_backward(x, None, x, **statistics)


@pytest.mark.parametrize("rms", [False, True])
@pytest.mark.parametrize("weight_dtype", FLOATS, ids=str)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_autograd_saves_statistics_in_float32_or_better(dtype, weight_dtype, rms, rng):
    x = scattered(rng, 4, 3, 20, dtype=dtype)
    y = dt.layer_norm(x, scattered(rng, 20, dtype=weight_dtype), rms=rms)
    for saved, exact in zip(saved_statistics(y), exact_statistics(x, -1, rms), strict=True):
        assert saved.dtype == (torch.float64 if torch.float64 in (dtype, weight_dtype) else torch.float32)
        assert_close(saved, exact, terms=20)


@pytest.mark.parametrize("rms", [False, True])
def test_autograd_uses_the_saved_statistics(rms, rng):
    weight, dy = torch.ones(8, requires_grad=True), torch.randn(4, 8)
    y = dt.layer_norm(torch.randn(4, 8), weight, rms=rms)
    (before,) = torch.autograd.grad(y, weight, dy, retain_graph=True)
    saved_statistics(y)[1].data.mul_(2)
    torch.testing.assert_close(torch.autograd.grad(y, weight, dy)[0], 2 * before)


@pytest.mark.parametrize(
    ("centre", "spread", "epsilon"),
    [(1e7, 1, 1e-5), (0, 1e-41, 0), (0, 1e-25, 1e-35), (0, 1e15, 1e-5), (1, 0, 1e-5)],
    ids=["a mean that float32 rounds", "an rstd beyond float32", "squares that underflow", "large", "constant"],
)
def test_saving_statistics_costs_hard_rows_no_accuracy(centre, spread, epsilon, rng):
    x = (centre + spread * torch.randn(4, 50, dtype=torch.float64)).float().requires_grad_()
    weight, dy = torch.randn(50, requires_grad=True), torch.randn(4, 50) * min(1, spread * 1e10 or 1)
    gradients = torch.autograd.grad(dt.layer_norm(x, weight, epsilon=epsilon), (x, weight), dy)
    wide = [tensor.detach().double().requires_grad_() for tensor in (x, weight)]
    expected = torch.autograd.grad(F.layer_norm(wide[0] - centre, (50,), wide[1], eps=epsilon), wide, dy.double())
    for actual, wanted in zip(gradients, expected, strict=True):
        size = wanted.abs().max().item() or 1
        assert_close(actual.double() / size, wanted / size, terms=50, dtype=torch.float32)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_empty_inputs_have_gradients(shape):
    x, weight = torch.ones(shape, requires_grad=True), torch.ones(shape[1], requires_grad=True)
    dt.layer_norm(x, weight).sum().backward()
    assert (x.grad.shape, weight.grad.tolist()) == (shape, [0] * shape[1])


@pytest.mark.parametrize("axis", [2, -3])
def test_a_bad_axis_is_named_before_the_statistics(axis):
    with pytest.raises(dnnb.Error, match=f"axis is {axis}"):
        dt.layer_norm(torch.ones(2, 3, requires_grad=True), axis=axis)
