from functools import partial

import numpy as np
import pytest
import torch
from support import assert_close, scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

SETTINGS = [2, 1], [1, 0], [1, 1], False, [0, 0], 2

ARRAY_CASES = {
    "convolution": (
        [(2, 4, 5, 4), (6, 2, 3, 2), (6,)],
        partial(dnnb.convolution, stride=(2, 1), padding=1, groups=2),
        partial(F.conv2d, stride=(2, 1), padding=1, groups=2),
        lambda x, w, b, _, d: dnnb.convolution_backward(x, w, d, stride=(2, 1), padding=1, groups=2),
    ),
}

AUTOGRAD_CASES = {
    "convolution": (partial(dt.convolution, padding=1, padding_after=(0, 2), stride=2), [(2, 2, 4, 3), (3, 2, 2, 2)]),
    "convolution cropped": (
        partial(dt.convolution, transposed=True, stride=3, padding_before=2, output_padding=2),
        [(1, 2, 1), (2, 2, 1)],
    ),
    "convolution transposed": (
        partial(dt.convolution, transposed=True, stride=3, padding=1, output_padding=2, groups=2, activation="silu"),
        [(2, 4, 3), (4, 2, 3), (4,)],
    ),
}

BACKEND_CASES = {
    "conv1d": (partial(F.conv1d, padding=2, dilation=2), "bi7 oi3 o"),
    "conv2d": (partial(F.conv2d, stride=2, padding=1), "bi76 oi33 o"),
    "conv3d": (F.conv3d, "bi434 oi232"),
    "depthwise": (lambda x, w: F.conv2d(x, w, groups=len(w), padding=1), "bihw i133"),
    "conv_transpose2d": (partial(F.conv_transpose2d, stride=2, output_padding=1), "bi34 io32 o"),
}

OPINFO_NAMES = {f"nn.functional.conv{kind}{space}d": 0.8 for kind in ("", "_transpose") for space in (1, 2, 3)}

ATEN_CASES = {
    "_convolution": lambda new: [new(2, 4, 5, 4), new(6, 2, 3, 2), new(6), *SETTINGS, *[False] * 4],
    "convolution_backward": lambda new: [new(2, 6, 3, 3), new(2, 4, 5, 4), new(6, 2, 3, 2), [6], *SETTINGS, [True] * 3],
}


