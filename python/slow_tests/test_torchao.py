"""torchao's quantized models run on dnnb unmodified."""

import pytest
import torch
from small_models import LAYERS, assert_near, small, tokens
from torchao.prototype.quantization.int4.inference_workflow import PrototypeInt4WeightOnlyConfig
from torchao.quantization import Int8DynamicActivationInt8WeightConfig, Int8WeightOnlyConfig, quantize_

from dnnb.torch import backend
from dnnb.torch._internals import INT4_BLOCK_ROWS

LINEAR_LAYERS = 7 * LAYERS
each_type = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
each_length = pytest.mark.parametrize("length", [1, 20])


def quantized(config, dtype, **options):
    model = small(dtype=dtype, intermediate_size=192)
    quantize_(model.model, config(set_inductor_config=False, **options))
    return model


@torch.no_grad()
def check(model, operator, *inputs):
    expected = model(*inputs).logits
    with backend() as report:
        logits = model(*inputs).logits
    assert report.dnnb[operator] >= LINEAR_LAYERS, report
    assert not report.pytorch
    assert_near(logits, expected, logits.dtype)


@pytest.mark.skipif(not INT4_BLOCK_ROWS, reason="dnnb does not read this CPU's layout")
@each_type
@each_length
@pytest.mark.parametrize("group", [32, 64])
def test_int4_weights(group, length, dtype):
    model = quantized(PrototypeInt4WeightOnlyConfig, dtype, group_size=group)
    check(model, "_weight_int4pack_mm_for_cpu", tokens(1, length))


@each_type
@each_length
def test_int8_weights(length, dtype):
    check(quantized(Int8WeightOnlyConfig, dtype), "mm", tokens(1, length))


@torch.no_grad()
def test_int8_weights_under_the_compiler():
    """Inductor turns the conversion, the product and the scaling into one operator."""
    layer = quantized(Int8WeightOnlyConfig, torch.bfloat16).model.layers[0].mlp.up_proj
    x, compiled = torch.randn(3, layer.in_features).bfloat16(), torch.compile(layer)
    with torch._inductor.config.patch(freezing=True):
        expected = compiled(x)
        with backend() as report:
            y = compiled(x)
    assert report.dnnb == {"_weight_int8pack_mm": 1}
    assert_near(y, expected, torch.bfloat16)


@torch.no_grad()
@each_type
@each_length
def test_int8_weights_and_activations(length, dtype):
    """Each layer is compared alone. In a whole model, a last bit elsewhere may round an activation the other way."""
    model = quantized(Int8DynamicActivationInt8WeightConfig, dtype)
    calls = []
    for layer in model.model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.register_forward_hook(lambda *call: calls.append(call))
    with backend() as report:
        model(tokens(1, length))
    assert (report.dnnb["_int_mm"], len(calls), report.pytorch) == (LINEAR_LAYERS, LINEAR_LAYERS, {})
    for layer, inputs, y in calls:
        assert y.equal(layer.forward(*inputs))
