"""Random tensors in awkward layouts, and comparisons whose tolerance comes from the type and the length of the sum."""

import math
from contextlib import contextmanager

import torch

import dnnb.torch

FLOATS = [torch.float64, torch.float32, torch.bfloat16, torch.float16]
ROUNDINGS = 8  # of the stored type, on the way to one result of a chain such as attention


def scattered(rng, *shape, dtype=torch.float64):
    """Normal values, with the dimensions in a random order and gaps between some of the elements."""
    order = rng.sample(range(len(shape)), len(shape))
    steps = [rng.choice([1, 1, 2]) for _ in shape]
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    whole = torch.randn([shape[i] * steps[i] + 1 for i in order], generator=generator, dtype=torch.float64).to(dtype)
    part = whole[tuple(slice(1, None, steps[i]) for i in order)]
    return part.permute([order.index(i) for i in range(len(shape))]).requires_grad_()


@contextmanager
def enabled(**settings):
    dnnb.torch.enable(**settings)
    try:
        yield
    finally:
        dnnb.torch.disable()


def ramp(size, like):
    return (1 + torch.arange(size) / 4).to(like.dtype)


def assert_close(actual, exact, terms, dtype=None, cancelling=0):
    """exact was computed in f64. Each result is a sum of at most `terms` terms, kept in f32 or better.

    The error is relative to the largest result, or to `cancelling`: the size of terms that may be far larger than it.
    """
    dtype = dtype or actual.dtype
    summing = torch.finfo(torch.promote_types(dtype, torch.float32)).eps
    size = max(cancelling, exact.nan_to_num(0, 0, 0).abs().max().item() if exact.numel() else 0)
    tolerance = ROUNDINGS * size * (torch.finfo(dtype).eps / 2 + summing * math.sqrt(terms))
    torch.testing.assert_close(actual.double(), exact.double(), rtol=0, atol=tolerance, equal_nan=True)


def assert_same_derivatives(ours, theirs, inputs, rng):
    """The result, the library's gradients, and those of the formula that higher derivatives go through.

    The inputs are f64, and they and the terms of a gradient are about 1 in size.
    """
    actual, exact = ours(*inputs), theirs(*inputs)
    incoming, terms = scattered(rng, *exact.shape).detach(), max(x.numel() for x in inputs)
    assert_close(actual, exact, terms, cancelling=1)
    expected = torch.autograd.grad(exact, inputs, incoming)
    for create_graph in False, True:
        gradients = torch.autograd.grad(actual, inputs, incoming, retain_graph=True, create_graph=create_graph)
        for got, wanted in zip(gradients, expected, strict=True):
            assert_close(got, wanted, terms, cancelling=1)
