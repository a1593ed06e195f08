"""The comparison that the other tests rest on."""

import pytest
import torch
from support import FLOATS, assert_close


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_zeros_are_not_close_to_a_small_result(dtype):
    exact = torch.full((3,), 1e-4, dtype=torch.float64)
    assert_close(exact.to(dtype), exact, terms=10**4)
    with pytest.raises(AssertionError):
        assert_close(torch.zeros(3, dtype=dtype), exact, terms=10**4)
