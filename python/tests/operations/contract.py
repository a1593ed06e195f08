from functools import partial

import torch

import dnnb
import dnnb.torch as dt

ARRAY_CASES = {
    "contract": (
        [(2, 3, 4), (4, 3, 5)],
        lambda a, b, **k: dnnb.contract(a, b, [(1, 1), (2, 0)], **k),
        lambda a, b: torch.tensordot(a, b, ([1, 2], [1, 0])),
        lambda a, b, _, d: dnnb.contract_backward(a, b, [(1, 1), (2, 0)], d),
    ),
    "einsum": (
        [(3, 3, 4)],
        lambda a, **k: dnnb.einsum("iij->i", a, **k),
        lambda a: torch.einsum("iij->i", a),
        lambda a, _, d: dnnb.einsum_backward("iij->i", a, None, d)[:1],
    ),
}

AUTOGRAD_CASES = {
    "contract": (partial(dt.contract, pairs=[(1, 1), (2, 0)]), [(2, 3, 2), (2, 3, 3)]),
    "einsum": (partial(dt.einsum, "...ij,kj->...ki"), [(2, 3, 2), (3, 2)]),
    "einsum diagonal": (partial(dt.einsum, "iij->i"), [(3, 3, 2)]),
}

BACKEND_CASES = {
    "einsum": (lambda a, b: torch.einsum("bmhk, bnhk -> bhmn", a, b), "bmhk bnhk"),
    "einsum of a list": (lambda a, b: torch.einsum("...k,nk", [a, b]), "bmk nk"),
    "tensordot": (torch.tensordot, "mhk hkn"),
    "tensordot by axes": (lambda a, b: torch.tensordot(a, b, dims=([0, -1], [2, 0])), "hmk knh"),
}

OPINFO_NAMES = {"einsum": 0.3, "tensordot": 0.6}

ATEN_CASES = {}
