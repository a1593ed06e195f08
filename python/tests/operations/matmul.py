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

BACKEND_CASES = {
    "@": (lambda a, b: a @ b, "b1mk hkn"),
    "matmul": (torch.matmul, "k bkn"),
    "linalg.matmul": (torch.linalg.matmul, "mk k"),
    "Tensor.matmul": (lambda a, b: a.expand(3, -1, -1).matmul(b), "mk kn"),
    "mm": (torch.mm, "mk kn"),
    "Tensor.mm of one tensor": (lambda a: a.mm(a.T), "mk"),
    "bmm": (torch.bmm, "bmk bkn"),
    "Tensor.bmm": (lambda a, b: a.bmm(mat2=b), "bmk bkn"),
    "addmm of Conv1D": (torch.addmm, "n mk kn"),
    "Tensor.addmm": (lambda c, a, b: c.addmm(a, b, alpha=2, beta=-0.5), "m1 mk kn"),
    "addmm ignoring NaN": (lambda a, b: torch.addmm(a.new_full((), torch.nan), a, b, beta=0), "mk kn"),
    "baddbmm": (torch.baddbmm, "mn bmk bkn"),
    "addmv": (torch.addmv, "m mk k"),
    "dot": (torch.dot, "k k"),
}

OPINFO_NAMES = dict.fromkeys(["mm", "bmm", "addmm", "baddbmm", "mv", "addmv", "dot"], 1) | {"matmul": 0.7}

ATEN_CASES = {
    "mm": lambda new: [new(2, 3), new(3, 4)],
    "bmm": lambda new: [new(5, 2, 3), new(5, 3, 4)],
    "dot": lambda new: [new(3), new(3)],
    "mv": lambda new: [new(2, 3), new(3)],
    "addmm": lambda new: [new(2, 4), new(2, 3), new(3, 4)],
    "baddbmm": lambda new: [new(5, 2, 4), new(5, 2, 3), new(5, 3, 4)],
    "addmv": lambda new: [new(2), new(2, 3), new(3)],
    "_addmm_activation": lambda new: [new(4), new(2, 3), new(3, 4)],
    "_int_mm": lambda new: [(30 * new(*shape)).to(torch.int8).contiguous() for shape in ((20, 601), (601, 8))],
    "_weight_int8pack_mm": lambda new: [
        new(3, 32).float().contiguous(),
        (30 * new(5, 32)).to(torch.int8).contiguous(),
        new(5).float().contiguous(),
    ],
    "_weight_int4pack_mm_for_cpu": lambda new: [
        new(3, 64).float().contiguous(),
        (50 * new(64, 32)).abs().to(torch.uint8).contiguous(),
        32,
        new(2, 64, 2).float().contiguous(),
    ],
}
