from copy import deepcopy

import pytest
import torch
from support import assert_close
from torch import nn
from torch.nn import functional as F
from torch.testing._internal.common_modules import module_db

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "prelu": (
        [(2, 3, 4), (3, 1)],
        dnnb.prelu,
        lambda x, slope: F.prelu(x, slope[:, 0]),
        lambda x, slope, _, d: dnnb.prelu_backward(x, slope, d),
    ),
}

AUTOGRAD_CASES = {"prelu": (dt.prelu, [(2, 3, 2), (3, 1)])}

BACKEND_CASES = {"prelu": (F.prelu, "bch c")}

OPINFO_NAMES = {"nn.functional.prelu": 0.75}

ATEN_CASES = {}


def test_pytorchs_samples_of_the_module(rng):
    (info,) = (info for info in module_db if info.module_cls is nn.PReLU)
    samples = info.module_inputs_func(info, device="cpu", dtype=torch.float32, requires_grad=True, training=True)
    assert samples
    for sample in samples:
        layer = nn.PReLU(*sample.constructor_input.args, **sample.constructor_input.kwargs)
        (x,) = sample.forward_input.args
        wide_layer, wide_x = deepcopy(layer).double(), x.detach().double().requires_grad_()
        with dt.backend() as report:
            y = layer(x)
            actual = [y, *torch.autograd.grad(y.sum(), (x, layer.weight))]
        assert (report.dnnb, report.backward) == ({"prelu": 1}, {"dnnb::prelu_backward": 1})
        y = wide_layer(wide_x)
        for got, wanted in zip(actual, [y, *torch.autograd.grad(y.sum(), (wide_x, wide_layer.weight))], strict=True):
            assert_close(got, wanted, terms=x.numel())


@pytest.mark.parametrize("create_graph", [False, True])
def test_zero_takes_the_slope_and_infinity_leaves_its_gradient_alone(create_graph):
    x, slope = torch.tensor([0, -2, torch.inf], requires_grad=True), torch.tensor(0.5, requires_grad=True)
    dx, dslope = torch.autograd.grad(dt.prelu(x, slope), (x, slope), torch.ones(3), create_graph=create_graph)
    assert (dx.tolist(), dslope.item()) == ([0.5, 0.5, 1], -2)
