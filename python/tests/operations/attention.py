from functools import partial

import numpy as np
import pytest
import torch
from support import ramp
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

MASK = torch.tensor([[True, False, True, True], [False] * 4, [True] * 4])


def log_sum_exp(q, k, v):
    lse = np.empty(q.shape[:-1])
    dnnb.attention(q, k, v, lse=lse)
    return lse


sdpa = F.scaled_dot_product_attention


def bool_mask(q, k):
    """Its first row hides every key."""
    return torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).tril(-1)


def heads(new):
    return [new(2, 3, 4, 5).contiguous().transpose(1, 2), new(2, 2, 6, 5).contiguous(), new(2, 2, 6, 5).contiguous()]


def flash_backward_arguments(new):
    inputs = heads(new)
    results = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(*inputs, 0, True)
    return [new(*inputs[0].shape).contiguous(), *inputs, *results, 0, True]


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


BACKEND_CASES = {
    "attention": (sdpa, "hmk hnk hnv"),
    "attention causal": (lambda q, k, v: sdpa(q, k, v, is_causal=True, scale=0.3), "bhmk bhnk bhnk"),
    "attention bool mask": (lambda q, k, v: sdpa(q, k, v, bool_mask(q, k).expand(len(q), 1, -1, -1)), "bhmk bhnk bhnv"),
    "attention float mask": (lambda q, k, v: sdpa(q, k, v, attn_mask=ramp(k.shape[-2], q)[None]), "bhmk bhnk bhnk"),
    "attention grouped": (lambda q, k, v: sdpa(q, k, v, enable_gqa=True), "b4mk b2nk b2nk"),
}

OPINFO_NAMES = {"nn.functional.scaled_dot_product_attention": 1}

ATEN_CASES = {
    "_scaled_dot_product_flash_attention_for_cpu": heads,
    "_scaled_dot_product_flash_attention_for_cpu_backward": flash_backward_arguments,
}


def test_the_mask_has_no_gradient():
    x = torch.ones(2, 2, requires_grad=True)
    with pytest.raises(ValueError, match="mask requires grad"):
        dt.attention(x, x, x, x)
