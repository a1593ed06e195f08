from functools import partial

import numpy as np
import pytest
import torch
from support import scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt
from dnnb.torch._operations.pooling import mean_divides_each_pixel

ARRAY_CASES = {
    "pooling": (
        [(2, 3, 6, 5)],
        partial(dnnb.pooling, window=3, stride=2, padding=1, ceil_mode=True),
        partial(F.max_pool2d, kernel_size=3, stride=2, padding=1, ceil_mode=True),
        lambda x, _, d: [dnnb.pooling_backward(x, d, window=3, stride=2, padding=1, ceil_mode=True)],
    ),
}

AVERAGE = partial(dt.pooling, mode="average")
AUTOGRAD_CASES = {
    "max pooling": (partial(dt.pooling, window=2, stride=1, dilation=(1, 2), padding=1), [(2, 2, 3, 4)]),
    "average pooling": (partial(AVERAGE, window=3, stride=2, padding=1, ceil_mode=True), [(2, 2, 4)]),
    "partly adaptive": (
        partial(AVERAGE, window=(0, 2), output_size=(3, 1), padding=(0, 1), count_padding=False),
        [(2, 2, 5, 3)],
    ),
}

BACKEND_CASES = {
    "avg_pool1d": (partial(F.avg_pool1d, kernel_size=3, padding=1, count_include_pad=False), "bc7"),
    "avg_pool2d": (partial(F.avg_pool2d, kernel_size=2, ceil_mode=True), "bchw"),
    "adaptive_avg_pool2d": (partial(F.adaptive_avg_pool2d, output_size=(3, 2)), "chw"),
}
if mean_divides_each_pixel():
    BACKEND_CASES["global average"] = partial(F.adaptive_avg_pool2d, output_size=1), "bchw"

KINDS = "max", "avg", "adaptive_max", "adaptive_avg"
OPINFO_NAMES = {f"nn.functional.{kind}_pool{space}d": 0.3 for kind in KINDS for space in (1, 2, 3)}


def cases_for(space):
    shape, pooled = (2, 3, *[5] * space), (2, 3, *[2] * space)
    sliding = [2] * space, [2] * space, [0] * space
    return {
        f"max_pool{space}d_with_indices": lambda new: [new(*shape), [3], [2], [1], [2], True],
        f"avg_pool{space}d": lambda new: [new(*shape), [3], [], [1], True, False],
        f"avg_pool{space}d_backward": lambda new: [new(*pooled), new(*shape), *sliding, False, True, 3],
        f"adaptive_max_pool{space}d": lambda new: [new(*shape), pooled[2:]],
        f"_adaptive_avg_pool{space}d": lambda new: [new(*shape), pooled[2:]],
        f"_adaptive_avg_pool{space}d_backward": lambda new: [new(*pooled), new(*shape)],
    }


ATEN_CASES = cases_for(2) | cases_for(3)


def test_indices_go_from_forward_to_backward():
    x, indices = np.array([[[1, np.nan, -np.inf, -np.inf, 5, 5]]]), np.empty((1, 1, 3), np.int32)
    y = dnnb.pooling(x, window=2, indices=indices)
    np.testing.assert_array_equal(y[0, 0], [np.nan, -np.inf, 5])
    dx = dnnb.pooling_backward(x.shape, np.array([[[1.0, 2, 3]]]), window=2, indices=indices, out=np.empty_like(x))
    assert (indices.ravel().tolist(), dx.ravel().tolist()) == ([1, 2, 4], [0, 1, 2, 0, 3, 0])


@pytest.mark.parametrize("is_batched", [False, True])
@pytest.mark.parametrize("space", [2, 3])
@pytest.mark.parametrize(("kind", "size"), [*[(kind, 2) for kind in KINDS], ("adaptive_avg", 1)])
def test_results_and_gradients_have_pytorchs_strides(kind, size, space, is_batched, rng):
    pool = getattr(F, f"{kind}_pool{space}d")
    for turn in range(8):
        x = scattered(rng, *[2] * is_batched, 3, *[4] * space)
        x = x.movedim(-space - 1, -1).contiguous().movedim(-1, -space - 1) if turn % 2 else x
        if space == 3 and not is_batched:  # of which PyTorch refuses some layouts
            x = x.contiguous()
        strides = []
        for context in torch.enable_grad, dt.backend:
            with context():
                y = pool(x, size)
                strides.append((y.stride(), torch.autograd.grad(y, x, torch.ones_like(y))[0].stride()))
        assert strides[0] == strides[1]


@pytest.mark.parametrize(("option", "message"), [("output_size", "only a window of 0"), ("divisor", "a maximum has")])
def test_an_option_that_would_do_nothing_is_refused(option, message):
    with pytest.raises(dnnb.Error, match=message):
        dnnb.pooling(np.ones((1, 1, 4)), window=2, **{option: 3})
