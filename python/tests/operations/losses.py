from functools import partial

import pytest
import torch
from support import assert_same_derivatives, scattered
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

WEIGHTS = torch.tensor([0.5, 1, 2], dtype=torch.float64)
OF_ROWS = torch.tensor([[3], [0.25]], dtype=torch.float64)

ARRAY_CASES = {
    "mean_squared_error": (
        [(2, 3), (2, 3)],
        dnnb.mean_squared_error,
        F.mse_loss,
        lambda x, t, _, d: dnnb.mean_squared_error_backward(x, t, d),
    ),
    "binary_cross_entropy_with_logits": (
        [(2, 3), (2, 3)],
        partial(dnnb.binary_cross_entropy_with_logits, weights=OF_ROWS, reduction="none"),
        partial(F.binary_cross_entropy_with_logits, weight=OF_ROWS, reduction="none"),
        lambda x, t, _, d: dnnb.binary_cross_entropy_with_logits_backward(x, t, OF_ROWS, None, d, reduction="none"),
    ),
    "soft_cross_entropy": (
        [(2, 3, 4), (2, 3, 4)],
        partial(dnnb.soft_cross_entropy, axis=1, reduction="none"),
        partial(F.cross_entropy, reduction="none"),
        lambda x, t, _, d: dnnb.soft_cross_entropy_backward(x, t, None, d, axis=1, reduction="none"),
    ),
}

# dnnb's function and PyTorch's.
LOSSES = {
    "mean_squared_error": (dt.mean_squared_error, F.mse_loss),
    "binary_cross_entropy_with_logits": (
        partial(dt.binary_cross_entropy_with_logits, weights=OF_ROWS, positive_weights=WEIGHTS),
        partial(F.binary_cross_entropy_with_logits, weight=OF_ROWS, pos_weight=WEIGHTS),
    ),
    "soft_cross_entropy": (
        partial(dt.soft_cross_entropy, weights=WEIGHTS, label_smoothing=0.1),
        partial(F.cross_entropy, weight=WEIGHTS, label_smoothing=0.1),
    ),
}

AUTOGRAD_CASES = {name: (ours, [(2, 3), (2, 3)]) for name, (ours, _) in LOSSES.items()}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_is_pytorchs(name, reduction, rng):
    x, targets = scattered(rng, 2, 3), scattered(rng, 2, 3)
    targets.detach().sigmoid_()[0, 0] = 0
    ours, theirs = (partial(loss, reduction=reduction) for loss in LOSSES[name])
    assert_same_derivatives(ours, theirs, [x, targets], rng)


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_class_that_is_ruled_out_adds_nothing(create_graph):
    x = torch.tensor([0, -torch.inf], requires_grad=True)
    loss = dt.soft_cross_entropy(x, torch.tensor([1.0, 0]))
    assert (loss.item(), torch.autograd.grad(loss, x, create_graph=create_graph)[0].tolist()) == (0, [0, 0])


@pytest.mark.parametrize(
    ("loss", "name"),
    [
        (dt.binary_cross_entropy_with_logits, "weights"),
        (dt.binary_cross_entropy_with_logits, "positive_weights"),
        (dt.soft_cross_entropy, "weights"),
    ],
)
def test_the_weights_have_no_gradient(loss, name):
    x = torch.ones(2, requires_grad=True)
    with pytest.raises(ValueError, match=f"^{name} requires grad"):
        loss(x, x, **{name: x})
