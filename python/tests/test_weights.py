"""dnnb.Weights, with the functions on arrays."""

import copy
import pickle
import sys
import threading

import numpy as np
import pytest
import torch
from support import assert_close, scattered
from torch.nn import functional as F

import dnnb

OUT, IN = 37, 104  # a short last group, and no whole panel
FORMATS = [
    {},
    {"bits": 4, "group": 32},
    {"bits": 4, "group": 33, "asymmetric": True},
    {"bits": 4, "group": 128},
    {"bits": 8},
    {"bits": 8, "group": 64, "asymmetric": True},
]
each_format = pytest.mark.parametrize("format", FORMATS, ids=str)
each_type = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)


def normal(rng, *shape, dtype=torch.float32):
    return scattered(rng, *shape, dtype=dtype).detach()


def exact(weights):
    return torch.from_numpy(weights.dequantize()).double()


def unpacked(array, bits, count):
    numbers = np.stack([array & 15, array >> 4], -1).reshape(len(array), -1) if bits == 4 else array
    return numbers[:, :count].astype(np.float32)


def paired(numbers):
    numbers = np.pad(numbers, [(0, 0)] * (numbers.ndim - 1) + [(0, numbers.shape[-1] % 2)])
    return numbers[..., 0::2] | numbers[..., 1::2] << 4


@each_type
def test_weights_that_are_kept_keep_their_values(dtype, rng):
    w = normal(rng, OUT, IN, dtype=dtype)
    weights = dnnb.Weights(w)
    assert (weights.shape, weights.bits, weights.group) == ((OUT, IN), None, None)
    assert weights.nbytes >= w.nbytes
    assert torch.equal(weights.dequantize(out=torch.empty(IN, OUT, dtype=dtype).T), w)
    assert np.array_equal(dnnb.copy(weights), w.float().numpy())
    with pytest.raises(dnnb.Error, match="quantized"):
        weights.codes()


@each_type
@pytest.mark.parametrize("format", FORMATS[1:], ids=str)
def test_the_codes_give_the_values_which_are_near_the_originals(format, dtype, rng):
    w = normal(rng, OUT, IN, dtype=dtype)
    weights, bits = dnnb.Weights(w, **format), format["bits"]
    assert (weights.bits, min(weights.group, IN)) == (bits, min(format.get("group", IN), IN))
    codes, scales, zero_points = weights.codes()
    assert (zero_points is not None) == ("asymmetric" in format)
    of_column = np.arange(IN) // weights.group
    zeros = 2 ** (bits - 1) if zero_points is None else unpacked(zero_points, bits, scales.shape[1])[:, of_column]
    steps = scales[:, of_column].astype(np.float32)
    assert np.array_equal(weights.dequantize(), (unpacked(codes, bits, IN) - zeros) * steps)
    assert (abs(weights.dequantize() - w.float().numpy()) <= abs(steps)).all()
    assert abs(steps).max() <= w.abs().max() / (2 ** (bits - 1) - 1.5)


@pytest.mark.parametrize("bits", [4, 8], ids=["Q4_0", "Q8_0"])
def test_gguf_blocks_load_exactly(bits):
    """A block is an f16 scale d and 32 codes. Q8_0's are signed. Q4_0's byte j holds codes j and j + 16, plus 8."""
    random = np.random.default_rng(bits)
    blocks = np.empty((OUT, 3), [("d", "<f2"), ("qs", "u1", 16) if bits == 4 else ("qs", "i1", 32)])
    blocks["d"] = random.normal(size=blocks.shape)
    blocks["qs"] = random.integers(0, 256, blocks["qs"].shape)
    qs = blocks["qs"].astype(np.int32)
    numbers = np.concatenate([qs & 15, qs >> 4], -1) - 8 if bits == 4 else qs
    expected = (numbers * blocks["d"][..., None].astype(np.float64)).reshape(OUT, 96)
    nibbles = "split" if bits == 4 else "adjacent"
    weights = dnnb.Weights.from_codes(blocks["qs"], blocks["d"], bits=bits, group=32, nibbles=nibbles)
    assert np.array_equal(weights.dequantize(), expected)


@pytest.mark.parametrize("zero_kind", ["absent", "packed", "float"])
@pytest.mark.parametrize("bits", [4, 8])
def test_onnx_matmulnbits_loads_exactly(bits, zero_kind):
    """B is [N, blocks, block_size * bits / 8], filled up past K. Each row of packed zero points fills whole bytes."""
    random, columns = np.random.default_rng(bits), 75
    numbers, zeros = (random.integers(0, 2**bits, shape, np.uint8) for shape in [(OUT, 3, 32), (OUT, 3)])
    scales, pack = random.normal(size=(OUT, 3)).astype(np.float32), paired if bits == 4 else np.asarray
    zeros, given = {
        "absent": (np.full_like(zeros, 2 ** (bits - 1)), None),
        "packed": (zeros, pack(zeros)),
        "float": (zeros + np.float32(0.25),) * 2,
    }[zero_kind]
    expected = ((numbers.astype(np.float32) - zeros[..., None]) * scales[..., None]).reshape(OUT, -1)[:, :columns]
    weights = dnnb.Weights.from_codes(pack(numbers), scales, given, bits=bits, group=32, columns=columns)
    assert np.array_equal(weights.dequantize(), expected)
    assert np.array_equal(copy.deepcopy(weights).dequantize(), expected)


