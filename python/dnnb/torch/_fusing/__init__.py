"""fuse(): dnnb's fused calls in the place of a model's own steps.

A module is recognised by the steps that its forward takes, never by its name. It then gets a forward of its own, which
hands the class's forward every call that it does not fit.
"""

from collections import Counter
from types import MethodType

from torch import nn

from .llama import fused_gating, fused_rms_norm, fused_rotary
from .lora import fused_lora
from .loss import fuse_loss

_FUSIONS = {"rms_norm": fused_rms_norm, "gating": fused_gating, "rotary": fused_rotary, "lora": fused_lora}


def fuse(model: nn.Module) -> Counter[str]:
    """Fuses the RMS norms, SwiGLU gates and rotary embeddings of a Llama-like transformers model, a causal language
    model's loss, and peft's LoRA on quantized layers, in place. Returns how many modules of each kind it changed."""
    changed: Counter[str] = Counter()
    for module in model.modules():
        if fuse_loss(module):
            changed["loss"] += 1
        if getattr(module.forward, "__func__", None) is not type(module).forward:
            continue  # it is fused already, or another library has wrapped it
        for kind, fused in _FUSIONS.items():
            if forward := fused(module):
                module.forward = MethodType(forward, module)
                changed[kind] += 1
                break
    return changed
