import weakref
from functools import partial

import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

from .activation import ACTIVATIONS

ARRAY_CASES = {
    "linear": ([(2, 3, 4), (5, 4), (5,)], dnnb.linear, F.linear, lambda x, w, b, _, d: dnnb.linear_backward(x, w, d)),
}

AUTOGRAD_CASES = {
    "linear without bias": (dt.linear, [(3,), (2, 3)]),
    **{f"linear {name}": (partial(dt.linear, activation=name), [(2, 2, 3), (2, 3), (2,)]) for name in ACTIVATIONS},
}


BACKEND_CASES = {
    "linear": (F.linear, "bmk nk n"),
    "linear by keyword": (lambda x, w: F.linear(input=x, weight=w, bias=None), "k nk"),
}

OPINFO_NAMES = {"nn.functional.linear": 1}

ATEN_CASES = {}


def test_a_frozen_layer_does_not_keep_its_input():
    x = torch.ones(2, 2, requires_grad=True) * 2
    storage = weakref.ref(x.untyped_storage())
    y = dt.linear(x, torch.ones(3, 2))
    del x
    assert storage() is None
    assert y.requires_grad
