from functools import partial

import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "layer_norm": (
        [(3, 4), (4,), (4,)],
        dnnb.layer_norm,
        lambda x, w, b: F.layer_norm(x, (4,), w, b),
        lambda x, w, b, _, d: dnnb.layer_norm_backward(x, w, d),
    ),
}

AUTOGRAD_CASES = {
    "layer_norm": (partial(dt.layer_norm, axis=1), [(2, 3, 2), (3, 2), (3, 2)]),
    "rms_norm": (partial(dt.layer_norm, rms=True), [(2, 4), (4,)]),
}

BACKEND_CASES = {
    "layer_norm": (lambda x, w, b: F.layer_norm(x, w.shape, w, b, 0.25), "bmn mn mn"),
    "layer_norm bare": (lambda x: torch.layer_norm(x, x.shape[-1:]), "m9"),
    "rms_norm": (lambda x, w: F.rms_norm(x, w.shape, w), "m9 9"),
}
