from functools import partial

import pytest
import torch
from torch.nn import functional as F

import dnnb
import dnnb.torch as dt

INDICES = torch.tensor([[1, 0, 1], [1, 1, 0]])

ARRAY_CASES = {
    "embedding": (
        [(3, 4)],
        partial(dnnb.embedding, indices=INDICES),
        partial(F.embedding, INDICES, padding_idx=0),
        lambda table, _, d: [dnnb.embedding_backward(len(table), INDICES, d, padding_index=0)],
    ),
}

AUTOGRAD_CASES = {"embedding": (partial(dt.embedding, indices=INDICES, padding_index=2), [(3, 4)])}

BACKEND_CASES = {"embedding": (partial(F.embedding, INDICES.T.int(), padding_idx=1), "mn")}

OPINFO_NAMES = {"nn.functional.embedding": 1}

ATEN_CASES = {
    "embedding": lambda new: [new(3, 4), INDICES],
    "embedding_dense_backward": lambda new: [new(2, 3, 4), INDICES, 5, 1, False],
}


def test_repeated_indices_are_summed_before_they_are_rounded():
    table = torch.zeros(2, 1, dtype=torch.bfloat16, requires_grad=True)
    with dt.backend():
        F.embedding(torch.tensor([1] * 1024 + [0] * 800), table, padding_idx=0).sum().backward()
    assert table.grad.tolist() == [[0], [1024]]


@pytest.mark.parametrize("options", [{"sparse": True}, {"scale_grad_by_freq": True}, {"max_norm": 0.5}], ids=str)
def test_pytorchs_other_options_keep_their_meanings(options):
    outcomes = []
    for context in torch.enable_grad, dt.backend:
        table = torch.arange(6.0).view(3, 2).requires_grad_()
        with context():
            y = F.embedding(INDICES, table, **options)
            y.sum().backward()
        outcomes.append([y, table.grad])
    torch.testing.assert_close(*outcomes)


def test_a_bad_index_is_named_or_gives_pytorchs_error():
    with pytest.raises(dnnb.Error, match=r"indices\[0, 0\] is 1, but the table has 1 rows"):
        dt.embedding(torch.ones(1, 2), INDICES)
    with dt.backend(), pytest.raises(IndexError, match="index out of range"):
        F.embedding(INDICES, torch.ones(1, 2))


def test_a_negative_padding_index_counts_from_the_end():
    table = torch.zeros(2, 1, requires_grad=True)
    dt.embedding(table, INDICES, padding_index=-1).sum().backward()
    assert table.grad.tolist() == [[2], [0]]
