from functools import partial

import torch
from torch import nn
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "softmax": (
        [(3, 4)],
        lambda x, **k: dnnb.softmax(x, axis=0, scale=2, **k),
        lambda x: F.softmax(2 * x, 0),
        lambda x, y, d: [dnnb.softmax_backward(y, d, axis=0, scale=2)],
    ),
    "log_softmax": (
        [(3, 4)],
        dnnb.log_softmax,
        lambda x: F.log_softmax(x, -1),
        lambda x, y, d: [dnnb.log_softmax_backward(y, d)],
    ),
}

AUTOGRAD_CASES = {
    "softmax": (partial(dt.softmax, axis=0, scale=0.5), [(3, 4)]),
    "softmax causal": (partial(dt.softmax, causal=True, causal_offset=-1, zero_masked_rows=True), [(3, 4)]),
    "log_softmax": (partial(dt.log_softmax, axis=1), [(2, 3, 2)]),
}

BACKEND_CASES = {
    "softmax": (lambda x: F.softmax(x, dim=1), "bmn"),
    "torch.softmax": (lambda x: torch.softmax(x, 0), "mn"),
    "Tensor.softmax widening": (lambda x: x.softmax(-1, dtype=torch.float64), "mn"),
    "log_softmax": (lambda x: nn.LogSoftmax(-1)(x), "bmn"),
    "Tensor.log_softmax": (lambda x: x.log_softmax(dim=0), "mn"),
}

OPINFO_NAMES = dict.fromkeys(["softmax", "log_softmax", "_softmax_backward_data"], 1)

ATEN_CASES = {
    **dict.fromkeys(["_softmax", "_log_softmax"], lambda new: [new(3, 4), 0, False]),
    "_softmax_backward_data": lambda new: [new(3, 4), new(3, 4).softmax(1), 1, torch.float64],
    "_log_softmax_backward_data": lambda new: [new(3, 4), new(3, 4).log_softmax(0), 0, torch.float64],
}
