import random

import pytest
import torch

from dnnb.torch._kernels import KERNELS

# Small tensors must reach what dnnb does only for large ones. test_binding.py has the usual thresholds.
KERNELS.update({operator: entry._replace(min_elements=0) for operator, entry in KERNELS.items()})


@pytest.fixture
def rng(request):
    """Seeded by the test's name, as is PyTorch."""
    generator = random.Random(request.node.name)
    torch.manual_seed(generator.getrandbits(32))
    return generator
