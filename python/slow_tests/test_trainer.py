"""Fine-tunes SmolLM2 with Hugging Face's Trainer, LoRA and checkpoints, on PyTorch and on dnnb."""

import argparse
import inspect
from contextlib import nullcontext

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments, set_seed

from dnnb.torch import backend

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS, BATCH, LENGTH, LAYERS = 4, 2, 64, 30


def train(folder, context, compiles):
    set_seed(0)
    text = AutoTokenizer.from_pretrained(MODEL)(inspect.getsource(argparse), verbose=False)["input_ids"]
    rows = torch.tensor(text[: STEPS * BATCH * LENGTH]).view(-1, LENGTH)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32, use_cache=False)
    model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", r=8, target_modules=["q_proj", "v_proj"]))
    if compiles:
        torch.compiler.reset()
        for layer in model.get_base_model().model.layers:
            layer.compile()
    arguments = TrainingArguments(
        folder,
        max_steps=STEPS,
        per_device_train_batch_size=BATCH,
        learning_rate=2e-3,
        gradient_checkpointing=True,
        logging_steps=1,
        save_strategy="no",
        report_to=[],
        use_cpu=True,
        disable_tqdm=True,
    )
    trainer = Trainer(model, arguments, train_dataset=[{"input_ids": row, "labels": row} for row in rows])
    with context() as report:
        trainer.train()
    learnt = torch.cat([p.detach().flatten() for name, p in model.named_parameters() if "lora_B" in name])
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry], learnt, report


@pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
def test_the_losses_agree(compiles, tmp_path):
    expected, expected_weights, _ = train(tmp_path, nullcontext, compiles)
    losses, weights, report = train(tmp_path, backend, compiles)
    print(expected, losses, report, sep="\n")
    assert len(losses) == STEPS
    assert losses == pytest.approx(expected, abs=1e-3)
    assert (weights - expected_weights).norm() < 0.01 * expected_weights.norm()
    assert report.pytorch == {}
    flash = "_scaled_dot_product_flash_attention_for_cpu"
    assert report.dnnb[flash] == STEPS * LAYERS
    assert report.backward[flash] == report.backward[f"{flash}_backward"] == STEPS * LAYERS  # the first is a second run
