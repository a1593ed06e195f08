"""Quantized layers in transformers' models, under peft and the Trainer, and in other projects' formats."""

import copy
import pickle

import gguf
import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors.torch
import torch
from peft import LoraConfig, PeftModel, get_peft_model, prepare_model_for_kbit_training
from small_models import LAYERS, SIZES, assert_near, small, tokens, with_adapters
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    FalconConfig,
    T5Config,
    T5ForConditionalGeneration,
    Trainer,
    TrainingArguments,
)

import dnnb
from dnnb.torch import QuantizedWeight, backend, dequantize, fuse, quantize

pytestmark = pytest.mark.filterwarnings("ignore:fan_in_fan_out")

# If the `kernels` package is installed, transformers' attention sets a global variable. PyTorch compiles no checkpoint
# with such a side effect unless it is told to, whatever the layers are.
allows_side_effects = torch._dynamo.config.patch(skip_fwd_side_effects_in_bwd_under_checkpoint=True)
each_kind = pytest.mark.parametrize("kind", ["llama", "gpt2"])


@torch.no_grad()
def logits(model):
    return model(input_ids=tokens()).logits


@each_kind
def test_a_model_gives_the_results_of_its_weights_values(kind):
    model = small(kind, tie_word_embeddings=True)
    original, shapes = logits(model), {key: value.shape for key, value in model.state_dict().items()}
    with backend() as report:
        actual = logits(quantize(model, bits=8))
    assert report.dnnb["dnnb::quantized_linear"] == LAYERS * (7 if kind == "llama" else 4)
    assert 0 < (actual - original).norm() < 0.02 * original.norm()
    assert torch.equal(logits(pickle.loads(pickle.dumps(model))), logits(model))
    model.generate(tokens(), max_new_tokens=2)
    assert_near(actual, logits(dequantize(model)))
    assert {key: value.shape for key, value in model.state_dict().items()} == shapes


def test_falcon_whose_layers_have_their_own_forward():
    config = FalconConfig(vocab_size=100, hidden_size=64, num_hidden_layers=1, num_attention_heads=2, bias=True)
    model = quantize(AutoModelForCausalLM.from_config(config).eval())
    with backend() as report:
        actual = logits(model)
    assert report.dnnb["dnnb::quantized_linear"] == 4
    assert_near(actual, logits(dequantize(model)))


def test_t5_which_reads_the_type_of_a_weight():
    config = T5Config(vocab_size=100, d_model=64, d_ff=96, num_layers=1, num_heads=2, decoder_start_token_id=0)
    model = quantize(T5ForConditionalGeneration(config).eval())
    with backend() as report:
        loss = model(tokens(), labels=tokens()).loss
    assert "dequantize" not in str(report)
    assert_near(loss, dequantize(model)(tokens(), labels=tokens()).loss)


def test_a_tied_head_stays_tied_and_an_untied_one_is_quantized():
    tied, untied = (quantize(small(tie_word_embeddings=is_tied)) for is_tied in (True, False))
    for model in tied, untied:
        before = logits(model)
        model.tie_weights()
        assert torch.equal(logits(model), before)
    assert tied.lm_head.weight is tied.model.embed_tokens.weight
    assert isinstance(untied.lm_head.weight, QuantizedWeight)
    untied.config.tie_word_embeddings = True
    with pytest.raises(RuntimeError, match="frozen"):
        untied.tie_weights()


def test_transformers_can_tie_quantized_layers_again():
    model = small(tie_word_embeddings=True)
    model._tied_weights_keys = {"model.layers.1.mlp.up_proj.weight": "model.layers.0.mlp.up_proj.weight"}
    model.tie_weights()
    quantize(model).tie_weights()
    first, second = (layer.mlp.up_proj.weight.weights for layer in model.model.layers)
    assert first is second


