from functools import partial

import pytest
import torch
from support import assert_same_derivatives, scattered
from torch import nn
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

ACTIVATIONS = ["none", "relu", "gelu_erf", "gelu_tanh", "silu", "tanh", "sigmoid"]
ACTIVATIONS += ["leaky_relu", "relu6", "hard_swish", "hard_sigmoid"]

ARRAY_CASES = {
    "activation": (
        [(3, 4)],
        lambda x, **k: dnnb.activation(x, "silu", **k),
        F.silu,
        lambda x, _, d: [dnnb.activation_backward(x, "silu", d)],
    ),
}

AUTOGRAD_CASES = {
    **{name: (partial(dt.activation, name=name), [(3, 4)]) for name in ACTIVATIONS},
    "elu": (partial(dt.activation, name="elu", elu_alpha=0.5), [(3, 4)]),
}

BACKEND_CASES = {
    "gelu": (F.gelu, "bmn"),
    "gelu by tanh": (nn.GELU("tanh"), "mn"),
    "silu": (nn.SiLU(), "mn"),
}

OPINFO_NAMES = {"nn.functional.gelu": 1, "nn.functional.silu": 1}

ATEN_CASES = {
    **dict.fromkeys(["gelu", "silu"], lambda new: [3 * new(3, 4)]),
    **dict.fromkeys(["gelu_backward", "silu_backward"], lambda new: [new(3, 4), 3 * new(3, 4)]),
}


def test_leaky_relu_has_pytorchs_slope_by_default():
    x, w = torch.tensor([[-100.0]]), torch.ones(1, 1)
    for package in dnnb, dt:
        assert package.activation(x, "leaky_relu").item() == -1
        assert package.linear(x, w, activation="leaky_relu").item() == -1
        assert package.convolution(x[None], w[None], activation="leaky_relu", negative_slope=0.5).item() == -50


@pytest.mark.parametrize(
    ("name", "options", "theirs"),
    [
        ("elu", {}, F.elu),
        ("elu", {"elu_alpha": 0.5}, nn.ELU(0.5)),
        ("elu", {"elu_alpha": 0}, nn.ELU(0)),
        ("softplus", {}, F.softplus),
        ("softplus", {"softplus_beta": -1}, F.logsigmoid),
        ("mish", {}, F.mish),
    ],
)
def test_the_exponential_activations_are_pytorchs(name, options, theirs, rng):
    assert_same_derivatives(partial(dt.activation, name=name, **options), theirs, [scattered(rng, 3, 7)], rng)


def test_backward_can_follow_a_forward_pass_in_place():
    x = torch.tensor([-2.0, 3])
    dnnb.activation(x, "leaky_relu", negative_slope=0.5, out=x)
    assert dnnb.activation_backward(x, "leaky_relu", x, negative_slope=0.5, from_y=True).tolist() == [-0.5, 3]
    with pytest.raises(dnnb.Error, match="from_y"):
        dnnb.activation_backward(x, "silu", x, from_y=True)


RECTIFIED = {
    "activation": lambda x: dt.activation(x, "relu"),
    "linear": lambda x: dt.linear(x, torch.ones(1, 1), activation="relu6"),
    "convolution": lambda x: dt.convolution(x[None], torch.eye(2)[..., None], activation="relu"),
    "batch norm": lambda x: dt.batch_norm(x, activation="relu"),
    "a gate": lambda x: dt.gated_activation(x, torch.ones(2, 1), activation="relu"),
}


@pytest.mark.parametrize("call", RECTIFIED.values(), ids=RECTIFIED)
def test_the_root_of_a_flat_piece_has_a_finite_gradient(call):
    x = torch.tensor([[-4.0], [1]], requires_grad=True)
    (dx,) = torch.autograd.grad(call(x).sqrt().sum(), x)
    assert dx.isfinite().all()
