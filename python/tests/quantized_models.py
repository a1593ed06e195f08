"""What the tests of quantized layers share."""

import copy

import torch
from torch import nn

import dnnb.torch

IN, HIDDEN, OUT = 72, 40, 11  # each row ends in a short group


def network(dtype=torch.float32):
    return nn.Sequential(nn.Linear(IN, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, OUT, bias=False)).to(dtype)


def in_float64(model):
    """The same model on PyTorch alone, with the quantized weights' exact values."""
    return dnnb.torch.dequantize(copy.deepcopy(model).double())


def quantized_names(model):
    weights = {name: getattr(layer, "weight", None) for name, layer in model.named_modules()}
    return [name for name, weight in weights.items() if isinstance(weight, dnnb.torch.QuantizedWeight)]


def both_passes(model, x):
    """The result, and the gradients of x and of each parameter that has one."""
    x = x.detach().requires_grad_()
    y = model(x)
    variables = [x, *(each for each in model.parameters() if each.requires_grad)]
    return [y.detach(), *torch.autograd.grad(y, variables, torch.arange(y.size(-1)).expand_as(y) % 3 - 0.5)]
