"""The functions of dnnb.torch."""

import pytest
import torch
from operations import cases
from support import scattered

import dnnb.torch as dt

FUNCTIONS = cases("AUTOGRAD_CASES")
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


def test_changing_a_saved_tensor_is_an_error_and_changing_another_is_not():
    w, x = torch.ones(2, 2, requires_grad=True), torch.ones(2, 2)
    dt.matmul(x, w).mul_(3).sum().backward()
    assert w.grad.tolist() == [[6, 6], [6, 6]]
    y = dt.matmul(x, w)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()
