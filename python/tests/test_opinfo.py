"""PyTorch's own samples for the operators that dnnb takes over, and a call of every overload."""

import math
from copy import deepcopy
from functools import partial

import pytest
import torch
from operations import cases
from support import FLOATS, assert_close, scattered
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db
from torch.utils._pytree import tree_leaves, tree_map_only

from dnnb.torch import backend, local_response_norm
from dnnb.torch._kernels import KERNELS

NAMES = cases("OPINFO_NAMES")


def listed_name(info):
    """A name stands for all of its variants, and a full name for one."""
    return info.full_name if info.full_name in NAMES else info.name


OPINFOS = [info for info in op_db if listed_name(info) in NAMES and info.supports_dtype(torch.float32, "cpu")]
each_opinfo = pytest.mark.parametrize("info", OPINFOS, ids=lambda info: info.full_name)
each_dtype = pytest.mark.parametrize("dtype", FLOATS, ids=str)
each_layout = pytest.mark.parametrize("is_contiguous", [True, False], ids=["contiguous", "with gaps"])
TERMS = 10**4
GOOD_REASONS = {
    "an epsilon that is negative or infinite",
    "a divisor that is not positive",
    "sizes at which PyTorch's rounding picks other pixels",
}
MAX_SAMPLES = 80  # in one test. Max pooling has over a thousand, so each type and layout draws its own


def tensors_in(tree):
    return [x for x in tree_leaves(tree) if isinstance(x, torch.Tensor)]


def arguments_of(sample):
    return (sample.input, *sample.args), sample.kwargs


def widened(tree):
    def widen(x):
        return x.detach().double().requires_grad_(x.requires_grad) if x.is_floating_point() else x

    return tree_map_only(torch.Tensor, widen, tree)


def layouts(tree):
    return [(x.dtype, x.shape, x.stride()) for x in tensors_in(tree)]


def gradients(results, arguments, incoming):
    leaves = [x for x in tensors_in(arguments) if x.requires_grad]
    first = tensors_in(results)[0]
    if not first.requires_grad:
        return []
    return torch.autograd.grad(first, leaves, incoming.to(first.dtype), materialize_grads=True)


def size_of_terms(info, args):
    """Of those that cancel in a gradient, where they are far larger than it. PyTorch's errors there are as large."""
    if info.name.endswith("layer_norm") and math.prod(args[1]) == 1:  # two equal terms, each over sqrt(epsilon)
        return 1e-5**-0.5
    if info.name.endswith("attention") and all(x.numel() for x in args[:3]):  # scale * k * (v - result)
        _, k, v = args[:3]
        return max(1, k.abs().max().item() * v.abs().max().item() / math.sqrt(k.shape[-1]))
    return 1 if info.name.endswith("norm") else 0  # dy less its trend along a short row


def check_sample(info, sample, dtype):
    """Returns whether it ran on dnnb."""
    args, kwargs = arguments = arguments_of(sample)
    wide = widened(arguments)
    expected, exact = info(*args, **kwargs), info(*wide[0], **wide[1])
    incoming = torch.randn(tensors_in(expected)[0].shape).to(dtype)
    with backend() as report:
        actual = info(*args, **kwargs)
        found = gradients(actual, arguments, incoming)

    assert layouts(actual) == layouts(expected)
    if info.name.endswith("rms_norm") and kwargs.get("eps") is None:  # which then depends on the type
        wide[1]["eps"] = torch.finfo(torch.promote_types(dtype, torch.float32)).eps
        exact = info(*wide[0], **wide[1])
    for got, wanted in zip(tensors_in(actual), tensors_in(exact), strict=True):
        assert_close(got, wanted, TERMS, dtype)
    for got, wanted in zip(found, gradients(exact, wide, incoming), strict=True):
        assert_close(got, wanted, TERMS, dtype, cancelling=size_of_terms(info, args))

    is_empty = any(x.numel() == 0 for x in tensors_in(arguments))
    assert is_empty or {reason for _, reason in report.pytorch} <= GOOD_REASONS
    return bool(report.dnnb)


def test_pytorch_has_samples_under_each_name():
    assert {listed_name(info) for info in OPINFOS} == NAMES.keys()


@each_layout
@each_dtype
@each_opinfo
def test_results_and_gradients(info, dtype, is_contiguous, rng):
    if info.name.endswith("avg_pool3d") and not info.supports_dtype(dtype, "cpu"):
        pytest.skip("PyTorch lacks this type")
    samples = list(info.sample_inputs("cpu", dtype, requires_grad=True))
    if len(samples) > MAX_SAMPLES and "pool" in info.name:
        samples = rng.sample(samples, MAX_SAMPLES)
    ran = [check_sample(info, sample if is_contiguous else sample.noncontiguous(), dtype) for sample in samples]
    assert sum(ran) >= NAMES[listed_name(info)] * len(ran) > 0


def samples_of(name, dtype, is_contiguous):
    """Each with its OpInfo, and a copy of its input that has the same gaps and requires a gradient."""
    (info,) = (info for info in op_db if info.full_name == name)
    samples = [each if is_contiguous else each.noncontiguous() for each in info.sample_inputs("cpu", dtype)]
    assert samples
    return [(info, sample, deepcopy(sample.input).requires_grad_()) for sample in samples]


