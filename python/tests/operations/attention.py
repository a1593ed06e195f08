from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

MASK = torch.tensor([[True, False, True, True], [False] * 4, [True] * 4])


def log_sum_exp(q, k, v):
    lse = np.empty(q.shape[:-1])
    dnnb.attention(q, k, v, lse=lse)
    return lse


ARRAY_CASES = {
    "attention": (
        [(2, 3, 4), (2, 5, 4), (2, 5, 6)],
        dnnb.attention,
        F.scaled_dot_product_attention,
        lambda q, k, v, y, d: dnnb.attention_backward(q, k, v, None, y, log_sum_exp(q, k, v), d),
    ),
}

AUTOGRAD_CASES = {
    "attention masked": (partial(dt.attention, mask=MASK), [(3, 2), (4, 2), (4, 3)]),
    "attention grouped": (partial(dt.attention, causal=True, scale=0.7), [(1, 2, 3, 2), (1, 1, 3, 2), (1, 1, 3, 2)]),
}


def test_the_mask_has_no_gradient():
    x = torch.ones(2, 2, requires_grad=True)
    with pytest.raises(ValueError, match="mask requires grad"):
        dt.attention(x, x, x, x)
