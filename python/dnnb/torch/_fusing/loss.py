"""The loss of transformers' causal language models.

enable() fuses cross_entropy too, but on a copy of the logits, since PyTorch lets a caller change them before backward.
And transformers first copies logits of a half type to float32. They are a step's largest tensor by far.
"""

import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from .._operations.cross_entropy import CrossEntropy
from .calls import may_fuse


def fuse_loss(module: nn.Module) -> bool:
    """transformers lets a model's loss_function be set. One that the user has set stays."""
    losses = sys.modules.get("transformers.loss.loss_utils")
    is_causal_lm = vars(module).get("loss_type") == "ForCausalLM"
    if not (losses and is_causal_lm and module.loss_function is losses.ForCausalLMLoss):
        return False
    module.loss_function = causal_lm_loss  # type: ignore[assignment]
    return True


def causal_lm_loss(logits: Tensor, *args: Any, **kwargs: Any) -> Any:
    """transformers' own function still shifts the labels and scales the loss. Pickles name this one."""
    from transformers.loss.loss_utils import ForCausalLMLoss

    if not may_fuse(logits):
        return ForCausalLMLoss(logits, *args, **kwargs)
    with _FusedCrossEntropy(logits):
        return ForCausalLMLoss(logits, *args, **kwargs)


class CausalLmLoss(CrossEntropy):
    """Its result is float32, also for logits of a half type."""

    name = "causal_lm_loss"

    @staticmethod
    def allocate(logits: Tensor, labels: Tensor, weights: Tensor | None, **options: Any) -> list[Tensor]:
        return [loss.float() for loss in CrossEntropy.allocate(logits, labels, weights, **options)]


class _FusedCrossEntropy(TorchFunctionMode):
    """Leaves logits.float() to the cross-entropy, which widens each row as it reads it."""

    def __init__(self, logits: Tensor) -> None:
        super().__init__()
        self.logits = logits

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if func is Tensor.float and args[0] is self.logits and self.logits.is_contiguous():
            return self.logits
        return (_cross_entropy if func is functional.cross_entropy else func)(*args, **(kwargs or {}))


def _cross_entropy(logits: Tensor, labels: Tensor, **options: Any) -> Tensor:
    """A mode is given all of cross_entropy's options, by name."""
    has_labels = logits.ndim == 2 and (labels.dtype, labels.shape) == (torch.int64, logits.shape[:1])
    is_plain = all(options[name] is None for name in ("weight", "size_average", "reduce"))
    if not (has_labels and is_plain and may_fuse(logits, labels)):
        return functional.cross_entropy(logits.float(), labels, **options)
    taken = {name: options[name] for name in ("reduction", "ignore_index", "label_smoothing")}
    return CausalLmLoss.record(logits, labels, None, axis=1, **taken)
