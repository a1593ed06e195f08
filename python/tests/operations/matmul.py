from functools import partial

import torch

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "matmul": ([(2, 3, 4), (4, 5)], dnnb.matmul, torch.matmul, lambda a, b, _, d: dnnb.matmul_backward(a, b, d)),
}

AUTOGRAD_CASES = {
    "matmul": (dt.matmul, [(2, 1, 3, 2), (3, 2, 2)]),
    "matmul of vectors": (dt.matmul, [(3,), (3,)]),
    "matmul transposed": (partial(dt.matmul, alpha=-2, transpose_a=True, transpose_b=True), [(3, 2), (4, 3)]),
}
