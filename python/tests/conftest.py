import random

import pytest
import torch


@pytest.fixture
def rng(request):
    """Seeded by the test's name, as is PyTorch."""
    generator = random.Random(request.node.name)
    torch.manual_seed(generator.getrandbits(32))
    return generator