@pytest.mark.parametrize("kind", ["llama", "gpt2", "mixtral"])  # transformers would rename the last one's keys
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_save_pretrained_keeps_the_codes(kind, dtype, tmp_path):
    model = quantize(small(kind, dtype, tie_word_embeddings=True), asymmetric=True)
    model.save_pretrained(tmp_path, save_original_format=False)
    other = quantize(small(kind, dtype, tie_word_embeddings=True), asymmetric=True)
    safetensors.torch.load_model(other, tmp_path / "model.safetensors")
    assert torch.equal(logits(other), logits(model))
    with pytest.raises(RuntimeError, match="mismatch"):  # and not a model with random weights
        AutoModelForCausalLM.from_pretrained(tmp_path)


def train(model, folder, resume=None, **options):
    arguments = TrainingArguments(
        folder,
        max_steps=4,
        per_device_train_batch_size=2,
        learning_rate=1e-2,
        gradient_checkpointing=True,
        logging_steps=1,
        save_steps=2,
        report_to=[],
        use_cpu=True,
        disable_tqdm=True,
        **options,
    )
    trainer = Trainer(model, arguments, train_dataset=[{"input_ids": x, "labels": x} for x in tokens(2, 128)])
    trainer.train(resume)
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


@pytest.mark.parametrize("manner", ["eager", "reentrant", "gpt2", "fused", "compiled", "fused and compiled"])
@allows_side_effects
def test_the_trainer_teaches_adapters_as_on_the_weights_values(manner, tmp_path):
    base = quantize(small("gpt2" if manner == "gpt2" else "llama"))
    model = with_adapters(prepare_model_for_kbit_training(copy.deepcopy(base)), init_lora_weights=True)
    options = {"gradient_checkpointing_kwargs": {"use_reentrant": manner == "reentrant"}}
    expected = train(dequantize(copy.deepcopy(model)), tmp_path / "plain", **options)
    if "fused" in manner:
        fuse(model)
    torch.compiler.reset()
    for layer in model.get_base_model().model.layers if "compiled" in manner else ():
        layer.compile(fullgraph=True)
    with backend() as report:
        losses = train(model, tmp_path, **options)
    assert losses == pytest.approx(expected, abs=1e-3)
    assert losses[-1] < losses[0] - 0.1
    assert report.backward["dnnb::quantized_lora" if manner == "fused" else "dnnb::quantized_linear"]
    assert "dequantize" not in str(report)
    assert_near(logits(PeftModel.from_pretrained(base, tmp_path / "checkpoint-4")), logits(model.eval()))


@pytest.mark.parametrize(
    "options", [{"lora_dropout": 0.25}, {"use_dora": True}, {"modules_to_save": ["lm_head"]}], ids=str
)
def test_the_trainer_resumes_from_a_checkpoint(options, tmp_path):
    first = with_adapters(quantize(small()), init_lora_weights=True, **options)
    fuse(first)
    second = copy.deepcopy(first)
    assert train(first, tmp_path) == train(second, tmp_path, tmp_path / "checkpoint-2")
    assert torch.equal(logits(second.eval()), logits(first.eval()))


@pytest.mark.parametrize("is_quantized_first", [True, False])
@pytest.mark.parametrize("kind", ["llama", "roberta"])  # with heads of one layer and of two
def test_a_classifiers_head_is_trained_and_saved(kind, is_quantized_first, tmp_path):
    config = AutoConfig.for_model(kind, **SIZES, pad_token_id=0)
    base = AutoModelForSequenceClassification.from_config(config).eval()
    model, lora = copy.deepcopy(base), LoraConfig(task_type="SEQ_CLS", target_modules="all-linear")
    expected = [name for name, _ in get_peft_model(copy.deepcopy(base), copy.deepcopy(lora)).named_parameters()]
    model = get_peft_model(quantize(model), lora) if is_quantized_first else quantize(get_peft_model(model, lora))
    head = {name: each for name, each in model.named_parameters() if "modules_to_save" in name}
    assert list(head) == [name for name in expected if "modules_to_save" in name]
    model(tokens(), labels=torch.tensor([0, 1])).loss.backward()
    assert all(each.grad.any() for each in head.values())
    torch.optim.SGD(head.values(), lr=1).step()
    model.save_pretrained(tmp_path)
    assert_near(logits(PeftModel.from_pretrained(quantize(base), tmp_path)), logits(model.eval()))


