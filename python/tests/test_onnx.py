"""The array functions on ONNX's node tests. An adapter takes a node's inputs and attributes, and gives its outputs."""

import functools
import importlib
import math
import sys

import numpy as np
import pytest
import torch

import dnnb

if sys.version_info < (3, 11):
    pytest.skip("onnx needs Python 3.11", allow_module_level=True)

import onnx
from onnx.backend.test.case import node as node_tests

FLOATS = {"float16", "bfloat16", "float32", "float64"}
NUMBERS = FLOATS | {"bool", "int8", "uint8", "int32"}
WITH_INDICES = FLOATS | {"int32", "int64"}
TERMS = 32  # about the longest sum in any case


class InexpressibleError(Exception):
    """The case asks for what dnnb does not offer."""


def require(condition, rule):
    if not condition:
        raise InexpressibleError(rule)


def unary(name):
    return lambda x: dnnb.unary(x, name)


def power(x, exponent):
    """A call has one exponent, so each of the case's gets a call."""
    require(x.is_floating_point(), "the base is floating point")
    y = torch.full_like(x, math.nan)
    for each in exponent.unique().tolist():
        y = torch.where(exponent == each, dnnb.unary(x, "pow", exponent=each), y)
    return y


def clip(x, low=None, high=None):
    bounds = {name: bound.item() for name, bound in {"low": low, "high": high}.items() if bound is not None}
    return dnnb.unary(x, "clamp", **bounds)


def extreme(name):
    return lambda x, *others: functools.reduce(lambda a, b: dnnb.binary(a, b, name), others or [x], x)


def comparison(name):
    return lambda a, b: dnnb.compare(a, b, name)


def cast(x, *, to):
    dtype = getattr(torch, onnx.helper.tensor_dtype_to_np_dtype(to).name)
    return dnnb.copy(x, out=torch.empty_like(x, dtype=dtype), truncates=not dtype.is_floating_point)


def reduction(name, **options):
    def adapter(x, axes=None, *, keepdims=1, noop_with_empty_axes=0):
        axes = [] if axes is None else [axis % x.ndim for axis in axes.tolist()]
        axes = axes if axes or noop_with_empty_axes else range(x.ndim)
        shape = tuple(1 if i in axes else size for i, size in enumerate(x.shape))
        require(x.dtype != torch.bool or x.numel(), "a boolean has no infinity for an empty set")
        y = dnnb.reduce(x.byte() if x.dtype == torch.bool else x, name, shape, **options).view(x.dtype)
        return y if keepdims else y.squeeze(tuple(axes))

    return adapter


def index_of(name):
    def adapter(x, *, axis=0, keepdims=1, select_last_index=0):
        indices = getattr(dnnb, name)(x, axis=axis, last_index=bool(select_last_index))
        return indices.unsqueeze(axis) if keepdims else indices

    return adapter


RESAMPLINGS = {
    ("linear", "half_pixel"): {"mode": "linear"},
    ("linear", "align_corners"): {"mode": "linear", "align_corners": True},
    ("floor", "asymmetric"): {"mode": "nearest"},
    ("floor", "align_corners"): {"mode": "nearest", "align_corners": True},
    ("round_prefer_ceil", "half_pixel"): {"mode": "nearest_exact"},
    ("round_prefer_floor", "half_pixel"): {"mode": "nearest_exact"},
}


def resize(x, roi=None, scales=None, sizes=None, *, mode="nearest", axes=None, **attributes):
    rounding = attributes.pop("nearest_mode", "round_prefer_floor") if mode == "nearest" else mode
    options = RESAMPLINGS.get((rounding, attributes.pop("coordinate_transformation_mode", "half_pixel")))
    require(options and not attributes, "a mode of the table, with no antialiasing or kept aspect ratio")
    shape, scale = list(x.shape), [0.0] * x.ndim
    for axis, given in zip(axes or range(x.ndim), (scales if sizes is None else sizes).tolist(), strict=True):
        size = given * x.shape[axis] if sizes is None else given
        shape[axis], scale[axis] = int(size), given if size % 1 else 0.0
    mirrored = list(range(2, x.ndim)) if rounding == "round_prefer_floor" else []  # which rounds ties down
    require(not any(scale) or not (mirrored or "align_corners" in options), "these need a whole scaled size")
    return dnnb.resample(x.flip(mirrored), out=x.new_empty(shape), scale=scale[2:], **options).flip(mirrored)


def upsample(x, scales, *, mode):
    return resize(x, None, scales, mode=mode, nearest_mode="floor", coordinate_transformation_mode="asymmetric")


def lrn(x, *, size, alpha=1e-4, beta=0.75, bias=1.0):
    return dnnb.local_response_norm(x, window=size, scale=alpha, exponent=beta, bias=bias, extra_after=True)


