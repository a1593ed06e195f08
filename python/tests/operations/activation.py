from functools import partial

from torch import nn
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

ACTIVATIONS = ["none", "relu", "gelu_erf", "gelu_tanh", "silu", "tanh", "sigmoid"]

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
}

BACKEND_CASES = {
    "gelu": (F.gelu, "bmn"),
    "gelu by tanh": (nn.GELU("tanh"), "mn"),
    "silu": (nn.SiLU(), "mn"),
}

OPINFO_NAMES = {"nn.functional.gelu": 1, "nn.functional.silu": 1}

ATEN_CASES = {
    **dict.fromkeys(["gelu", "silu"], lambda new: [new(3, 4)]),
    **dict.fromkeys(["gelu_backward", "silu_backward"], lambda new: [new(3, 4), new(3, 4)]),
}
