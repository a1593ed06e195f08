from functools import partial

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
