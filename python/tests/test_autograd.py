"""The functions of dnnb.torch."""

import weakref
from functools import partial

import pytest
import torch
from support import scattered

import dnnb.torch as dt

LABELS = torch.tensor([[2, -100], [0, 3], [1, 1]])
WEIGHTS = torch.tensor([0.5, 1, 2, 3], dtype=torch.float64)
MASK = torch.tensor([[True, False, True, True], [False] * 4, [True] * 4])
ACTIVATIONS = ["none", "relu", "gelu_erf", "gelu_tanh", "silu", "tanh", "sigmoid"]

FUNCTIONS = {
    "matmul": (dt.matmul, [(2, 1, 3, 2), (3, 2, 2)]),
    "matmul of vectors": (dt.matmul, [(3,), (3,)]),
    "matmul transposed": (partial(dt.matmul, alpha=-2, transpose_a=True, transpose_b=True), [(3, 2), (4, 3)]),
    "contract": (partial(dt.contract, pairs=[(1, 1), (2, 0)]), [(2, 3, 2), (2, 3, 3)]),
    "einsum": (partial(dt.einsum, "...ij,kj->...ki"), [(2, 3, 2), (3, 2)]),
    "einsum diagonal": (partial(dt.einsum, "iij->i"), [(3, 3, 2)]),
    "linear without bias": (dt.linear, [(3,), (2, 3)]),
    **{f"linear {name}": (partial(dt.linear, activation=name), [(2, 2, 3), (2, 3), (2,)]) for name in ACTIVATIONS},
    **{name: (partial(dt.activation, name=name), [(3, 4)]) for name in ACTIVATIONS},
    "softmax": (partial(dt.softmax, axis=0, scale=0.5), [(3, 4)]),
    "softmax causal": (partial(dt.softmax, causal=True, causal_offset=-1, zero_masked_rows=True), [(3, 4)]),
    "log_softmax": (partial(dt.log_softmax, axis=1), [(2, 3, 2)]),
    "layer_norm": (partial(dt.layer_norm, axis=1), [(2, 3, 2), (3, 2), (3, 2)]),
    "rms_norm": (partial(dt.layer_norm, rms=True), [(2, 4), (4,)]),
    **{
        f"cross_entropy {reduction}": (
            partial(dt.cross_entropy, labels=LABELS, weights=WEIGHTS, axis=1, reduction=reduction, label_smoothing=0.1),
            [(3, 4, 2)],
        )
        for reduction in ["none", "sum", "mean"]
    },
    "attention masked": (partial(dt.attention, mask=MASK), [(3, 2), (4, 2), (4, 3)]),
    "attention grouped": (partial(dt.attention, causal=True, scale=0.7), [(1, 2, 3, 2), (1, 1, 3, 2), (1, 1, 3, 2)]),
    "copy": (partial(dt.copy, shape=(2, 3, 2)), [(3, 1)]),
    "sum": (partial(dt.sum, shape=(3, 1)), [(2, 3, 2)]),
}
each_function = pytest.mark.parametrize(("function", "shapes"), FUNCTIONS.values(), ids=FUNCTIONS)


@each_function
def test_gradcheck(function, shapes, rng):
    assert torch.autograd.gradcheck(function, [scattered(rng, *shape) for shape in shapes])


@each_function
def test_each_gradient_alone_and_in_its_inputs_layout(function, shapes, rng):
    inputs = [scattered(rng, *shape).detach().clone().requires_grad_() for shape in shapes]
    result = function(*inputs)
    incoming = torch.randn_like(result)
    for wanted, together in zip(inputs, torch.autograd.grad(result, inputs, incoming), strict=True):
        (alone,) = torch.autograd.grad(function(*[x if x is wanted else x.detach() for x in inputs]), wanted, incoming)
        torch.testing.assert_close(alone, together)
        assert alone.squeeze().stride() == wanted.squeeze().stride()


@each_function
def test_a_second_derivative_is_refused(function, shapes, rng):
    inputs = [scattered(rng, *shape) for shape in shapes]
    with pytest.raises(RuntimeError, match="no second derivatives"):
        torch.autograd.grad(function(*inputs).sum(), inputs, create_graph=True)


def test_a_frozen_layer_does_not_keep_its_input():
    x = torch.ones(2, 2, requires_grad=True) * 2
    storage = weakref.ref(x.untyped_storage())
    y = dt.linear(x, torch.ones(3, 2))
    del x
    assert storage() is None
    assert y.requires_grad


def test_changing_a_saved_tensor_is_an_error_and_changing_another_is_not():
    w, x = torch.ones(2, 2, requires_grad=True), torch.ones(2, 2)
    dt.matmul(x, w).mul_(3).sum().backward()
    assert w.grad.tolist() == [[6, 6], [6, 6]]
    y = dt.matmul(x, w)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_gradient_that_dnnb_lacks_is_refused():
    x = torch.ones(2, 2, requires_grad=True)
    with pytest.raises(ValueError, match="mask requires grad"):
        dt.attention(x, x, x, x)
    with pytest.raises(ValueError, match="weights requires grad"):
        dt.cross_entropy(x, torch.tensor([0, 1]), x[0])
