from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from support import assert_close, scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

LINEAR = {1: "linear", 2: "bilinear", 3: "trilinear"}
MODES = [(mode, space) for space in (1, 2, 3) for mode in ("nearest", "nearest-exact", LINEAR[space])]

ARRAY_CASES = {
    "resample": (
        [(2, 3, 4, 5)],
        partial(dnnb.resample, scale=(1.7, 0.5), mode="linear"),
        partial(F.interpolate, scale_factor=(1.7, 0.5), mode="bilinear"),
        lambda x, _, d: [dnnb.resample_backward(x.shape, d, scale=(1.7, 0.5), mode="linear")],
    ),
}

AUTOGRAD_CASES = {
    "nearest": (partial(dt.resample, scale=1.5), [(2, 2, 5)]),
    "nearest exact": (partial(dt.resample, size=(3, 4), mode="nearest_exact"), [(2, 2, 5, 2)]),
    "linear resampling": (partial(dt.resample, scale=(1.7, 0.5), mode="linear"), [(2, 2, 3, 4)]),
    "aligned corners": (partial(dt.resample, size=(3, 1, 2), mode="linear", align_corners=True), [(1, 2, 2, 2, 3)]),
}

BACKEND_CASES = {
    f"{mode} in {space}-D": (partial(F.interpolate, scale_factor=2, mode=mode), "bc" + "23h"[-space:])
    for mode, space in MODES
}

OPINFO_NAMES = {f"nn.functional.interpolate.{mode}": 0.5 for mode, _ in MODES}
OPINFO_NAMES |= {"nn.functional.upsample_nearest": 0.5, "nn.functional.upsample_bilinear": 0.5}


def cases_for(mode, space):
    stem = {"nearest": "upsample_nearest", "nearest-exact": "_upsample_nearest_exact"}.get(mode, f"upsample_{mode}")
    shape, sizes = [2, 3, *[4] * space], [5, 2, 8][:space]
    corners = [True] if mode == LINEAR[space] else []
    return {
        f"{stem}{space}d": lambda new: [new(*shape), sizes, *corners],
        f"{stem}{space}d_backward": lambda new: [new(2, 3, *sizes), sizes, shape, *corners],
    }


ATEN_CASES = {name: case for each in MODES for name, case in cases_for(*each).items()}


def with_gradient(x, **options):
    y = F.interpolate(x, **options)
    incoming = torch.empty_like(y).copy_(torch.arange(y.numel()).view(y.shape) % 7)
    return y, *torch.autograd.grad(y, x, incoming)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("space", [1, 2])  # which reach PyTorch's two kernels
@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_turning_dnnb_on_picks_no_other_pixel(mode, space, dtype, rng):
    calls = [(rng.randint(1, 120), {"size": rng.randint(1, 120)}) for _ in range(150)]
    calls += [(size, {"scale_factor": scale}) for size, scale in product((4, 9, 33), (0.3, 0.7, 1.1, 2.1, 2.2, 3))]

    def outcomes():
        for size, given in calls:
            x = torch.arange(size, dtype=dtype).view(*[1] * (space + 1), size).requires_grad_()
            yield with_gradient(x, mode=mode, **{name: [1] * (space - 1) + [last] for name, last in given.items()})

    with dt.backend() as report:
        actual = list(outcomes())
    for call, ours, theirs in zip(calls, actual, outcomes(), strict=True):
        assert all(map(torch.equal, ours, theirs)), call
    assert report.dnnb.total() > len(calls) / 2


def test_a_scale_that_only_some_of_pytorchs_kernels_heed_is_left_to_it():
    with dt.backend() as report:
        F.interpolate(torch.ones(1, 1, 9), scale_factor=1.1)
    assert report.pytorch == {("upsample_nearest1d", "sizes at which PyTorch's rounding picks other pixels"): 1}


@pytest.mark.parametrize("options", [{}, {"align_corners": True}], ids=str)
def test_a_linear_scale_is_ignored_where_pytorch_ignores_it(options, rng):
    x = scattered(rng, 1, 2, 4, 13)
    call = partial(with_gradient, x, scale_factor=1.2, mode="bilinear", **options)
    with dt.backend() as report:
        actual = call()
    assert report.dnnb == {"upsample_bilinear2d": 1}
    for got, wanted in zip(actual, call(), strict=True):
        assert_close(got, wanted, terms=x.numel())


@pytest.mark.parametrize(("mode", "space"), MODES)
def test_results_and_gradients_have_pytorchs_strides(mode, space, rng):
    for turn in range(8):
        x = scattered(rng, 2, rng.choice([1, 4]), *[2] * space)
        x = x.movedim(1, -1).contiguous().movedim(-1, 1) if turn % 2 else x
        strides = []
        for context in torch.enable_grad, dt.backend:
            with context():
                strides.append([each.stride() for each in with_gradient(x, scale_factor=2, mode=mode)])
        assert strides[0] == strides[1]


def test_positions_are_exact_in_a_narrow_type():
    x = (torch.arange(600) % 2).to(torch.bfloat16)[None, None]
    assert dnnb.resample(x, 1200, mode="linear")[0, 0, -4:].tolist() == [0.25, 0.25, 0.75, 1]


def test_the_size_comes_from_size_or_out_or_scale():
    x = np.arange(5.0)[None, None]
    for given in {"size": 3}, {"out": np.empty((1, 1, 3))}, {"scale": 0.6}:
        assert dnnb.resample(x, mode="nearest_exact", **given).ravel().tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "neither a size nor a scale"),
        ({"scale": -1}, "without a size it must be positive"),
        ({"size": 2.5}, "a factor goes in scale="),
        ({"size": -1}, "size is -1"),
        ({"size": (2, 2)}, "x has 1 dimensions of space"),
        ({"size": 2, "out": np.empty((1, 1, 3))}, "size is 2"),
    ],
)
def test_a_size_that_is_missing_or_does_not_fit_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        dnnb.resample(np.ones((1, 1, 4)), **given)
