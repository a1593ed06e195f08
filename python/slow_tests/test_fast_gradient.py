"""The whole gradient of the pretrained SmolLM2 under math="fast", against PyTorch's in float32."""

import argparse
import importlib
import inspect
from pathlib import Path

import torch

import dnnb

BENCH = Path(__file__).parents[2] / "bench" / "python"


def test_the_gradient_is_as_accurate_as_with_tf32(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    pretrained = importlib.import_module("pretrained")
    errors = pretrained.gradient_errors(pretrained.smollm2(inspect.getsource(argparse), length=1024), torch.arange(1))
    print(errors)
    assert errors["fast"] <= 3e-3

    dnnb.matmul(torch.ones(256, 256), torch.ones(256, 256), math="fast")
    if "scaled" in dnnb.last_kernel():
        assert errors["fast"] > 2 * errors["default"], "the mode did not reach the model"
