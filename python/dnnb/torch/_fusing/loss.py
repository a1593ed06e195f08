"""The loss of transformers' causal language models.

enable() fuses cross_entropy too, but on a copy of the logits, since PyTorch lets a caller change them before backward.
The logits are a step's largest tensor by far.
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


def causal_lm_loss(*args: Any, **kwargs: Any) -> Any:
    """transformers' own function still shifts the labels and scales the loss. Pickles name this one."""
    from transformers.loss.loss_utils import ForCausalLMLoss

    if torch.compiler.is_compiling():
        return ForCausalLMLoss(*args, **kwargs)
    with _FusedCrossEntropy():
        return ForCausalLMLoss(*args, **kwargs)


class _FusedCrossEntropy(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        return (_cross_entropy if func is functional.cross_entropy else func)(*args, **(kwargs or {}))


def _cross_entropy(logits: Tensor, labels: Tensor, **options: Any) -> Tensor:
    """A mode is given all of cross_entropy's options, by name."""
    has_labels = logits.ndim == 2 and (labels.dtype, labels.shape) == (torch.int64, logits.shape[:1])
    is_plain = all(options[name] is None for name in ("weight", "size_average", "reduce"))
    if not (has_labels and is_plain and may_fuse(logits, labels)):
        return functional.cross_entropy(logits, labels, **options)
    taken = {name: options[name] for name in ("reduction", "ignore_index", "label_smoothing")}
    return CrossEntropy.record(logits, labels, None, axis=1, **taken)
