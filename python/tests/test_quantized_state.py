"""The stored format of quantized layers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from quantized_models import HIDDEN, IN, network
from torch import nn

from dnnb.torch import quantize

DATA = Path(__file__).parent / "data"
FORMATS = [{}, {"bits": 8, "group": None}, {"group": 33, "asymmetric": True}, {"group": 128}]


def assert_equal(actual, expected):
    torch.testing.assert_close(dict(actual), dict(expected), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("options", FORMATS, ids=str)
def test_plain_tensors_restore_a_model_exactly(options, device, dtype, rng):
    model, x = quantize(network(dtype), **options), torch.randn(3, IN, dtype=dtype)
    stored = dict(model.state_dict())  # without its metadata, as safetensors has it
    assert all(type(each) is torch.Tensor and each.is_contiguous() for each in stored.values())
    with torch.device(device):
        other = quantize(network(dtype), **options)
    other.load_state_dict(stored, assign=device == "meta")
    assert torch.equal(other(x), model(x))
    assert_equal(other.state_dict(), stored)
    assert other[0].weight.weights.nbytes == model[0].weight.weights.nbytes


def test_a_meta_layer_says_that_it_has_no_weights():
    layer = quantize(nn.Linear(IN, HIDDEN, bias=False, device="meta"))
    assert layer(torch.ones(3, IN, device="meta")).shape == (3, HIDDEN)
    with pytest.raises(RuntimeError, match="has no weights: load a state_dict"):
        layer(torch.ones(IN))


def test_the_sample_of_version_1_loads():
    """Its values are those of the formula in docs/compatibility.md."""
    sample = torch.load(DATA / "quantized_version_1.pt")
    model = nn.ModuleList(
        [
            quantize(nn.Linear(41, 3), bits=4, group=32),
            quantize(nn.Linear(70, 2, bias=False), bits=4, group=32, asymmetric=True),
            quantize(nn.Linear(5, 2, bias=False), bits=8, group=None),
        ]
    )
    model.load_state_dict(sample["state_dict"])
    assert_equal(enumerate(layer.weight.clone() for layer in model), enumerate(sample["values"]))
    assert_equal(model.state_dict(), sample["state_dict"])


def test_it_loads_on_another_instruction_set(tmp_path, rng):
    code = """
import torch, dnnb.torch
stored, values, original = torch.load("layer.pt")
loaded, fresh = torch.nn.Linear(*original.shape[::-1], bias=False), torch.nn.Linear(*original.shape[::-1], bias=False)
fresh.weight.data = original
dnnb.torch.quantize(torch.nn.Sequential(loaded, fresh), asymmetric=True)
loaded.load_state_dict(stored)
print(dnnb.isa(), *[torch.equal(layer(torch.eye(values.size(1))).T, values) for layer in (loaded, fresh)])
"""
    layer = nn.Linear(IN, HIDDEN, bias=False)
    original = layer.weight.detach()
    torch.save([quantize(layer, asymmetric=True).state_dict(), layer.weight.clone(), original], tmp_path / "layer.pt")
    environment = os.environ | {"DNNB_MAX_ISA": "portable"}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert output == "portable True True\n"


def stored_layer(columns=IN, **options):
    return quantize(nn.Linear(columns, HIDDEN), **options).state_dict()


def changed(key, change):
    stored = stored_layer()
    stored[key] = change(stored[key])
    return {key: value for key, value in stored.items() if value is not None}


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (lambda: stored_layer(bits=8), "stored weights are .*bits=8.*but this layer's are .*bits=4"),
        (lambda: stored_layer(group=33), "group=33.*group=32"),
        (lambda: stored_layer(asymmetric=True), "asymmetric=True.*asymmetric=False"),
        (lambda: stored_layer(IN - 1), rf"\[{HIDDEN}, {IN - 1}\].*\[{HIDDEN}, {IN}\]"),
        (lambda: nn.Linear(IN, HIDDEN).state_dict(), r"not quantized: load them before quantize\(\)"),
        (lambda: changed("weight", lambda x: torch.tensor([2, 7])), "version 2, .* up to 1: upgrade dnnb"),
        (lambda: changed("weight", lambda x: x[:3]), "no header of dnnb's"),
        (lambda: changed("weight", torch.Tensor.bfloat16), "must be a header of torch.int64"),
        (lambda: changed("weight", lambda x: None), "weight must be loaded together with weight_codes"),
        (lambda: changed("weight_scales", lambda x: None), "weight_scales must be loaded together"),
        (lambda: changed("weight_scales", lambda x: x[:, :1]), "scales"),
        (lambda: changed("weight_scales", lambda x: x / 0), "inf"),
        (lambda: changed("weight_codes", lambda x: x[1:]), rf"weight_codes is \[{HIDDEN - 1}, "),
        (lambda: changed("weight_codes", lambda x: x.view(torch.int8)), "torch.int8, but must be"),
        (lambda: changed("weight_codes", torch.Tensor.numpy), "weight_codes must be a tensor"),
    ],
)
@pytest.mark.parametrize("strict", [True, False])
def test_another_format_is_refused_and_the_layer_keeps_its_weights(strict, stored, message, rng):
    layer, x = quantize(nn.Linear(IN, HIDDEN)), torch.randn(IN)
    before = layer(x)
    with pytest.raises(RuntimeError, match=message):
        layer.load_state_dict(stored(), strict)
    assert torch.equal(layer(x), before)


def test_absent_and_foreign_keys_are_reported_as_usual():
    model = quantize(nn.Sequential(nn.Linear(IN, HIDDEN)))
    missing, unexpected = model.load_state_dict({"0.bias": torch.ones(HIDDEN), "0.other": torch.ones(1)}, strict=False)
    assert (missing, unexpected) == (["0.weight", "0.weight_codes", "0.weight_scales"], ["0.other"])
    assert model[0].bias.eq(1).all()


def test_a_plain_layer_refuses_the_codes_even_if_it_is_not_strict():
    with pytest.raises(RuntimeError, match="size mismatch for weight"):
        nn.Linear(IN, HIDDEN).load_state_dict(stored_layer(bits=8), strict=False)
