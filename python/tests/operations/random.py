import numpy as np
import pytest
import torch

import dnnb
import dnnb.torch as dt

ARRAY_CASES, AUTOGRAD_CASES, BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}, {}, {}


@pytest.mark.parametrize("fill", [dnnb.uniform, dnnb.normal])
def test_values_depend_on_the_seed_and_the_offset_alone(fill):
    values = fill(np.empty((300, 70)), seed=2**64 - 1, offset=3)
    assert (fill(torch.empty(70, 300).T, seed=2**64 - 1, offset=3, threads=5).numpy() == np.float32(values)).all()
    assert not (fill(np.empty((300, 70)), seed=2**64 - 1, offset=4) == values).any()


@pytest.mark.parametrize("fill", [dnnb.uniform, dnnb.normal])
def test_values_are_fresh_unless_they_are_chosen(fill):
    assert not (fill(np.empty(9)) == fill(np.empty(9))).any()
    assert (fill(np.empty(9), offset=2) == fill(np.empty(9), seed=0, offset=2)).all()


@pytest.mark.parametrize("fill", [dt.uniform, dt.normal])
def test_fills_follow_manual_seed(fill):
    torch.manual_seed(1)
    first, second = fill(torch.nn.Parameter(torch.empty(9))), fill(torch.empty(9))
    torch.manual_seed(1)
    assert fill(torch.empty(9)).equal(first)
    assert not second.equal(first)


@pytest.mark.parametrize(("seed", "error"), [(-1, OverflowError), (2**64, OverflowError), (0.5, TypeError)])
def test_a_bad_seed_is_named(seed, error):
    with pytest.raises(error, match="seed is"):
        dnnb.uniform(np.empty(1), seed=seed)