def test_a_short_last_group():
    codes, scales = np.repeat(np.uint8([[0x99], [0x66], [0xFF]]), 20, 1), np.float32([[0.5, 2]] * 3)
    weights = dnnb.Weights.from_codes(codes, scales, bits=4, group=32)
    assert dnnb.linear(np.ones(40, np.float32), weights).tolist() == [32, -64, 224]


def test_a_half_does_not_overflow_before_the_scale():
    weights = dnnb.Weights.from_codes(np.full((1, 64), 127, np.int8), np.float32([[2**-10]]), bits=8)
    y = dnnb.linear(np.full(64, 20, np.float16), weights)
    assert (y.dtype, y.tolist()) == (np.float16, [158.75])


@each_format
@each_type
def test_linear_in_both_passes(format, dtype, rng):
    weights = dnnb.Weights(normal(rng, OUT, IN), **format, threads=3)
    x, bias, dy = (normal(rng, *shape, dtype=dtype) for shape in [(2, 5, IN), (OUT,), (2, 5, OUT)])
    y = dnnb.linear(x, weights, bias, activation="relu", threads=3)
    dx, dw, dbias = dnnb.linear_backward(x, weights, dy, threads=3)
    assert (y.dtype, dx.dtype, dw, dbias.dtype) == (dtype, dtype, None, dtype)
    assert_close(y, F.linear(x.double(), exact(weights), bias.double()).relu(), IN)
    assert_close(dx, dy.double() @ exact(weights), OUT)
    assert_close(dbias, dy.double().sum((0, 1)), 10)


@each_format
def test_linear_cross_entropy_in_both_passes(format, rng):
    weights, x, labels = dnnb.Weights(normal(rng, OUT, IN) / 8, **format), normal(rng, 9, IN), torch.arange(9)
    variable = x.double().requires_grad_()
    expected = F.cross_entropy(F.linear(variable, exact(weights)), labels)
    expected.backward()
    dx, dw, dbias = dnnb.linear_cross_entropy_backward(x, weights, labels)
    assert (dw, dbias) == (None, None)
    assert_close(dnnb.linear_cross_entropy(x, weights, labels), expected.detach(), IN)
    assert_close(dx, variable.grad, IN * OUT)


@each_format
@each_type
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["copy", "pickle"])
def test_a_copy_has_the_same_values_and_size(duplicate, format, dtype, rng):
    weights = dnnb.Weights(normal(rng, OUT, IN, dtype=dtype), **format)
    twin = duplicate(weights)
    assert (type(twin), repr(twin), twin.nbytes) == (dnnb.Weights, repr(weights), weights.nbytes)
    assert np.array_equal(twin.dequantize(), weights.dequantize())


def test_a_call_keeps_no_reference(rng):
    w = normal(rng, OUT, IN)
    before = sys.getrefcount(w)
    weights = dnnb.Weights(w, bits=8)
    counts = before, sys.getrefcount(weights)
    dnnb.linear(w, weights)
    assert (sys.getrefcount(w), sys.getrefcount(weights)) == counts


def test_other_threads_run_while_weights_are_packed():
    """With so long an interval, the other thread runs only if this one gives the GIL up."""
    w, codes, scales = np.ones((512, 512), "f"), np.ones((512, 512), "u1"), np.ones((512, 1), "f")
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        for pack in lambda: dnnb.Weights(w, bits=4), lambda: dnnb.Weights.from_codes(codes, scales, bits=8):
            gate, ran = threading.Event(), []
            other = threading.Thread(target=lambda gate=gate, ran=ran: ran.append(gate.wait()))
            other.start()
            gate.set()
            has_run = any(pack() and ran for _ in range(10000))
            other.join()
            assert has_run
    finally:
        sys.setswitchinterval(interval)


W, CODES, SCALES = np.ones((2, 64), "f"), np.ones((2, 32), "u1"), np.ones((2, 2), "f")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: dnnb.Weights(W, bits=3), dnnb.Error, "3"),
        (lambda: dnnb.Weights(W, bits=4, group=16), dnnb.Error, "16"),
        (lambda: dnnb.Weights(W * np.inf, bits=4), dnnb.Error, "inf"),
        (lambda: dnnb.Weights(W[0]), dnnb.Error, "64"),
        (lambda: dnnb.Weights(W.tolist()), TypeError, "w is a <class 'list'>"),
        (lambda: dnnb.Weights((2, 64)), dnnb.Error, "w"),
        (lambda: dnnb.Weights(None), dnnb.Error, "w"),
        (lambda: dnnb.Weights(torch.ones(2, 64, requires_grad=True)), RuntimeError, "requires grad"),
        (lambda: dnnb.Weights.from_codes(CODES, SCALES * np.nan, bits=4, group=32), dnnb.Error, "(?i)nan"),
        (lambda: dnnb.Weights.from_codes(CODES, SCALES, bits=4, group=64), dnnb.Error, "scales"),
        (lambda: dnnb.Weights.from_codes(CODES, SCALES, bits=4, nibbles="low"), ValueError, "'adjacent', 'split'"),
        (lambda: dnnb.linear(W[:, :63], dnnb.Weights(W)), dnnb.Error, "63"),
        (lambda: dnnb.linear(dnnb.Weights(W), W), dnnb.Error, "x"),
        (lambda: dnnb.linear_backward(W, dnnb.Weights(W), SCALES, out=(None, W.copy(), None)), dnnb.Error, "dw"),
        (lambda: dnnb.matmul(SCALES, dnnb.Weights(W)), dnnb.Error, "packed"),
        (lambda: dnnb.softmax(dnnb.Weights(W)), dnnb.Error, "packed"),
        (lambda: dnnb.copy(W, out=dnnb.Weights(W)), TypeError, "Weights"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
