"""What is done with a model. In bf16, training uses autocast, and inference a model that was converted."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from turns import Work

# Every step sees the same batch. At a usual rate the model would learn it by heart, and its gradients underflow.
LEARNING_RATE = 1e-6


def training(model: nn.Module, loss: Callable[[], Tensor], dtype: torch.dtype) -> Work:
    """A step with PyTorch's fused AdamW."""
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=LEARNING_RATE, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            result = loss()
        result.backward()
        optimizer.step()

    return step


def inference(model: nn.Module, dtype: torch.dtype, *inputs: Tensor) -> Work:
    model.to(dtype).eval()
    converted = [x.to(dtype) if x.is_floating_point() else x for x in inputs]
    return torch.inference_mode()(lambda: model(*converted))