def recurrent(cell, gates):
    """gates has ONNX's place for each of dnnb's gates."""

    def reordered(stack):
        return list(stack.unflatten(1, (len(gates), -1))[:, gates].flatten(1, 2))

    def adapter(x, w, r, b=None, lengths=None, h0=None, c0=None, peepholes=None, **attributes):
        units, direction = attributes.pop("hidden_size"), attributes.pop("direction", "forward")
        batch_first = attributes.pop("layout", 0)
        name = "gru" if attributes.pop("linear_before_reset", 0) else cell
        require(peepholes is None and not attributes, "no peepholes, clipping or choice of activations")
        require(direction != "reverse" or lengths is None, "a reverse direction alone has no lengths")
        if batch_first:
            x, h0, c0 = (None if each is None else each.transpose(0, 1) for each in (x, h0, c0))
        mirrored = [0] if direction == "reverse" else []
        biases = [] if b is None else [reordered(half) for half in b.chunk(2, 1)]
        options = {"cell": name, "bidirectional": direction == "bidirectional", "lengths": lengths, "h0": h0, "c0": c0}
        y, *states = dnnb.recurrent(x.flip(mirrored), reordered(w), reordered(r), *biases, **options)
        y, states = y.flip(mirrored).unflatten(2, (-1, units)), [each for each in states if each is not None]
        return [each.transpose(0, 1) for each in (y, *states)] if batch_first else [y.transpose(1, 2), *states]

    return adapter


def attention(q, k, v, mask=None, past_k=None, past_v=None, lengths=None, *, softcap=0.0, **attributes):
    """Only the first output: dnnb keeps no cache, and never stores the scores."""
    require(softcap and lengths is None, "these cases are for the soft cap")
    heads, kv_heads = attributes.pop("q_num_heads", 0), attributes.pop("kv_num_heads", 0)
    is_flat = q.ndim == 3
    if is_flat:
        q, k, v = (x.unflatten(2, (n, -1)).transpose(1, 2) for x, n in [(q, heads), (k, kv_heads), (v, kv_heads)])
    options = {
        "scale": attributes.pop("scale", 0.0),
        "causal": bool(attributes.pop("is_causal", 0)),
        "window": attributes.pop("left_window_size", -1) + 1,
    }
    require(attributes.keys() <= {"qk_matmul_output_mode", "softmax_precision"}, "no window on the right")
    if past_k is not None:
        k, v, options["causal_offset"] = torch.cat([past_k, k], 2), torch.cat([past_v, v], 2), past_k.shape[2]
    y = dnnb.attention(q, k, v, mask, soft_cap=softcap, **options)
    return y.transpose(1, 2).flatten(2) if is_flat else y


def lists_of(tensors, count):
    length = len(tensors) // count
    return [list(tensors[start : start + length]) for start in range(0, len(tensors), length)]


def adam(rate, count, *tensors, alpha, beta, epsilon, norm_coefficient):
    values, gradients, means, squares = lists_of(tensors, 4)
    step = count.item() or 2**30  # a count of 0 corrects no bias, and nor does a late step
    epsilon /= math.sqrt(1 - beta**step)  # ONNX adds it before the correction
    options = {"beta1": alpha, "beta2": beta, "epsilon": epsilon, "weight_decay": norm_coefficient}
    dnnb.adamw_step(
        values, gradients, means, squares, step=step, learning_rate=rate.item(), coupled_decay=True, **options
    )
    return values + means + squares


def adagrad(rate, count, *tensors, decay_factor, epsilon, norm_coefficient):
    values, gradients, squares = lists_of(tensors, 3)
    options = {"rate_decay": decay_factor, "epsilon": epsilon, "weight_decay": norm_coefficient}
    dnnb.adagrad_step(values, gradients, squares, step=count.item() + 1, learning_rate=rate.item(), **options)
    return values + squares


