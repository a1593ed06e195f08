from functools import partial

import numpy as np
import torch

import dnnb
import dnnb.torch as dt

COS, SIN = dnnb.rotary_tables(torch.tensor([0, 7, 2]), 2, base=3)


def as_in_llama(x):
    first, second = x.chunk(2, -1)
    return x * COS.repeat(1, 2) + torch.cat([-second, first], -1) * SIN.repeat(1, 2)


ARRAY_CASES = {
    "rotary": (
        [(2, 3, 4)],
        partial(dnnb.rotary, cos=COS, sin=SIN),
        as_in_llama,
        lambda x, _, d: [dnnb.rotary_backward(d, COS, SIN)],
    ),
}

AUTOGRAD_CASES = {
    f"rotary {pairing}": (partial(dt.rotary, cos=COS, sin=SIN, pairing=pairing), [(2, 3, 5)])
    for pairing in ("halves", "interleaved")
}

BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}


def test_the_tables_have_the_usual_angles():
    angles = np.outer([0, 7, 2], [1, 3**-0.5])
    np.testing.assert_allclose(np.stack([COS, SIN]), [np.cos(angles), np.sin(angles)], atol=2**-24)
