"""Which layers quantize() changes, and what a model can do afterwards. python/slow_tests has transformers and peft."""

import copy
import gc
import pickle
import weakref

import pytest
import torch
from quantized_models import HIDDEN, IN, both_passes, in_float64, network, quantized_names
from support import assert_close
from torch import nn
from torch.nn.utils import parametrizations, prune

import dnnb
from dnnb.torch import backend, dequantize, quantize


def blocks():
    def block():
        return nn.ModuleDict({"up": nn.Linear(32, 32), "mixup": nn.Linear(32, 32)})

    return nn.ModuleDict({"layers": nn.ModuleList([block(), block()]), "head": nn.Linear(32, 2)})


@pytest.mark.parametrize(
    ("skip", "left"),
    [
        ((), []),
        ("head", ["head"]),
        (["up"], ["layers.0.up", "layers.1.up"]),
        (iter(["layers.1", "head"]), ["layers.1.up", "layers.1.mixup", "head"]),
        (["0.*up"], ["layers.0.up", "layers.0.mixup"]),
    ],
)
def test_skip_names_modules_by_their_last_parts(skip, left):
    model = quantize(blocks(), skip=skip)
    assert [name for name, layer in model.named_modules() if type(layer) is nn.Linear] == left


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": ["head", "heda"]}, "skip has 'heda', which names no module"),
        ({"skip": "*"}, "no linear layer left"),
        ({"bits": 5}, "bits is 5"),
        ({"group": 16}, "16"),
        ({}, "head cannot be quantized: .*(?i:nan)"),
    ],
)
def test_a_failure_leaves_the_model_whole(options, message):
    model = blocks()
    model.head.weight.data[1, 3] = torch.nan
    before = [(type(layer), list(map(id, layer.parameters()))) for layer in model.modules()]
    with pytest.raises(ValueError, match=message):
        quantize(model, **options)
    assert [(type(layer), list(map(id, layer.parameters()))) for layer in model.modules()] == before


@pytest.mark.parametrize("options", [{}, {"bits": 8, "group": None}, {"group": 64, "asymmetric": True}], ids=str)
def test_the_weights_are_those_of_the_array_function(options, rng):
    layer = nn.Linear(IN, HIDDEN)
    expected = dnnb.Weights(layer.weight.detach(), **{"bits": 4, "group": 32} | options)
    assert quantize(layer, **options) is layer
    assert repr(layer.weight.weights) == repr(expected)
    assert torch.equal(layer.weight.clone(), torch.from_numpy(expected.dequantize()))
    assert [name for name, _ in layer.named_parameters()] == ["bias"]
    assert f"bits={expected.bits}" in repr(layer)


def test_a_second_call_takes_the_layers_that_are_left():
    model = quantize(quantize(network(), skip="2"), bits=8)
    assert [model[i].weight.weights.bits for i in (0, 2)] == [4, 8]


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_only_the_packed_copy_stays_in_memory(dtype, asymmetric):
    def tensor_bytes():
        gc.collect()
        return sum(each.untyped_storage().nbytes() for each in gc.get_objects() if type(each) in plain and each.is_cpu)

    def saving(tensor):
        saved.append(tensor.nbytes)
        return tensor

    plain, saved, x = (torch.Tensor, nn.Parameter), [], torch.ones(3, 576, dtype=dtype, requires_grad=True)
    before = tensor_bytes()
    layer = nn.Linear(576, 192, bias=False, dtype=dtype)
    memory = weakref.ref(layer.weight.untyped_storage())
    quantize(layer, asymmetric=asymmetric)
    with torch.autograd.graph.saved_tensors_hooks(saving, lambda tensor: tensor), backend() as report:
        torch.autograd.grad(layer(x).sum(), x)
    layer.state_dict()
    assert (memory(), report.dnnb["dnnb::dequantize"], report.backward["dnnb::dequantize"]) == (None, 0, 0)
    assert 8 * (layer.weight.weights.nbytes + sum(saved) + tensor_bytes() - before) <= 5.5 * 576 * 192


