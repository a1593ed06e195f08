from functools import partial

import torch

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "copy": (
        [(3, 1)],
        lambda x, **k: dnnb.copy(x, (2, 3, 4), **k),
        lambda x: x.expand(2, 3, 4),
        lambda x, _, d: [dnnb.sum(d, (3, 1))],
    ),
    "sum": ([(3, 4)], dnnb.sum, torch.sum, lambda x, _, d: [dnnb.copy(d, (3, 4))]),
}

AUTOGRAD_CASES = {
    "copy": (partial(dt.copy, shape=(2, 3, 2)), [(3, 1)]),
    "sum": (partial(dt.sum, shape=(3, 1)), [(2, 3, 2)]),
}

BACKEND_CASES = {}