@allows_side_effects
def test_a_whole_model_with_adapters_and_checkpoints_compiles():
    model = with_adapters(quantize(small(num_hidden_layers=1))).train()
    model.gradient_checkpointing_enable()
    model.disable_input_require_grads()  # which the compiler cannot trace, with any layers
    adapters = [each for each in model.parameters() if each.requires_grad]
    torch.compiler.reset()
    calls = model, torch.compile(model, fullgraph=True, backend="aot_eager")
    expected, actual = (torch.autograd.grad(call(tokens(), labels=tokens()).loss, adapters) for call in calls)
    for ours, theirs in zip(actual, expected, strict=True):
        assert_near(ours, theirs)


def test_adapters_that_are_there_already_are_not_quantized():
    model = with_adapters(small(), modules_to_save=["lm_head"])
    trained = [name for name, each in model.named_parameters() if each.requires_grad]
    quantize(model)
    assert [name for name, each in model.named_parameters() if each.requires_grad] == trained
    assert isinstance(model.get_base_model().model.layers[0].mlp.up_proj.base_layer.weight, QuantizedWeight)


@each_kind
@pytest.mark.parametrize("safe_merge", [False, True])
@pytest.mark.parametrize("use_dora", [False, True])
def test_a_merge_is_refused_until_the_model_is_dequantized(use_dora, safe_merge, kind):
    model = with_adapters(quantize(small(kind)), use_dora=use_dora).eval()
    expected = logits(model)
    with pytest.raises(RuntimeError, match=r"merging an adapter does, first call dnnb\.torch\.dequantize\(model\)"):
        model.merge_and_unload(safe_merge=safe_merge)
    assert torch.equal(logits(model), expected)
    assert_near(logits(dequantize(model).merge_and_unload(safe_merge=safe_merge)), expected)


@pytest.mark.parametrize("bits", [4, 8])
def test_ggufs_own_blocks(bits):
    kind = gguf.GGMLQuantizationType[f"Q{bits}_0"]
    data = gguf.quantize(torch.randn(5, 96).numpy(), kind)
    blocks = data.view([("d", "<f2"), ("qs", "u1", 16) if bits == 4 else ("qs", "i1", 32)])
    nibbles = "split" if bits == 4 else "adjacent"
    weights = dnnb.Weights.from_codes(blocks["qs"], blocks["d"], bits=bits, group=32, nibbles=nibbles)
    assert np.array_equal(weights.dequantize(), gguf.dequantize(data, kind))


@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize("bits", [4, 8])
def test_onnx_runtimes_own_product(bits, has_zero_points):
    random, rows, columns = np.random.default_rng(0), 5, 75
    parts = {"B": random.integers(0, 256, (rows, 3, 4 * bits), np.uint8)}
    parts["scales"] = random.integers(1, 64, (rows, 3)).astype(np.float32) / 64  # so that every order of steps is exact
    if has_zero_points:
        parts["zero_points"] = random.integers(0, 256, (rows, 2 if bits == 4 else 3), np.uint8)
    sizes = {"K": columns, "N": rows, "bits": bits, "block_size": 32}
    node = onnx.helper.make_node("MatMulNBits", ["x", *parts], ["y"], domain="com.microsoft", **sizes)
    x, y = ([onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in "xy")
    graph = onnx.helper.make_graph([node], "g", x, y, [onnx.numpy_helper.from_array(v, k) for k, v in parts.items()])
    sets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
    model = onnx.helper.make_model(graph, opset_imports=sets, ir_version=10)
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": np.eye(columns, dtype="f")})
    weights = dnnb.Weights.from_codes(*parts.values(), bits=bits, group=32, columns=columns)
    assert np.array_equal(weights.dequantize(), expected.T)
