from functools import partial

from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "gated_activation": (
        [(3, 4), (3, 4)],
        dnnb.gated_activation,
        lambda gate, x: F.silu(gate) * x,
        lambda gate, x, _, d: dnnb.gated_activation_backward(gate, x, d),
    ),
}

AUTOGRAD_CASES = {"geglu": (partial(dt.gated_activation, activation="gelu_tanh"), [(2, 3), (2, 3)])}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}
