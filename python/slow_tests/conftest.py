import sys
from pathlib import Path

import pytest
import torch

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)
