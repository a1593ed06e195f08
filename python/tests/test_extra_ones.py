"""The library takes parameters and labels with extra dimensions of size 1. That must not show under PyTorch."""

from contextlib import nullcontext

import pytest
import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

aten = torch.ops.aten
C = 3  # every size, so that a tensor along the wrong dimension would fit too
PADDED = [(1, C), (C, 1), (1, C, 1, 1)]


def ones(*shape):
    return torch.ones(shape)


def labels(*shape):
    return torch.zeros(shape, dtype=torch.int64)


def layer_norm_backward(x, p):
    return aten.native_layer_norm_backward(x, x, [C], ones(C, 1), ones(C, 1), p, None, [True, True, False])


def batch_norm_backward(x, p):
    return aten.native_batch_norm_backward(x, x, p, None, None, ones(C), ones(C), True, 1e-5, [True] * 3)


def group_norm_backward(x, p):
    return aten.native_group_norm_backward(x, x, ones(C, 1), ones(C, 1), p, C, C, 1, 1, [True] * 3)


# Each takes an x of [C, C], and a parameter that should have been [C].
PYTORCHS = {
    "convolution": lambda x, p: F.conv1d(x[None], ones(C, C, 1), p),
    "layer_norm weight": lambda x, p: F.layer_norm(x, [C], p),
    "layer_norm bias": lambda x, p: F.layer_norm(x, [C], None, p),
    "layer_norm backward": layer_norm_backward,
    "rms_norm": lambda x, p: F.rms_norm(x, [C], p),
    "batch_norm weight": lambda x, p: F.batch_norm(x, None, None, p, training=True),
    "batch_norm bias": lambda x, p: F.batch_norm(x, None, None, None, p, training=True),
    "batch_norm statistics": lambda x, p: F.batch_norm(x, p, p),
    "batch_norm backward": batch_norm_backward,
    "group_norm weight": lambda x, p: torch.native_group_norm(x, p, None, C, C, 1, 1, 1e-5),
    "group_norm bias": lambda x, p: torch.native_group_norm(x, None, p, C, C, 1, 1, 1e-5),
    "group_norm backward": group_norm_backward,
    "cross_entropy labels": lambda x, p: F.cross_entropy(x, labels(*p.shape), reduction="none"),
    "cross_entropy weights": lambda x, p: F.cross_entropy(x, labels(C), p),
    "prelu": F.prelu,
}


def outcome(call, shape, requires_grad, context):
    x = torch.arange(C * C, dtype=torch.float32).view(C, C).requires_grad_(requires_grad)
    try:
        with context:
            return call(x, ones(*shape))
    except (RuntimeError, IndexError, ValueError) as error:
        return type(error), str(error)


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("shape", PADDED, ids=str)
@pytest.mark.parametrize("call", PYTORCHS.values(), ids=PYTORCHS)
def test_pytorch_raises_or_computes_what_it_does_without_dnnb(call, shape, requires_grad):
    expected = outcome(call, shape, requires_grad, nullcontext())
    actual = outcome(call, shape, requires_grad, dt.backend())
    if isinstance(expected, tuple) and isinstance(expected[0], type):
        assert actual == expected
    else:
        torch.testing.assert_close(actual, expected)


OPERATORS = {
    "linear": lambda x, p: dt.linear(x, x, p),
    "convolution": lambda x, p: dt.convolution(x[None], ones(C, C, 1), p),
    "layer_norm": lambda x, p: dt.layer_norm(x, p),
    "batch_norm": lambda x, p: dt.batch_norm(x, None, p),
    "group_norm": lambda x, p: dt.group_norm(x, p),
    "cross_entropy labels": lambda x, p: dt.cross_entropy(x, labels(*p.shape)),
    "cross_entropy weights": lambda x, p: dt.cross_entropy(x, labels(C), p),
    "soft_cross_entropy": lambda x, p: dt.soft_cross_entropy(x, x, p),
    "linear_cross_entropy labels": lambda x, p: dt.linear_cross_entropy(x, x, labels(*p.shape)),
    "linear_cross_entropy bias": lambda x, p: dt.linear_cross_entropy(x, x, labels(C), bias=p),
}


@pytest.mark.parametrize("shape", PADDED, ids=str)
@pytest.mark.parametrize("call", OPERATORS.values(), ids=OPERATORS)
def test_custom_operators_take_only_plain_shapes(call, shape):
    call(ones(C, C), ones(C))
    with pytest.raises(ValueError, match=rf"but must be \[{C}\]"):
        call(ones(C, C), ones(*shape))


def test_custom_operators_take_only_plain_matrices_slopes_and_sinks():
    x, q, padded = ones(C, C), ones(C, C, C, C), ones(1, C, 1, 1)
    with pytest.raises(ValueError, match="they must be"):
        dt.linear(x, ones(C, C, 1, 1))
    with pytest.raises(ValueError, match="must broadcast"):
        dt.prelu(x, padded)
    with pytest.raises(ValueError, match="must broadcast"):
        dt.attention(q, q, q, sinks=padded)


@pytest.mark.parametrize("shape", [(1, 1, 4, 5), (4, 5, 1, 1)], ids=str)
def test_functions_on_arrays_take_extra_ones(shape, rng):
    x, w, bias, dy = torch.randn(2, 5), torch.randn(4, 5), torch.randn(4), torch.randn(2, 4)
    assert torch.equal(dnnb.linear(x, w.view(shape), bias.view(1, 4, 1, 1)), dnnb.linear(x, w, bias))
    dx, dw, dbias = dnnb.linear_backward(x, w.view(shape), dy)
    assert dw.shape == shape
    for padded, plain in zip((dx, dw.view(4, 5), dbias), dnnb.linear_backward(x, w, dy), strict=True):
        assert torch.equal(padded, plain)