@each_layout
@each_dtype
def test_embeddings_options(dtype, is_contiguous):
    """PyTorch has samples of these only without a gradient, since theirs is not the numerical one."""
    for info, sample, table in samples_of("nn.functional.embedding", dtype, is_contiguous):
        their_table, wide = deepcopy(table), widened(table)
        expected, exact = (info(each, *sample.args, **sample.kwargs) for each in (their_table, wide))
        with backend() as report:
            actual = info(table, *sample.args, **sample.kwargs)
        assert report.dnnb == {"embedding": 1}
        assert layouts(actual) == layouts(expected)
        assert actual.equal(expected)
        assert table.equal(their_table)  # which max_norm changes
        if {"sparse", "scale_grad_by_freq"} <= sample.kwargs.keys():  # PyTorch has no gradient for both at once
            continue
        incoming = torch.randn_like(expected)
        with backend():
            (found,) = gradients(actual, table, incoming)
        (wanted,) = gradients(exact, wide, incoming)
        assert found.layout == wanted.layout
        assert_close(found.to_dense(), wanted.to_dense(), terms=sample.args[0].numel())


@each_layout
@each_dtype
def test_embedding_bags(dtype, is_contiguous):
    """max_norm changes the table, so the exact result is of the table that it leaves."""
    for info, sample, table in samples_of("nn.functional.embedding_bag", dtype, is_contiguous):
        args, kwargs, their_table = sample.args, dict(sample.kwargs), deepcopy(table)
        if kwargs.get("per_sample_weights") is not None:
            kwargs["per_sample_weights"] = deepcopy(kwargs["per_sample_weights"]).requires_grad_()
        expected = info(their_table, *args, **kwargs)
        with backend() as report:
            actual = info(table, *args, **kwargs)
        wide_table, wide_kwargs = wide = widened((their_table, kwargs | {"max_norm": None}))
        exact, terms = info(wide_table, *args, **wide_kwargs), args[0].numel()
        assert report.dnnb["_embedding_bag"] == 1 or not terms
        assert layouts(actual) == layouts(expected)
        assert table.equal(their_table)
        assert_close(actual, exact, terms)
        if kwargs.get("sparse") and kwargs.get("scale_grad_by_freq"):  # PyTorch has no gradient for both at once
            continue
        incoming = torch.randn_like(expected)
        with backend():
            found = gradients(actual, (table, kwargs), incoming)
        for got, wanted in zip(found, gradients(exact, wide, incoming), strict=True):
            assert got.layout == wanted.layout
            assert_close(got.to_dense(), wanted.to_dense(), terms)


def response_norms(dtype):
    """Each of PyTorch's samples for the function and for the module, as a module and its input."""
    for _, sample, x in samples_of("nn.functional.local_response_norm", dtype, is_contiguous=False):
        yield torch.nn.LocalResponseNorm(*sample.args, **sample.kwargs), x
    (info,) = (info for info in module_db if info.module_cls is torch.nn.LocalResponseNorm)
    for sample in info.module_inputs_func(info, device="cpu", dtype=dtype, requires_grad=True, training=True):
        layer = info.module_cls(*sample.constructor_input.args, **sample.constructor_input.kwargs)
        yield layer, *sample.forward_input.args


@each_dtype
def test_local_response_norm(dtype):
    """PyTorch has no operator for it to take over, so its samples go to dnnb.torch's function."""
    for layer, x in response_norms(dtype):
        wide, incoming = widened(x), torch.randn_like(x)
        actual = local_response_norm(x, window=layer.size, scale=layer.alpha, exponent=layer.beta, bias=layer.k)
        exact = layer(wide)
        assert_close(actual, exact, layer.size)
        assert_close(*gradients(actual, x, incoming), *gradients(exact, wide, incoming), terms=layer.size**2)


@pytest.mark.parametrize("info", [info for info in OPINFOS if info.supports_out], ids=lambda info: info.full_name)
def test_out_and_in_place(info, rng):
    ran = 0
    for sample in info.sample_inputs("cpu", torch.float64):
        args, kwargs = arguments_of(sample)
        expected = info(*args, **kwargs)
        calls = [partial(info, *args, **kwargs, out=out) for out in (torch.empty_like(expected), expected.new_empty(0))]
        if info.inplace_variant and expected.shape == args[0].shape:
            calls.append(partial(info.inplace_variant, args[0].clone(), *args[1:], **kwargs))
        for call in calls:
            with backend() as report:
                result = call()
            assert_close(result, expected, TERMS)
            assert result is call.keywords.get("out", call.args[0])
            ran += bool(report.dnnb)
    assert ran


@pytest.mark.parametrize("info", [info for info in OPINFOS if info.error_inputs_func], ids=lambda info: info.full_name)
def test_errors(info):
    for case in info.error_inputs("cpu"):
        args, kwargs = arguments_of(case.sample_input)
        with backend(), pytest.raises(case.error_type, match=case.error_regex):
            info(*args, **kwargs)


OVERLOADS = cases("ATEN_CASES")


@pytest.mark.parametrize("operator", [name for name, entry in KERNELS.items() if not entry.is_composite])
def test_each_overload(operator, rng):
    """An overload that writes into a tensor takes the arguments of the plain one."""
    name, _, overload = operator.partition(".")
    call = getattr(getattr(torch.ops.aten, name), overload or "default")
    has_out = call._schema.arguments[-1].is_out
    plain = call if operator in OVERLOADS else getattr(torch.ops.aten, name.removesuffix("_")).default
    args = OVERLOADS.get(operator) or OVERLOADS[name.removesuffix("_")]
    args = args(lambda *shape: scattered(rng, *shape).detach())
    expected = plain(*args)
    out = {call._schema.arguments[-1].name: torch.empty_like(expected)} if has_out else {}
    with backend() as report:
        actual = call(*args, **out)
    assert (report.dnnb.total(), report.pytorch) == (1, {})
    assert name.endswith("_") or layouts(actual) == layouts(expected)
    for got, wanted in zip(tensors_in(actual), tensors_in(expected), strict=True):
        assert_close(got, wanted, TERMS, got.dtype if got.is_floating_point() else torch.float64)
