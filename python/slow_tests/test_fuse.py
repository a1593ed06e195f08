"""fuse() changes only the last bits, and only in modules that compute its formulas."""

import copy
import pickle
from contextlib import nullcontext

import pytest
import torch
from peft import LoraConfig
from peft.tuners import lora
from small_models import LAYERS, VOCABULARY, WIDTH, assert_near, small, tokens, with_adapters
from torch.nn import functional as F
from transformers.models.llama import modeling_llama

from dnnb.torch import backend, dequantize, fuse, quantize

TOKENS = tokens(2, 128)  # enough to be fused
LONG_TOKENS = tokens(2, 192)  # and for the loss to be
LLAMA = {"rms_norm": 2 * LAYERS + 1, "gating": LAYERS, "rotary": LAYERS}
OPERATORS = {"rms_norm": "layer_norm", "gating": "gated_activation", "rotary": "rotary", "lora": "quantized_lora"}


def step(model, context=nullcontext, **inputs):
    """The logits and the gradients, and which fused calls ran."""
    torch.manual_seed(0)
    with backend() as report:
        with context():
            output = model(input_ids=TOKENS, labels=TOKENS, **inputs)
        trained = [each for each in model.parameters() if each.requires_grad]
        gradients = torch.autograd.grad(output.loss, trained, materialize_grads=True) if trained else ()
    counts = {kind: report.backward[f"dnnb::{name}_backward"] for kind, name in OPERATORS.items()}
    return [output.logits, *gradients], {kind for kind, count in counts.items() if count}


def assert_same_step(fused, plain, dtype=torch.float32, **options):
    (actual, ran), (expected, ran_unfused) = step(fused, **options), step(plain, **options)
    for ours, theirs in zip(actual, expected, strict=True):
        assert_near(ours, theirs, dtype)
    assert not ran_unfused
    return ran


@pytest.mark.parametrize(
    ("kind", "options", "kinds"),
    [
        ("llama", {}, {"rms_norm", "gating", "rotary"}),
        ("mistral", {}, {"rms_norm", "gating", "rotary"}),
        ("qwen3", {}, {"rms_norm", "gating", "rotary"}),
        ("llama", {"hidden_act": "gelu"}, {"rms_norm", "rotary"}),
        ("gemma2", {}, {"rotary"}),  # its norm adds 1 to the weight
        ("cohere", {}, {"gating"}),  # its norm takes the mean away, and its pairs are neighbours
        ("gpt2", {}, set()),
    ],
)
def test_only_the_formulas_are_fused(kind, options, kinds):
    plain = small(kind, **options)
    fused = copy.deepcopy(plain)
    assert fuse(fused).keys() - {"loss"} == kinds
    assert not fuse(fused)
    assert assert_same_step(fused, plain) == kinds


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("options", [{}, {"lora_dropout": 0.25}, {"bias": "all", "use_rslora": True}], ids=str)
def test_adapters_on_quantized_layers(options, dtype):
    plain = with_adapters(quantize(small(dtype=dtype, attention_bias=True)), **options).train()
    fused = copy.deepcopy(plain)
    assert fuse(fused) == LLAMA | {"lora": 7 * LAYERS, "loss": 1}
    positions = torch.arange(128) + torch.tensor([[0], [9]])
    assert assert_same_step(fused, plain, dtype, position_ids=positions) == OPERATORS.keys()


def with_hooks(model):
    for name, module in model.named_modules():
        if name.endswith(("lora_B.default", "act_fn")):
            module.register_forward_hook(lambda module, inputs, y: y / 2)


def with_two_adapters(model):
    model.add_adapter("other", LoraConfig(target_modules="all-linear", init_lora_weights=False))
    model.base_model.set_adapter(["default", "other"])


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({"use_dora": True}, lambda model: None),
        ({"lora_bias": True}, lambda model: None),
        ({}, lambda model: model.base_model.disable_adapter_layers()),
        ({}, with_hooks),
        ({}, with_two_adapters),
        ({}, dequantize),
    ],
    ids=["DoRA", "a bias", "disabled", "hooks", "two adapters", "dequantized"],
)
def test_other_adapters_run_as_before(options, change):
    plain = with_adapters(quantize(small(mlp_bias=True, attention_bias=True)), **options)
    fused = copy.deepcopy(plain)
    assert fuse(fused)["lora"]
    for model in fused, plain:
        torch.manual_seed(0)
        change(model)
    assert "lora" not in assert_same_step(fused, plain)


def test_under_autocast():
    plain = with_adapters(quantize(small()))
    fused = copy.deepcopy(plain)
    fuse(fused)
    assert "rms_norm" in assert_same_step(fused, plain, torch.bfloat16, context=lambda: torch.autocast("cpu"))


