"""Tensors with no storage of their own. A view of one has an address that is not NULL, and points nowhere."""

import pytest
import torch
from support import enabled
from torch.nn import functional as F
from torch.testing._internal.two_tensor import TwoTensor

import dnnb
import dnnb.torch as dt


def freed():
    x = torch.ones(5, 4)
    view = x[1:]
    x.untyped_storage().resize_(0)
    return view


def wrapper():
    return TwoTensor(torch.ones(5, 4), torch.ones(5, 4))[1:]


def lazy_zeros():
    return torch._efficientzerotensor(5, 4)[1:]


X = torch.ones(4, 4)
ARRAY_CALLS = {
    "an input": dnnb.softmax,
    "a second input": lambda x: dnnb.matmul(X, x),
    "an output": lambda x: dnnb.softmax(X, out=x),
    "in a list": lambda x: dnnb.global_norm([X, x]),
    "in a list of outputs": lambda x: dnnb.sgd_step([x], [X]),
    "a fill": dt.normal,
}


@pytest.mark.parametrize("make", [freed, wrapper, lazy_zeros])
@pytest.mark.parametrize("call", ARRAY_CALLS.values(), ids=ARRAY_CALLS)
def test_the_functions_on_arrays_refuse_them(call, make):
    with pytest.raises(dnnb.Error, match="no storage of its own"):
        call(make())


@pytest.mark.parametrize(
    "call", [dt.softmax, lambda x: dt.matmul(X, x), lambda x: dt.linear_cross_entropy(X, x, X[0].long())]
)
def test_dnnbs_operators_refuse_freed_memory_and_see_through_the_others(call):
    with pytest.raises(dnnb.Error, match="no storage of its own"):
        call(freed())
    assert call(lazy_zeros()).equal(call(0 * X))
    assert call(wrapper()).a.equal(call(X))


PYTORCHS_CALLS = {
    "dot": lambda x: x[1].dot(X[0]),
    "dot, second": lambda x: X[0].dot(x[1]),
    "mm": lambda x: x.mm(X),
    "addmm": lambda x: torch.addmm(X[0], X, x),
    "linear": lambda x: F.linear(X, x),
    "softmax": lambda x: x.softmax(1),
    "rms_norm": lambda x: F.rms_norm(x, [4]),
}


@pytest.mark.parametrize("switch", [dt.backend, enabled])
@pytest.mark.parametrize("make", [wrapper, lazy_zeros])
@pytest.mark.parametrize("call", PYTORCHS_CALLS.values(), ids=PYTORCHS_CALLS)
def test_pytorchs_operators_give_its_results(call, make, switch):
    with switch():
        result = call(make())
    assert torch.allclose(result, call(make()))


@pytest.mark.parametrize("call", [X.mm, lambda x: F.linear(X, x), lambda x: torch.addmm(X, X, x)])
def test_freed_memory_raises_pytorchs_error(call):
    with enabled(), pytest.raises(RuntimeError, match=r"not allocated|storage of size 0"):
        call(freed())


FUSED_CALLS = {
    "rms_norm": lambda x: F.rms_norm(x, [4]),
    "cross_entropy": lambda x: F.cross_entropy(x[0], torch.arange(3), reduction="none"),
    "global average": lambda x: F.adaptive_avg_pool2d(x, 1),
    "attention": lambda x: F.scaled_dot_product_attention(x, x, x),
    "dnnb's own": dt.softmax,
}


@pytest.mark.parametrize("call", FUSED_CALLS.values(), ids=FUSED_CALLS)
def test_a_wrapped_gradient_gives_a_wrapped_one(call):
    x = torch.arange(24.0).cos().view(2, 3, 4).requires_grad_()
    with enabled():
        y = call(x)
        parts = y.detach().sin(), y.detach().cos()
        (dx,) = torch.autograd.grad(y, x, TwoTensor(*parts))
    for actual, dy in zip((dx.a, dx.b), parts, strict=True):
        torch.testing.assert_close(actual, torch.autograd.grad(call(x), x, dy)[0])


def test_the_hessian_of_a_squared_dot_product():
    c = torch.ones(3)
    with enabled():
        assert torch.func.hessian(lambda x: (x @ c) ** 2)(c).eq(2).all()
