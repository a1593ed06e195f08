from functools import partial

import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

LABELS = torch.tensor([2, -100, 3])
WEIGHTS = torch.tensor([0.5, 1, 2, 3], dtype=torch.float64)


def with_bias(x, w, bias, **options):
    return dt.linear_cross_entropy(x, w, LABELS, bias=bias, **options)


ARRAY_CASES = {
    "linear_cross_entropy": (
        [(3, 2), (4, 2), (4,)],
        lambda x, w, b, **k: dnnb.linear_cross_entropy(x, w, LABELS, bias=b, reduction="none", **k),
        lambda x, w, b: F.cross_entropy(F.linear(x, w, b), LABELS, reduction="none"),
        lambda x, w, b, _, d: dnnb.linear_cross_entropy_backward(x, w, LABELS, d, bias=b, reduction="none"),
    ),
}

AUTOGRAD_CASES = {
    "linear_cross_entropy": (
        partial(with_bias, weights=WEIGHTS, label_smoothing=0.1, chunk_tokens=2),
        [(3, 2), (4, 2), (4,)],
    ),
    "linear_cross_entropy none": (partial(dt.linear_cross_entropy, labels=LABELS, reduction="none"), [(3, 2), (4, 2)]),
}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


def test_a_scaled_loss_keeps_gradients_that_float16_would_lose_unscaled():
    x = torch.full((3, 1), 2.0**-14, dtype=torch.float16)
    w = torch.zeros(2**12, 1, dtype=torch.float16, requires_grad=True)
    (dt.linear_cross_entropy(x, w, LABELS).float() * 2**15).backward()
    assert w.grad[0].item() == 2**-11