def test_tables_with_two_angles_for_a_pair_are_not_fused():
    plain = small()
    plain.model.rotary_emb.register_forward_hook(lambda _, inputs, tables: [x * torch.arange(32) / 32 for x in tables])
    fused = copy.deepcopy(plain)
    fuse(fused)
    assert assert_same_step(fused, plain) == {"rms_norm", "gating"}


@pytest.mark.parametrize("options", [{"num_items_in_batch": torch.tensor(7)}, {"ignore_index": 3}], ids=str)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, torch.float64], ids=str)
def test_the_loss_keeps_transformers_options(dtype, options):
    plain = small()
    fused = copy.deepcopy(plain)
    fuse(fused)
    labels = LONG_TOKENS.where(LONG_TOKENS % 5 > 0, options.get("ignore_index", -100))
    logits = torch.randn(*LONG_TOKENS.shape, VOCABULARY, dtype=dtype, requires_grad=True)
    gradient_type = torch.float32 if dtype == torch.float64 else dtype  # transformers' loss is always float32
    with backend() as report:
        actual, expected = (model.loss_function(logits, labels, VOCABULARY, **options) for model in (fused, plain))
        assert_near(actual, expected)
        assert_near(*(torch.autograd.grad(loss, logits)[0] for loss in (actual, expected)), gradient_type)
    assert report.backward["dnnb::causal_lm_loss_backward"] == 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_the_loss_makes_no_copy_of_the_logits_and_notices_a_change(dtype):
    model = small(dtype=dtype)
    fuse(model)
    output = model(input_ids=LONG_TOKENS, labels=LONG_TOKENS)
    output.logits.detach().zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        output.loss.backward()


def test_a_fused_loss_compiles():
    model = small(num_hidden_layers=1)
    fuse(model)
    torch.compiler.reset()
    calls = torch.compile(model, fullgraph=True, backend="aot_eager"), model
    assert_near(*(call(input_ids=LONG_TOKENS, labels=LONG_TOKENS).loss for call in calls))


def test_a_loss_of_the_users_own_stays():
    model = small()
    model.loss_function = lambda logits, **_: logits.sum()
    assert "loss" not in fuse(model)


class Clamping(modeling_llama.LlamaMLP):
    def forward(self, x):
        return self.down_proj(self.act_fn(self.gate_proj(x).clamp(max=1e4)) * self.up_proj(x))


class ClampingInPlace(modeling_llama.LlamaMLP):
    def forward(self, x):
        x.clamp_(max=1e4)
        return super().forward(x)


class Dropping(modeling_llama.LlamaMLP):
    def forward(self, x):
        return F.dropout(super().forward(x)) if self.training else super().forward(x)


class Gated(lora.Linear):
    is_open = True

    def forward(self, x):
        return super().forward(x) if self.is_open else self.base_layer(x)


@pytest.mark.parametrize("kind", [Clamping, ClampingInPlace, Dropping, Gated])
def test_a_module_that_differs_only_now_and_then_is_left_alone(kind):
    mlp = with_adapters(quantize(small())).get_base_model().model.layers[0].mlp
    (mlp.up_proj if kind is Gated else mlp).__class__ = kind
    assert fuse(mlp) == ({"gating": 1, "lora": 2} if kind is Gated else {"lora": 3})


def test_a_fused_adapter_has_second_derivatives():
    plain = with_adapters(quantize(small())).get_base_model().model.layers[0].mlp
    fused, x = copy.deepcopy(plain), torch.randn(256, WIDTH, requires_grad=True)
    fuse(fused)

    def second(mlp):
        (dx,) = torch.autograd.grad(mlp(x).square().sum(), x, create_graph=True)
        return torch.autograd.grad(dx.square().sum(), [x, *(each for each in mlp.parameters() if each.requires_grad)])

    for ours, theirs in zip(second(fused), second(plain), strict=True):
        assert_near(ours, theirs)


def test_a_copy_is_fused_and_its_own_and_a_pickle_can_be_fused_again():
    plain = small()
    fused = copy.deepcopy(plain)
    fuse(fused)
    twin, restored = copy.deepcopy(fused), pickle.loads(pickle.dumps(fused))
    for parameter in fused.parameters():
        parameter.data.zero_()
    assert fuse(restored) == LLAMA
    assert assert_same_step(twin, plain) == assert_same_step(restored, plain) == LLAMA.keys()
    assert torch.equal(twin.generate(TOKENS, max_new_tokens=2), plain.generate(TOKENS, max_new_tokens=2))
