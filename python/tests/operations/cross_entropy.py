from functools import partial

import pytest
import torch
from support import ramp
from torch import nn
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

LABELS = torch.tensor([2, 0, 3])
GRID = torch.tensor([[2, -100], [0, 3], [1, 1]])
WEIGHTS = torch.tensor([0.5, 1, 2, 3], dtype=torch.float64)


def labels(logits):
    """Every class in turn, and the last of several labels ignored."""
    shape = logits.shape[:1] + logits.shape[2:]
    result = torch.arange(shape.numel()) % logits.shape[1]
    result[1:][-1:] = -100
    return result.view(shape)


ARRAY_CASES = {
    "cross_entropy": (
        [(3, 4)],
        lambda x, **k: dnnb.cross_entropy(x, LABELS, reduction="none", **k),
        lambda x: F.cross_entropy(x, LABELS, reduction="none"),
        lambda x, _, d: [dnnb.cross_entropy_backward(x, LABELS, None, d, reduction="none")],
    ),
}

AUTOGRAD_CASES = {
    f"cross_entropy {reduction}": (
        partial(dt.cross_entropy, labels=GRID, weights=WEIGHTS, axis=1, reduction=reduction, label_smoothing=0.1),
        [(3, 4, 2)],
    )
    for reduction in ["none", "sum", "mean"]
}


BACKEND_CASES = {
    "cross_entropy": (lambda x: nn.CrossEntropyLoss()(x, labels(x)), "mn"),
    "cross_entropy of one row": (lambda x: F.cross_entropy(x, torch.tensor(0), reduction="sum"), "n"),
    "cross_entropy weighted": (
        lambda x: F.cross_entropy(x, labels(x), ramp(x.shape[1], x), reduction="none", label_smoothing=0.2),
        "bnm",
    ),
}

OPINFO_NAMES = {"nn.functional.cross_entropy": 1}

ATEN_CASES = {}


def test_the_weights_have_no_gradient():
    x = torch.ones(2, 2, requires_grad=True)
    with pytest.raises(ValueError, match="weights requires grad"):
        dt.cross_entropy(x, torch.tensor([0, 1]), x[0])
