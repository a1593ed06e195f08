"""The functions of dnnb.torch."""

import pytest
import torch
from operations import cases
from support import scattered
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode

import dnnb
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
def test_second_derivatives_and_batched_gradients(function, shapes, rng):
    inputs = [scattered(rng, *shape) for shape in shapes]
    assert torch.autograd.gradcheck(function, inputs, check_batched_grad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)
    for index in range(len(inputs) if len(inputs) > 1 else 0):  # then not all of the inputs are saved
        alone = [x if i == index else x.detach() for i, x in enumerate(inputs)]
        assert torch.autograd.gradgradcheck(function, alone, fast_mode=True)


@each_function
def test_recording_the_backward_pass_changes_no_gradient(function, shapes, rng):
    inputs = [scattered(rng, *shape) for shape in shapes]
    result = function(*inputs)
    incoming = torch.randn_like(result)
    recorded = torch.autograd.grad(result, inputs, incoming, create_graph=True)
    torch.testing.assert_close(recorded, torch.autograd.grad(result, inputs, incoming))


def test_second_derivatives_of_an_input_that_is_given_twice(rng):
    assert torch.autograd.gradgradcheck(lambda x: dt.attention(x, x, x.sin()), [scattered(rng, 3, 2)])


class CustomCalls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "dnnb":
            self.calls.append((operator, args, kwargs))
        return operator(*args, **kwargs or {})


@each_function
def test_opcheck(function, shapes, rng):
    inputs = [scattered(rng, *shape) for shape in shapes]
    with CustomCalls() as seen:
        function(*inputs)
    ((operator, args, kwargs),) = seen.calls
    assert set(torch.library.opcheck(operator, args, kwargs).values()) == {"SUCCESS"}


def check_compiled(function, inputs, **how):
    torch.compiler.reset()
    outcomes = []
    for call in function, torch.compile(function, fullgraph=True, **how):
        result = call(*inputs)
        outcomes.append([result, *torch.autograd.grad(result.sin().sum(), inputs)])
    torch.testing.assert_close(*outcomes)


@each_function
def test_it_compiles_whole(function, shapes, rng):
    check_compiled(lambda *inputs: function(*inputs), [scattered(rng, *shape) for shape in shapes], backend="aot_eager")


def test_a_model_compiles_whole_with_inductor_for_any_length(rng):
    def model(x, w, labels=torch.arange(9) % 4):  # noqa: B008
        h = dt.linear(dt.layer_norm(x), w, activation="gelu_tanh")
        h = dt.attention(h, h, h, causal=True) + dt.softmax(dt.matmul(x, w, transpose_b=True))
        return dt.cross_entropy(dt.sum(h, axis=0), labels[: x.shape[1]])

    check_compiled(model, [scattered(rng, 2, 5, 6), scattered(rng, 4, 6)], dynamic=True)


def test_a_tangent_is_refused_and_not_dropped():
    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.ones(2, 2), torch.ones(2, 2))
        for softmax in dt.softmax, dnnb.softmax:
            with pytest.raises(RuntimeError, match="forward-mode tangent"):
                softmax(x)
            assert softmax(torch.ones(2)).tolist() == [0.5, 0.5]


def test_changing_a_saved_tensor_is_an_error_and_changing_another_is_not():
    w, x = torch.ones(2, 2, requires_grad=True), torch.ones(2, 2)
    dt.matmul(x, w).mul_(3).sum().backward()
    assert w.grad.tolist() == [[6, 6], [6, 6]]
    y = dt.matmul(x, w)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()