def test_the_weights_last_as_long_as_the_layer_or_its_graph():
    layer, x = quantize(nn.Linear(IN, HIDDEN)), torch.ones(IN, requires_grad=True)
    weights, expected = weakref.ref(layer.weight.weights), layer.weight.double().sum(0)
    y = layer(x).sum()
    del layer
    y.backward()
    assert_close(x.grad, expected, HIDDEN)
    assert weights() is None


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["copy", "pickle"])
@pytest.mark.parametrize("how", ["parameter", "memory"])
def test_tied_layers_share_one_copy(how, duplicate, rng):
    model = nn.Sequential(nn.Linear(32, 32), nn.Linear(32, 32), nn.Linear(32, 32))
    model[1].weight = model[0].weight if how == "parameter" else nn.Parameter(model[0].weight.data)
    twin = duplicate(quantize(model)).half().float()
    for each in model, twin:
        assert each[0].weight.weights is each[1].weight.weights is not each[2].weight.weights
    assert torch.equal(twin[1].weight, model[1].weight)
    twin.load_state_dict({f"0.{key}": value for key, value in twin[2].state_dict().items()}, strict=False)
    assert torch.equal(twin[1].weight, model[2].weight)
    assert not torch.equal(model[1].weight, model[2].weight)
    dequantize(model)
    assert model[0].weight is model[1].weight


def test_a_layer_that_is_tied_to_what_stays_stays_too():
    model = blocks()
    model.embedding = nn.Embedding(2, 32)
    model.head.weight, model.layers[0].up.weight = model.embedding.weight, model.layers[1].up.weight
    assert quantized_names(quantize(model, skip="1.up")) == ["layers.0.mixup", "layers.1.mixup"]
    assert model.head.weight is model.embedding.weight


class Doubling(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


class Named(nn.Linear):
    def name(self):
        return "named"


class SpeltOut(nn.Linear):
    def forward(self, x):
        y = x @ self.weight.T
        return y if self.bias is None else y + self.bias


class Unbiased(nn.Linear):
    def forward(self, x):
        return x @ self.weight.T


class Scaled(nn.Linear):
    scale = 1

    def forward(self, x):
        return nn.functional.linear(x, self.weight, self.bias) * self.scale


def wrapped(layer):
    own = layer.forward
    layer.forward = lambda x: own(x) + 1
    return layer


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Doubling(32, 32), "a forward of its own"),
        (lambda: Unbiased(32, 32), "a forward of its own"),
        (lambda: Scaled(32, 32), "a forward of its own"),
        (lambda: wrapped(nn.Linear(32, 32)), "a forward of its own"),
        (lambda: parametrizations.weight_norm(nn.Linear(32, 32)), "a weight that is computed"),
        (lambda: prune.l1_unstructured(nn.Linear(32, 32), "weight", 0.5), "a weight that is computed"),
        (lambda: nn.LazyLinear(32), "a weight that is no plain"),
        (lambda: nn.Linear(32, 32, dtype=torch.complex64), "a weight that is no plain"),
    ],
)
def test_a_layer_that_may_compute_something_else_is_left_out_with_a_warning(make, reason):
    model = nn.Sequential(make(), nn.Linear(32, 32))
    with pytest.warns(UserWarning, match=f"leaves out 0, for {reason}"):
        assert quantized_names(quantize(model)) == ["1"]


@pytest.mark.parametrize("bias", [False, True])
def test_a_forward_that_spells_out_the_product_is_quantized(bias, rng):
    model, x = quantize(nn.Sequential(SpeltOut(IN, HIDDEN, bias))), torch.randn(3, IN)
    assert quantized_names(model) == ["0"]
    assert_close(model(x).detach(), in_float64(model)(x.double()).detach(), IN)


class TrainsACopy(nn.Module):
    """As peft's wrapper for modules_to_save does."""

    adapter_layer_names = ("modules_to_save",)

    def __init__(self, module):
        super().__init__()
        self.original_module = module
        self.modules_to_save = copy.deepcopy(module).requires_grad_()


@pytest.mark.parametrize("is_quantized_first", [True, False])
def test_a_module_that_peft_trains_in_full_has_its_weights(is_quantized_first):
    model = nn.Sequential(nn.Linear(IN, IN), network())
    if is_quantized_first:
        quantize(model)
    model[1] = TrainsACopy(model[1])
    if not is_quantized_first:
        quantize(model)
    assert quantized_names(model) == ["0"]
    trained = [name for name, each in model[1].modules_to_save.named_parameters() if each.requires_grad]
    assert trained == ["0.weight", "0.bias", "2.weight"]


