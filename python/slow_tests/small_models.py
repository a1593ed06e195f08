"""transformers' models at a small size, with random weights."""

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM

LAYERS, WIDTH, VOCABULARY = 2, 128, 100
SIZES = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": 4, "vocab_size": VOCABULARY}
SIZES |= {"intermediate_size": 160, "num_key_value_heads": 2, "head_dim": 32}
NO_SPECIAL_TOKENS = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"])


def small(kind="llama", dtype=torch.float32, **options):
    config = AutoConfig.for_model(kind, use_cache=False, **SIZES | NO_SPECIAL_TOKENS | options)
    model = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    for parameter in model.parameters():
        if parameter.ndim == 1:  # the norms start as ones, which would hide a mistake
            parameter.data.add_(torch.randn_like(parameter) / 8)
    return model


def with_adapters(model, **options):
    """They start with random weights, so that they change the result."""
    options = {"r": 4, "lora_alpha": 6, "target_modules": "all-linear", "init_lora_weights": False} | options
    return get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **options))


def tokens(batch=2, length=16):
    return torch.randint(VOCABULARY, (batch, length), generator=torch.Generator().manual_seed(1))


def assert_near(actual, expected, dtype=torch.float32):
    """Relative to the whole tensor: a hundred roundings in f32, or ten of a half."""
    roundings = 100 if dtype == torch.float32 else 10
    assert actual.dtype == expected.dtype
    assert (actual - expected).float().norm() <= roundings * torch.finfo(dtype).eps * expected.float().norm()