# For each operator: its adapter, the types that a case's tensors may have, and how many cases must be left.
OPERATORS = {
    "Exp": (unary("exp"), FLOATS, 2),
    "Log": (unary("log"), FLOATS, 2),
    "Sqrt": (unary("sqrt"), FLOATS, 2),
    "Abs": (unary("abs"), FLOATS, 1),
    "Sin": (unary("sin"), FLOATS, 2),
    "Cos": (unary("cos"), FLOATS, 2),
    "Erf": (unary("erf"), FLOATS, 1),
    "Round": (unary("round"), FLOATS, 1),
    "Pow": (power, WITH_INDICES, 6),
    "Clip": (clip, FLOATS, 9),
    "Elu": (lambda x, alpha=1.0: dnnb.activation(x, "elu", elu_alpha=alpha), FLOATS, 3),
    "Softplus": (lambda x: dnnb.activation(x, "softplus"), FLOATS, 2),
    "Mish": (lambda x: dnnb.activation(x, "mish"), FLOATS, 1),
    "PRelu": (dnnb.prelu, FLOATS, 2),
    "Min": (extreme("minimum"), FLOATS, 6),
    "Max": (extreme("maximum"), FLOATS, 6),
    "Equal": (comparison("equal"), NUMBERS, 4),
    "Less": (comparison("less"), NUMBERS, 4),
    "LessOrEqual": (comparison("less_equal"), NUMBERS, 4),
    "Greater": (comparison("greater"), NUMBERS, 4),
    "GreaterOrEqual": (comparison("greater_equal"), NUMBERS, 4),
    "Where": (dnnb.select, NUMBERS, 1),
    "Cast": (cast, WITH_INDICES | {"int8", "uint8"}, 8),
    "ReduceMean": (reduction("mean"), WITH_INDICES, 8),
    "ReduceMin": (reduction("minimum"), WITH_INDICES | {"bool"}, 10),
    "ReduceMax": (reduction("maximum"), WITH_INDICES | {"bool"}, 10),
    "ReduceProd": (reduction("product"), WITH_INDICES, 9),
    "ReduceL1": (reduction("norm", order=1), WITH_INDICES, 9),
    "ReduceL2": (reduction("norm", order=2), WITH_INDICES, 9),
    "ArgMin": (index_of("argmin"), WITH_INDICES, 16),
    "ArgMax": (index_of("argmax"), WITH_INDICES, 16),
    "Gather": (lambda x, indices, axis=0: dnnb.index_select(x, indices, axis=axis, wraps=True), WITH_INDICES, 4),
    "Resize": (resize, WITH_INDICES, 11),
    "Upsample": (upsample, FLOATS, 1),
    "LRN": (lrn, FLOATS, 3),
    "LSTM": (recurrent("lstm", [0, 2, 3, 1]), WITH_INDICES, 5),
    "GRU": (recurrent("gru_reset_first", [1, 0, 2]), WITH_INDICES, 6),
    "RNN": (recurrent("tanh", [0]), WITH_INDICES, 6),
    "Attention": (attention, FLOATS | {"bool"}, 11),
    "Adam": (adam, WITH_INDICES, 2),
    "Adagrad": (adagrad, WITH_INDICES, 2),
}


def cases_of(operator):
    """Importing a module registers its cases. ONNX's own collector imports them all, which takes many seconds."""
    with np.errstate(all="ignore"):
        importlib.import_module(f"{node_tests.__name__}.{operator.replace('OrEqual', '_or_equal').lower()}")
    whole = [case for case in node_tests._NodeTestCases if "_expanded" not in case.name]
    return [case for case in whole if case.model.graph.node[0].op_type == operator]


def tensors_of(names, values, types):
    """One for each name, with None for an empty name. They are PyTorch's, since NumPy cannot hand over bfloat16."""
    tensors = {}
    for name, value in zip(filter(None, names), values, strict=True):
        array = onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
        require(array.dtype.name in types, "the call takes the case's types")
        tensors[name] = torch.tensor(array.astype(np.float64)).to(getattr(torch, array.dtype.name))
    return [tensors.get(name) for name in names]


def assert_matches(actual, expected, case):
    """ONNX's own values were computed in their type, so a sum that cancels is off by a share of the largest."""
    tolerances = {"rtol": 0, "atol": 0}
    if expected.is_floating_point() and expected.numel():
        rounding = torch.finfo(expected.dtype).eps
        largest = expected.nan_to_num(0, 0, 0).abs().max().item()
        summing = TERMS * min(rounding, torch.finfo(torch.float32).eps)
        tolerances = {"rtol": max(rounding, summing), "atol": summing * min(largest, 1)}
    torch.testing.assert_close(actual, expected, equal_nan=True, msg=lambda text: f"{case.name}: {text}", **tolerances)


def check(case, adapter, types):
    node, (inputs, outputs) = case.model.graph.node[0], case.data_sets[0]
    inputs, outputs = tensors_of(node.input, inputs, types), tensors_of(node.output, outputs, types)
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    results = adapter(*inputs, **{name: x.decode() if isinstance(x, bytes) else x for name, x in attributes.items()})
    results = results if isinstance(results, list) else [results]
    pairs = [pair for pair in zip(results, outputs, strict=False) if pair[1] is not None]
    assert pairs
    for actual, expected in pairs:
        assert_matches(actual, expected, case)


@pytest.mark.parametrize("operator", OPERATORS)
def test_node_tests(operator):
    adapter, types, least = OPERATORS[operator]
    cases, left_out = cases_of(operator), {}
    for case in cases:
        try:
            check(case, adapter, types)
        except InexpressibleError as error:
            left_out[case.name] = str(error)
    assert len(cases) - len(left_out) >= least, left_out
