"""The plain functions, on NumPy's arrays, PyTorch's and others."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata, resources

import numpy as np
import pytest
import torch
from operations import cases
from support import assert_close, scattered
from torch.autograd import forward_ad

import dnnb
import dnnb.torch

P = np.array([[1, 2], [3, 4]], np.float32)
SQUARE = [[7, 10], [15, 22]]
OPERATIONS = cases("ARRAY_CASES")


class Foreign:
    """An array of some other library, from before DLPack had versions."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self):
        return self.array.__dlpack__()


@pytest.mark.parametrize("convert", [torch.detach, lambda x: x.detach().numpy()], ids=["torch", "numpy"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_answers_in_its_inputs_library(name, convert, rng):
    shapes, forward, reference, backward = OPERATIONS[name]
    tensors = [scattered(rng, *shape) for shape in shapes]
    arrays = [convert(x) for x in tensors]
    exact = reference(*tensors)
    incoming = scattered(rng, *exact.shape)

    result, out = forward(*arrays), convert(scattered(rng, *exact.shape))
    assert forward(*arrays, out=out) is out
    gradients = backward(*arrays, result, convert(incoming))
    expected = [exact, exact, *torch.autograd.grad(exact, tensors, incoming)]
    for actual, wanted in zip([result, out, *gradients], expected, strict=True):
        assert type(actual) is type(arrays[0])
        assert_close(torch.as_tensor(actual), wanted, terms=24)


def test_negative_strides_and_read_only_inputs():
    assert dnnb.matmul(P[::-1], np.broadcast_to(P, (3, 2, 2))).tolist() == [SQUARE[::-1]] * 3


def test_libraries_mix_and_others_give_numpy():
    assert isinstance(dnnb.matmul(torch.tensor(P), P), torch.Tensor)
    assert dnnb.matmul(Foreign(P), torch.tensor(P)).tolist() == SQUARE
    out = np.zeros_like(P)
    dnnb.matmul(P, P, out=Foreign(out))
    assert out.tolist() == SQUARE


@pytest.mark.parametrize(
    ("a", "b", "c"),
    [
        (torch.bfloat16, torch.bfloat16, torch.bfloat16),
        (torch.bfloat16, torch.float16, torch.float32),
        (torch.float32, torch.float64, torch.float64),
        (torch.int8, torch.float16, torch.float16),
        (torch.uint8, torch.int8, torch.int32),
    ],
)
def test_result_types(a, b, c):
    result = dnnb.matmul(torch.tensor(P).to(a), torch.tensor(P).to(b))
    assert (result.dtype, result.tolist()) == (c, SQUARE)


def test_blending_and_choosing_gradients():
    assert dnnb.matmul(P, P, out=np.ones_like(P), alpha=2, beta=-1).tolist() == [[13, 19], [29, 43]]
    da, db = dnnb.matmul_backward(P.shape, P, np.eye(2), out=(np.ones_like(P), None), beta_da=1)
    assert (da.tolist(), db) == ([[2, 4], [3, 5]], None)


def test_empty_arrays():
    assert dnnb.matmul(torch.empty(2, 0), np.empty((0, 2))).tolist() == [[0, 0], [0, 0]]
    assert dnnb.softmax(np.empty((0, 3))).shape == (0, 3)


def test_an_error_has_dnnbs_message_and_leaves_out_alone():
    out = np.full((2, 5), 7.0)
    with pytest.raises(dnnb.Error, match=r"dnnb_matmul_forward: a is \[2, 3\] and b is \[4, 5\]") as caught:
        dnnb.matmul(np.ones((2, 3)), np.ones((4, 5)), out=out)
    assert caught.value.status == "DNNB_BAD_SHAPE"
    assert (out == 7).all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: dnnb.softmax(P, out=np.broadcast_to(P.copy(), (2, 2))), dnnb.Error, "y: .*read-only"),
        (lambda: dnnb.matmul(P, P.astype(complex)), dnnb.Error, "b: .*none of f64"),
        (lambda: dnnb.matmul(P, P, out=P), dnnb.Error, "dnnb_matmul_forward"),
        (lambda: dnnb.softmax(np.ones([1] * 13)), dnnb.Error, "13"),
        (lambda: dnnb.matmul_backward((1,) * 20, P, P, out=(P.copy(), None)), dnnb.Error, "a: .*rank"),
        (lambda: dnnb.softmax(P, threads=-1), dnnb.Error, "threads is -1"),
        (lambda: dnnb.einsum("%s%n", P), dnnb.Error, "%"),
        (lambda: dnnb.einsum("ij\0->", P), ValueError, "null"),
        (lambda: dnnb.matmul(P, [[1.0]]), TypeError, "b is a <class 'list'>"),
        (lambda: dnnb.softmax(None), TypeError, "None"),
        (lambda: dnnb.softmax(P, dim=0), TypeError, "no option 'dim'"),
        (lambda: dnnb.softmax(P, axis=0.5), TypeError, "integer"),
        (lambda: dnnb.softmax(P, axis=None), TypeError, "axis is None, but must be an integer"),
        (lambda: dnnb.softmax(P, alpha="2"), TypeError, "alpha is '2', but must be a number"),
        (lambda: dnnb.softmax(P, causal_offset=2**64), OverflowError, "causal_offset"),
        (lambda: dnnb.einsum(None, P), TypeError, "equation is None"),
        (lambda: dnnb.contract(P, P, 1), TypeError, "pairs is 1"),
        (lambda: dnnb.linear(P, P, activation="gelu"), ValueError, "choose from .*'gelu_erf', 'gelu_tanh'"),
        (lambda: dnnb.attention(P, P, P > 0), dnnb.Error, "the type is bool"),
        (lambda: dnnb.linear_backward(P, P, P, activation="tanh"), dnnb.Error, r"save it in forward.*z=array"),
        (lambda: dnnb.attention_backward(P, P, P, None, P, None, P), dnnb.Error, r"save it in forward.*lse=array"),
        (lambda: dnnb.sum(P, 0), TypeError, "write axis=0"),
        (lambda: dnnb.sum(P, 1), TypeError, "write axis=1"),
        (lambda: dnnb.sum(P, np.array(0)), TypeError, "write axis=0"),
        (lambda: dnnb.sum(P, torch.tensor(0)), TypeError, "write axis=0"),
        (lambda: dnnb.torch.sum(torch.ones(2), 0), TypeError, "write axis=0"),
        (lambda: dnnb.sum(P, (2,), axis=0), TypeError, "not both"),
        (lambda: dnnb.sum(P, axis=2), ValueError, "axis is 2, but x has 2 dimensions"),
        (lambda: dnnb.sum(P, axis=(0, -2)), ValueError, "repeats"),
        (lambda: dnnb.softmax(P, axis=2**32), OverflowError, "axis"),
        (lambda: dnnb.activation(P, "swish"), ValueError, "no activation 'swish'"),
        (lambda: dnnb.contract(P, P, [(0, 0)] * 13), ValueError, "13 pairs"),
        (lambda: dnnb.contract(P, P, [0, 0]), TypeError, "two axes"),
        (lambda: dnnb.matmul(P, P, beta=1), ValueError, "needs out="),
        (lambda: dnnb.sum(P, (2,), out=np.empty(())), ValueError, "shape"),
        (lambda: dnnb.matmul_backward(P, P, P, out=P.copy()), TypeError, "tuple of 2"),
        (lambda: dnnb.matmul_backward(P, P, P, out=(None,)), TypeError, "2 outputs"),
        (lambda: dnnb.softmax(torch.ones(2, requires_grad=True)), RuntimeError, "dnnb.torch"),
        (lambda: dnnb.softmax(torch.ones(2, dtype=torch.cfloat).conj().imag), ValueError, "resolve_neg"),
        (lambda: dnnb.softmax(torch.ones(2, device="meta")), (BufferError, RuntimeError), "meta"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_numpys_scalars_serve_as_options():
    result = dnnb.softmax(P, causal=np.True_, zero_masked_rows=np.False_, axis=np.int8(1), alpha=np.float32(2))
    assert result[0].tolist() == [2, 0]


def test_arrays_at_an_odd_address():
    x = np.frombuffer(bytearray(17), np.float32, offset=1).reshape(2, 2)
    dnnb.copy(P, out=x)
    assert dnnb.matmul(x, x).tolist() == SQUARE


def test_writing_to_a_saved_tensor_is_noticed():
    y = torch.ones(2, requires_grad=True).exp()
    dnnb.softmax(torch.ones(2), out=y.detach())
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize("sequence", [list, tuple])
def test_tensors_in_lists_get_the_same_care(sequence):
    values, gradient = sequence([np.ones(2), torch.ones(2)]), torch.ones(2)
    dnnb.sgd_step(values, sequence([gradient, gradient]))
    assert (values[1]._version, gradient._version) == (1, 0)
    with pytest.raises(RuntimeError, match="requires grad"):
        dnnb.sgd_step(values, sequence([gradient, torch.ones(2, requires_grad=True)]))
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="tangent"):
        dnnb.sgd_step(values, sequence([gradient, forward_ad.make_dual(torch.ones(2), gradient)]))


@pytest.mark.parametrize("make", [np.array, torch.tensor])
def test_arrays_are_released(make):
    x = make(P)
    before = sys.getrefcount(x)
    dnnb.matmul(x, x)
    with pytest.raises(TypeError):
        dnnb.matmul(x, "text")
    assert sys.getrefcount(x) == before


def test_threads_get_their_own_results_and_messages():
    def work(size):
        ones = np.ones((size, size), np.float32)
        for _ in range(20):
            assert (dnnb.matmul(ones, ones) == size).all()
            with pytest.raises(dnnb.Error, match=f"{size}, {size}"):
                dnnb.matmul(ones, P)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [3, 40, 130, 200]))


def test_python_runs_during_a_call():
    """With switching all but off, a second thread runs only where the first lets go of the GIL."""
    a, out = np.ones((400, 400)), np.empty((400, 400))
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(1000):
            if not ran:
                dnnb.matmul(a, a, out=out)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_package_describes_itself():
    assert dnnb.__version__ == metadata.version("dnnb")
    assert (resources.files("dnnb") / "py.typed").is_file()
    dnnb.trim()
    dnnb.softmax(P.astype(np.float64))
    assert dnnb.last_kernel().endswith(":" + dnnb.isa())
