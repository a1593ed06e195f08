"""The pretrained ResNet-50 under backend(), against PyTorch in float64."""

import copy
from contextlib import nullcontext

import pytest
import torch
from transformers import ResNetForImageClassification

from dnnb.torch import backend

CONVOLUTIONS = 53


def outcome(model, images, context):
    with context() as report:
        result = model(images.to(model.dtype), labels=torch.tensor([3, 281]))
        gradients = torch.autograd.grad(result.loss, list(model.parameters()))
    return result.logits.double(), torch.cat([gradient.flatten() for gradient in gradients]).double(), report


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize("is_training", [False, True], ids=["eval", "train"])
def test_logits_and_gradients_are_pytorchs(is_training, memory_format):
    """Rounding moves some values across a ReLU's corner, so float32's gradients are far less exact than its logits."""
    torch.manual_seed(0)
    model = ResNetForImageClassification.from_pretrained("microsoft/resnet-50").train(is_training)
    model = model.to(memory_format=memory_format)
    images = torch.nn.functional.interpolate(torch.randn(2, 3, 14, 14), size=224, mode="bicubic")
    images = images.contiguous(memory_format=memory_format)
    wide = copy.deepcopy(model).double()

    *exact, _ = outcome(wide, images, nullcontext)
    for dnnbs_model, limits in (wide, (1e-12, 1e-10)), (model, (1e-4, 5e-2)):
        *ours, report = outcome(dnnbs_model, images, backend)
        errors = [((got - wanted).norm() / wanted.norm()).item() for got, wanted in zip(ours, exact, strict=True)]
        print(dnnbs_model.dtype, errors)
        assert all(error < limit for error, limit in zip(errors, limits, strict=True))
        assert report.pytorch == {}
        assert report.dnnb["_convolution"] == report.dnnb["native_batch_norm"] == CONVOLUTIONS
        assert report.backward["convolution_backward"] == CONVOLUTIONS