def test_a_layer_keeps_its_class_its_hooks_and_its_parents():
    layer = Named(32, 32).eval()
    layer.register_forward_hook(lambda layer, inputs, y: y * 0 + 7)
    model = quantize(nn.Sequential(layer, nn.Sequential(layer)))
    assert (model[0], model[1][0], layer.name(), layer.training) == (layer, layer, "named", False)
    assert layer(torch.ones(32)).eq(7).all()
    dequantize(model)
    assert (type(layer), list(layer.state_dict())) == (Named, ["weight", "bias"])


@pytest.mark.filterwarnings("ignore:.*nested tensors")
@pytest.mark.parametrize("skip", [(), "layers.0"], ids=["all", "after a layer that makes nested tensors"])
def test_pytorchs_transformer_which_reads_its_layers_weights(skip, rng):
    layer = nn.TransformerEncoderLayer(32, 2, 48, dropout=0, batch_first=True)
    model = quantize(nn.TransformerEncoder(layer, 2), skip=skip)
    assert quantized_names(model)[-2:] == ["layers.1.linear1", "layers.1.linear2"]
    assert type(model.layers[1].self_attn.out_proj.weight) is nn.Parameter
    x, padding, reference = torch.randn(2, 5, 32), torch.arange(5) >= torch.tensor([[5], [3]]), in_float64(model)
    assert_close(both_passes(model, x)[0], reference(x.double()).detach(), 48 * 32)
    with torch.no_grad():
        y, expected = (m.eval()(x, src_key_padding_mask=padding) for m, x in [(model, x), (reference, x.double())])
    assert_close(y[~padding], expected[~padding], 48 * 32)


def test_the_weight_can_be_read(rng):
    layer, x = quantize(nn.Linear(IN, HIDDEN)), torch.randn(3, IN)
    w, values = layer.weight, torch.from_numpy(layer.weight.weights.dequantize())
    assert (w.shape, w.dtype, w.device.type, w.requires_grad) == (values.shape, torch.float32, "cpu", False)
    for read in lambda w: w.T[3:, 5], lambda w: w.data.view(-1).chunk(3)[1], lambda w: w.half(), lambda w: x @ w.T:
        assert torch.equal(read(w) + 0, read(values))
    assert torch.equal(torch.zeros_like(values).add_(w), values)
    assert torch.equal(nn.functional.linear(x, w[2:]), nn.functional.linear(x, values[2:]))
    with backend() as report:
        assert torch.equal(nn.functional.linear(x, w, layer.bias), layer(x))
    assert report.dnnb == {"dnnb::quantized_linear": 2}


def test_an_alias_of_the_weight_that_requires_grad_gets_it():
    w = quantize(nn.Linear(IN, HIDDEN)).weight.detach().requires_grad_()
    nn.functional.linear(torch.ones(3, IN), w).sum().backward()
    assert w.grad.eq(3).all()


@pytest.mark.parametrize(
    "change",
    [
        "layer.weight.data += 1",
        "layer.weight.data.copy_(values)",
        "layer.weight.data = values",
        "layer.weight.data[:2] += 1",
        "layer.weight.detach().T[3].zero_()",
        "layer.weight[0, 0] = 1",
        "torch.add(values, 1, out=layer.weight)",
        "torch._foreach_add_([layer.weight], 1)",
        "layer.weight = torch.nn.Parameter(values)",
        "layer.weight = torch.nn.Parameter(layer.weight.data)",
        "layer.weight = layer.weight.T",
        "layer.weight.requires_grad = True",
        "layer.weight.requires_grad_()",
        "layer.reset_parameters()",
        "layer.to('meta')",
    ],
)
def test_a_change_of_the_weight_is_refused_and_never_lost(change):
    layer = quantize(nn.Linear(32, 32))
    values = layer.weight.clone()
    with pytest.raises(RuntimeError, match=r"dnnb\.torch\.dequantize\(model\)"):
        exec(change, {"torch": torch, "layer": layer, "values": values + 1})
    assert torch.equal(layer.weight, values)


def test_a_cast_changes_the_type_and_not_the_codes(rng):
    model = quantize(network())
    weights = model[0].weight.weights
    for dtype in torch.float16, torch.bfloat16, torch.float64, torch.float32:
        model.to("cpu", dtype)
        assert model[0].weight.dtype == model[0].bias.dtype == model(torch.ones(IN, dtype=dtype)).dtype == dtype
    assert model[0].weight.weights is weights
