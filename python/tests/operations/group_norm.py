from contextlib import suppress
from functools import partial

import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "group_norm": (
        [(2, 4, 3), (4,), (4,)],
        partial(dnnb.group_norm, groups=2),
        lambda x, w, b: F.group_norm(x, 2, w, b),
        lambda x, w, b, _, d: dnnb.group_norm_backward(x, w, d, groups=2),
    ),
}

AUTOGRAD_CASES = {"group_norm": (partial(dt.group_norm, groups=2), [(2, 4, 3), (4,), (4,)])}

BACKEND_CASES = {"group_norm": (lambda x, w, b: F.group_norm(x, 3, w, b, 0.25), "b6hw 6 6")}

OPINFO_NAMES = {"nn.functional.group_norm": 0.5}


def backward_arguments(new):
    x, weight = new(2, 4, 3).contiguous(), new(4).contiguous()
    _, mean, rstd = torch.native_group_norm(x, weight, None, 2, 4, 3, 2, 0.5)
    return [new(2, 4, 3).contiguous(), x, mean, rstd, weight, 2, 4, 3, 2, (True, True, True)]


ATEN_CASES = {
    "native_group_norm": lambda new: [new(2, 4, 3).contiguous(), None, new(4).contiguous(), 2, 4, 3, 2, 0.5],
    "native_group_norm_backward": backward_arguments,
}


def test_the_gradient_of_an_absent_weight_is_pytorchs_to_answer():
    x = torch.ones(3, 3)
    with dt.backend() as report, suppress(RuntimeError):  # which some versions raise
        torch.ops.aten.native_group_norm_backward(x, x, x, x, None, 3, 3, 1, 3, [True, True, False])
    assert not report.dnnb
