import copy
from functools import partial

import numpy as np
import pytest
import torch
from support import assert_close, assert_same_derivatives, scattered
from torch import nn
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

FROZEN = {"running_mean": torch.tensor([0.5, -1, 0]).double(), "running_variance": torch.tensor([2, 1, 0.5]).double()}

ARRAY_CASES = {
    "batch_norm": (
        [(4, 3, 2), (3,), (3,)],
        dnnb.batch_norm,
        lambda x, w, b: F.batch_norm(x, None, None, w, b, True),
        lambda x, w, b, _, d: dnnb.batch_norm_backward(x, w, d)[:3],
    ),
}

AUTOGRAD_CASES = {
    "batch_norm": (partial(dt.batch_norm, activation="relu"), [(3, 2, 2), (2,), (2,), (3, 2, 2)]),
    "batch_norm frozen": (partial(dt.batch_norm, training=False, **FROZEN), [(2, 3), (3,), (3,)]),
}

BACKEND_CASES = {
    "batch_norm": (lambda x, w, b: F.batch_norm(x, None, None, w, b, True, eps=0.25), "bchw c c"),
    "instance_norm": (lambda x: F.instance_norm(x, eps=0.25), "bc9"),
}

OPINFO_NAMES = dict.fromkeys(["nn.functional.batch_norm", "nn.functional.instance_norm"], 0.5)


def backward_arguments(new):
    x, weight = new(4, 3, 2), new(3)
    _, mean, rstd = torch.native_batch_norm(x, weight, None, None, None, True, 0.1, 0.5)
    return [new(4, 3, 2), x, weight, None, None, mean, rstd, True, 0.5, (True, True, True)]


ATEN_CASES = {
    "native_batch_norm": lambda new: [new(4, 3, 2), new(3), None, new(3), new(3).abs(), False, 0.1, 0.5],
    "_native_batch_norm_legit": lambda new: [new(4, 3, 2), new(3), None, new(3), new(3).abs(), False, 0.1, 0.5],
    "_native_batch_norm_legit.no_stats": lambda new: [new(4, 3, 2), new(3), None, True, 0.1, 0.5],
    "native_batch_norm_backward": backward_arguments,
}


@pytest.mark.parametrize("batch_norm", [dnnb.batch_norm, dt.batch_norm])
def test_running_statistics(batch_norm):
    running = {"running_mean": torch.zeros(1), "running_variance": torch.ones(1)}
    batch_norm(torch.tensor([[1.0], [5.0]]), **running)
    batch_norm(torch.ones(0, 1, 4), **running)
    with pytest.raises(dnnb.Error, match="one value"):
        batch_norm(torch.ones(1, 1), **running)
    assert [x.item() for x in running.values()] == pytest.approx([0.3, 1.7])
    assert batch_norm(torch.ones(1, 1)).item() == 0
    assert batch_norm(torch.tensor([[2.0]]), training=False, **running).item() == pytest.approx(1.7**0.5, rel=1e-5)


def test_a_large_mean_costs_no_accuracy_under_pytorch():
    x = 1e7 + torch.tensor([0.0, 1, 3])
    with dt.backend():
        results = F.batch_norm(x.view(3, 1), None, None, training=True), F.group_norm(x.view(1, 3), 1)
    for y in results:
        assert y.flatten().tolist() == pytest.approx([-1.06904, -0.26726, 1.33630], abs=1e-5)


def test_inference_saves_no_statistics():
    with pytest.raises(ValueError, match="training=True"):
        dnnb.batch_norm(np.ones((2, 3)), training=False, mean=np.empty(3), **FROZEN)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last], ids=str)
def test_a_convolutional_network_trains_as_it_does_on_pytorch(memory_format, rng):
    theirs = nn.Sequential(
        *[nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU6(inplace=True), nn.MaxPool2d(3, 2, 1)],
        *[nn.Conv2d(8, 8, 3, groups=8, padding=1), nn.GroupNorm(2, 8), nn.Hardswish(), nn.AvgPool2d(2)],
        *[
            nn.ConvTranspose2d(8, 4, 2, 2),
            nn.InstanceNorm2d(4),
            nn.LeakyReLU(0.2, inplace=True),
            nn.AdaptiveMaxPool2d(2),
        ],
    ).to(torch.float64, memory_format=memory_format)
    ours, x = copy.deepcopy(theirs), scattered(rng, 4, 3, 12, 12).detach().contiguous(memory_format=memory_format)

    def outcome(model):
        results = []
        for is_training in True, False:
            y = model.train(is_training)(x)
            results += [y, *torch.autograd.grad(y.square().sum(), list(model.parameters())), *model.buffers()]
        return results

    with dt.backend() as report:
        actual = outcome(ours)
    on_dnnb = 2 * (len(ours) - 3)  # the activations are PyTorch's
    in_backward = on_dnnb - 2 * 2  # and so are the gradients of the two maxima
    assert (report.dnnb.total(), report.backward.total(), report.pytorch) == (on_dnnb, in_backward, {})
    for got, wanted in zip(actual, outcome(theirs), strict=True):
        assert_close(got, wanted, terms=x.numel() ** 2, dtype=torch.float64, cancelling=1)  # a bias before a norm


def test_one_channels_last_image_has_pytorchs_strides():
    layer, x = nn.BatchNorm2d(3), torch.randn(6, 6, 3).permute(2, 0, 1)[None]
    with dt.backend():
        actual = layer(x)
    assert actual.stride() == layer(x).stride()


def test_frozen_statistics_may_be_updated_before_backward():
    x, running = (
        torch.ones(2, 1, requires_grad=True),
        {"running_mean": torch.zeros(1), "running_variance": torch.ones(1)},
    )
    y = dt.batch_norm(x, training=False, epsilon=3, **running)
    dt.batch_norm(x, **running)
    y.sum().backward()
    assert x.grad.tolist() == [[0.5], [0.5]]


@pytest.mark.parametrize("options", [{}, {"negative_slope": 0.25}], ids=str)
@pytest.mark.parametrize("training", [True, False])
def test_a_fused_leaky_relu_is_pytorchs(training, options, rng):
    running = {} if training else FROZEN
    ours = partial(dt.batch_norm, training=training, activation="leaky_relu", **running, **options)

    def theirs(x, weight, bias):
        statistics = (None, None) if training else FROZEN.values()
        return F.leaky_relu(F.batch_norm(x, *statistics, weight, bias, training), **options)

    assert_same_derivatives(ours, theirs, [scattered(rng, 4, 3, 5), scattered(rng, 3), scattered(rng, 3)], rng)