def test_a_new_result_keeps_channels_last():
    x, w = np.ones((2, 5, 5, 3), np.float32).transpose(0, 3, 1, 2), np.ones((4, 3, 2, 2), np.float32)
    assert dnnb.convolution(x, w).transpose(0, 2, 3, 1).flags.c_contiguous
    for convolution in dnnb.convolution, dt.convolution:
        assert convolution(torch.tensor(x), torch.tensor(w)).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"stride": (1, 1, 1)}, ValueError, r"stride is \(1, 1, 1\), but x has 2 dimensions of space"),
        ({"dilation": 1.5}, TypeError, "dilation is 1.5, but must be an integer"),
        ({"padding": "same"}, TypeError, "padding_before is 'same'"),
        ({"groups": 2}, dnnb.Error, "groups is 2, which does not divide the 3 channels"),
        ({"dilation": (1, 5)}, dnnb.Error, "the window spans 6"),
        ({"algorithm": "fft"}, ValueError, "choose from 'auto', 'direct', 'winograd'"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        dnnb.convolution(np.ones((1, 3, 5, 5)), np.ones((4, 3, 2, 2)), **options)


def test_a_block_can_permit_winograd_and_products_precision_does_not_apply():
    x, w = torch.randn(4, 32, 16, 16), torch.randn(32, 32, 3, 3)
    exact = F.conv2d(x.double(), w.double(), padding=1)
    torch.set_float32_matmul_precision("medium")
    try:
        for algorithm in None, "direct", "winograd":
            with dt.backend(algorithm=algorithm), dt.backend(route="own"):
                assert_close(F.conv2d(x, w, padding=1), exact, terms=w[0].numel())
                assert ("winograd" in dnnb.last_kernel()) == (algorithm == "winograd")
                dt.convolution(x, w, padding=1)
                assert ("winograd" in dnnb.last_kernel()) == (algorithm == "winograd")
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("space", [1, 2, 3])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_results_have_pytorchs_strides(dtype, space, transposed, rng):
    for _ in range(30):
        groups, batch = rng.choice([1, 1, 2]), rng.choice([1, 2, 17])
        x = scattered(rng, batch, 2 * groups, *[rng.randint(3, 4) for _ in range(space)], dtype=dtype)
        w = scattered(rng, 2 * groups, 2, *[rng.choice([1, 2])] * space, dtype=dtype)
        x, w = (t.movedim(1, -1).contiguous().movedim(-1, 1) if rng.random() < 0.4 else t for t in (x, w))
        call = partial(torch.convolution, x, w, None, [1], [0], [rng.choice([1, 1, 2])], transposed, [0], groups)
        with dt.backend():
            actual = call()
        assert actual.squeeze().stride() == call().squeeze().stride()


def test_mono_audio_has_pytorchs_strides():
    x, w = torch.randn(2, 20, 1).transpose(1, 2), torch.randn(8, 1, 3)
    with dt.backend():
        actual = F.conv1d(x, w)
    assert actual.stride() == F.conv1d(x, w).stride()


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no TorchScript tracer")
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_trace_records_the_convolution():
    layer, x = torch.nn.Conv2d(2, 2, 3), torch.randn(1, 2, 5, 5)
    with dt.backend():
        traced = torch.jit.trace(layer, torch.zeros_like(x))
    with dt.backend() as report:
        assert_close(traced(x), F.conv2d(x.double(), layer.weight.double(), layer.bias.double()), terms=18)
    assert report.dnnb["_convolution"] == 2


def test_sizes_that_are_no_integers_are_named():
    with pytest.raises(TypeError, match="padding is 'same', but must be an integer"):
        dt.convolution(torch.ones(1, 1, 3), torch.ones(1, 1, 3), padding="same")


@pytest.fixture(params=["auto", "own", "onednn"])
def on_each_route(request):
    with dt.backend(route=request.param) as report:
        yield
    assert report.dnnb["_convolution"]


def six_columns(*shape):
    mask = torch.ones(shape)
    mask[..., 6:] = 0
    return mask


@pytest.mark.usefixtures("on_each_route")
@pytest.mark.parametrize("convolve", [F.conv2d, F.conv_transpose2d])
@pytest.mark.parametrize(("channels", "side"), [(16, 12), (32, 16)])
def test_counts_and_zeros_are_exact(convolve, channels, side):
    y = convolve(six_columns(1, channels, side, side), torch.ones(channels, channels, 3, 3), padding=1)
    columns_of_ones = [2, 3, 3, 3, 3, 2, 1] + [0] * (side - 7)
    assert y[0, 0, 5].tolist() == [3 * channels * columns for columns in columns_of_ones]


@pytest.mark.usefixtures("on_each_route")
def test_a_partial_convolution_leaves_its_holes_empty(rng):
    mask, x, w = six_columns(2, 32, 16, 16), torch.randn(2, 32, 16, 16), torch.randn(32, 32, 3, 3)
    count = F.conv2d(mask, torch.ones_like(w), padding=1)
    y = F.conv2d(x * mask, w, padding=1) * 288 / (count + 1e-8) * count.clamp(0, 1)
    assert y[..., :7].all()
    assert not y[..., 7:].any()


@pytest.mark.usefixtures("on_each_route")
@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last], ids=str)
def test_a_flat_image_stays_flat_under_instance_norm(memory_format, rng):
    x = torch.ones(1, 32, 16, 16).contiguous(memory_format=memory_format)
    for _ in range(4):
        y = F.conv2d(F.pad(x, [1] * 4, "reflect"), torch.randn(32, 32, 3, 3))
        assert (y == y[..., :1, :1]).all()
        x = F.instance_norm(y).relu()
    assert (x == x[..., :1, :1]).all()


@pytest.mark.usefixtures("on_each_route")
def test_a_fill_value_stays_out_of_the_weights_gradient(rng):
    x, w = torch.randn(2, 32, 16, 16), torch.randn(32, 32, 3, 3, requires_grad=True)
    x[..., 7:] = -1e9
    dy = torch.randn(2, 32, 16, 16) * six_columns(16)
    (dw,) = torch.autograd.grad(F.conv2d(x, w, padding=1), w, dy)
    patches = F.unfold(x.double(), 3, padding=1).numpy()
    exact = np.einsum("nop,nkp->ok", dy.double().flatten(2).numpy(), patches)
    assert_close(dw.flatten(1), torch.from_numpy(exact), terms=2 * 16 * 6)


@pytest.mark.usefixtures("on_each_route")
def test_a_masked_kernel_does_not_leak_the_future(rng):
    x, w = torch.randn(2, 32, 16, 16, requires_grad=True), torch.randn(32, 32, 3, 3)
    w[:, :, 2] = 0
    altered = x.detach().clone()
    altered[:, :, 6:] = 1000
    past = F.conv2d(x, w, padding=1)[:, :, :6]
    assert torch.equal(past, F.conv2d(altered, w, padding=1)[:, :, :6])
    assert not torch.autograd.grad(past.sum(), x)[0][:, :, 6:].any()
