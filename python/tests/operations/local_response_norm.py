from functools import partial

import numpy as np
import pytest
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

STRONG = {"window": 4, "scale": 0.5, "exponent": 0.6, "bias": 1.5}  # the defaults barely change x

ARRAY_CASES = {
    "local_response_norm": (
        [(2, 6, 3, 2)],
        partial(dnnb.local_response_norm, **STRONG),
        partial(F.local_response_norm, size=4, alpha=0.5, beta=0.6, k=1.5),
        lambda x, _, d: [dnnb.local_response_norm_backward(x, d, **STRONG)],
    ),
}

AUTOGRAD_CASES = {
    "local_response_norm": (partial(dt.local_response_norm, **STRONG), [(2, 5, 2)]),
    "a window that leans forward": (partial(dt.local_response_norm, **STRONG, extra_after=True), [(2, 3)]),
}

# PyTorch has no operator for it, but builds it from an average pooling.
BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


@pytest.mark.parametrize(("extra_after", "sums"), [(False, [1, 5, 13]), (True, [5, 13, 9])])
def test_the_side_of_an_even_windows_extra_channel(extra_after, sums):
    x = np.array([[1.0, 2, 3]])
    y = dnnb.local_response_norm(x, window=2, scale=2, exponent=1, bias=0, extra_after=extra_after)
    np.testing.assert_allclose(y, x / sums, rtol=16 * np.finfo(y.dtype).eps)
