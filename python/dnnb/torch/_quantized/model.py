"""Chooses which of a model's layers to quantize, and changes them all or none."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from itertools import chain
from types import SimpleNamespace
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules.module import register_module_module_registration_hook

from ..._weights import Weights
from .._formulas import computes
from .._kernels import FLOATS
from .layer import QuantizedLayer, is_transposed, make_float, make_quantized
from .packed import Format, Packed

M = TypeVar("M", bound=nn.Module)


def quantize(
    model: M, bits: int = 4, group: int | None = 32, *, asymmetric: bool = False, skip: str | Iterable[str] = ()
) -> M:
    """Replaces the weights of the model's linear layers by frozen quantized ones, in place, and returns the model.

    bits is 4 or 8. Each `group` of weights in a row, or with None each whole row, has a scale, and if asymmetric a zero
    point. skip names modules to leave as they are, with all that is in them: by the whole name or its last parts, with
    shell wildcards. A layer that is tied to anything that stays, such as an embedding, stays too.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model is a {type(model).__name__}, but must be a torch.nn.Module")
    if bits not in (4, 8):
        raise ValueError(f"bits is {bits!r}, but must be 4 or 8")
    Weights(torch.zeros(1, 1, dtype=torch.float32, device="cpu"), bits=bits, group=group)  # meta layers check nothing

    names = {layer: name for name, layer in model.named_modules()}
    layers = _choose_layers(model, [skip] if isinstance(skip, str) else list(skip))
    changes = []
    for tied in _group_by_weight(model, layers):
        try:
            packed = _pack(tied[0], bits, group, asymmetric)
        except ValueError as error:
            raise ValueError(f"{names[tied[0]] or 'the layer'} cannot be quantized: {error}") from error
        changes += [(layer, packed) for layer in tied]
    if not changes:
        raise ValueError(f"this {type(model).__name__} has no linear layer left to quantize")
    for layer, packed in changes:
        make_quantized(layer, packed)
    return model


def dequantize(model: M) -> M:
    """Gives each quantized layer a frozen parameter with its weights' values, in place, and returns the model."""
    layers = [layer for layer in model.modules() if isinstance(layer, QuantizedLayer)]
    weights = {}
    for layer in layers:
        if layer.weight.packed not in weights:
            values = layer.weight.clone(memory_format=torch.contiguous_format)
            weights[layer.weight.packed] = nn.Parameter(values, requires_grad=False)
    for layer in layers:
        make_float(layer, weights[layer.weight.packed])
    return model


def _linear_classes() -> tuple[type[nn.Module], ...]:
    transformers = sys.modules.get("transformers.pytorch_utils")
    return (nn.Linear, transformers.Conv1D) if transformers else (nn.Linear,)


def _named_in(model: nn.Module, pattern: str) -> list[nn.Module]:
    modules = model.named_modules(remove_duplicate=False)
    found = [module for name, module in modules if fnmatchcase(name, pattern) or fnmatchcase(name, f"*.{pattern}")]
    if not found:
        raise ValueError(f"skip has {pattern!r}, which names no module of this {type(model).__name__}")
    return found


def _trains_a_copy(module: nn.Module) -> bool:
    """Whether it is peft's wrapper for modules_to_save, such as a classifier's head."""
    return "modules_to_save" in getattr(type(module), "adapter_layer_names", ())


def _dequantize_what_peft_trains(parent: nn.Module, name: str, child: nn.Module | None) -> None:
    """peft's copy of a quantized layer would stay frozen, with no error. A layer cannot see its parent change, so this
    hook sees the wrapper take it, which is before the copy is made."""
    if child is not None and _trains_a_copy(parent):
        dequantize(child)


register_module_module_registration_hook(_dequantize_what_peft_trains)


def _parts_that_stay(module: nn.Module) -> list[nn.Module]:
    """MultiheadAttention never calls its out_proj, and peft's adapters are there to be trained."""
    if isinstance(module, nn.MultiheadAttention) or _trains_a_copy(module):
        return [module]
    return [part for name, part in module.named_children() if name in getattr(module, "adapter_layer_names", ())]


def _has_linear_forward(kind: Any) -> bool:
    """A subclass may spell the product in its own way, as Falcon's does."""

    def with_bias(x: Any, w: Any, bias: Any) -> Any:
        return kind.forward(SimpleNamespace(weight=w, bias=bias), x)

    def without_bias(x: Any, w: Any) -> Any:
        return with_bias(x, w, None)

    if kind.forward in [each.forward for each in _linear_classes()]:
        return True
    spellings = [
        (lambda x, w, bias: functional.linear(x, w, bias), lambda x, w: functional.linear(x, w, None)),
        (lambda x, w, bias: x @ w.T + bias, lambda x, w: x @ w.T),
    ]
    return issubclass(kind, nn.Linear) and any(
        computes(with_bias, biased) and computes(without_bias, unbiased) for biased, unbiased in spellings
    )


def _obstacle(layer: nn.Module) -> str | None:
    """Why the layer may not be the plain product of a plain weight."""
    if "forward" in vars(layer) or not _has_linear_forward(type(layer)):
        return "a forward of its own"
    weight = dict(layer.named_parameters(recurse=False)).get("weight")
    if weight is None:
        return "a weight that is computed"
    if type(weight) is not nn.Parameter or weight.dtype not in FLOATS or weight.layout != torch.strided:
        return "a weight that is no plain floating-point parameter"
    return None


def _choose_layers(model: nn.Module, skip: list[str]) -> list[nn.Module]:
    parts = [part for pattern in skip for part in _named_in(model, pattern)]
    parts += [part for module in model.modules() for part in _parts_that_stay(module)]
    staying = {module for part in parts for module in part.modules()}
    layers, left = [], defaultdict(list)
    for name, layer in model.named_modules():
        if isinstance(layer, _linear_classes()) and not isinstance(layer, QuantizedLayer) and layer not in staying:
            if obstacle := _obstacle(layer):
                left[obstacle].append(name or "the layer")
            else:
                layers.append(layer)
    for obstacle, names in left.items():
        which = f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]
        warnings.warn(f"quantize() leaves out {which}, for {obstacle}", stacklevel=3)
    return layers


def _identity(tensor: Tensor) -> Hashable:
    """Two parameters may also be tied by sharing their memory."""
    if type(tensor) not in (Tensor, nn.Parameter) or tensor.layout != torch.strided or not tensor.data_ptr():
        return id(tensor)
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype


def _group_by_weight(model: nn.Module, layers: list[Any]) -> list[list[Any]]:
    """The layers that share each weight, less those whose weight something else needs as it is."""
    chosen = set(layers)
    kept = {
        _identity(tensor)
        for module in model.modules()
        for name, tensor in chain(module.named_parameters(recurse=False), module.named_buffers(recurse=False))
        if name != "weight" or module not in chosen
    }
    by_weight = defaultdict(list)
    for layer in layers:
        by_weight[_identity(layer.weight)].append(layer)
    return [tied for key, tied in by_weight.items() if key not in kept and len(set(map(is_transposed, tied))) == 1]


def _pack(layer: Any, bits: int, group: int | None, asymmetric: bool) -> Packed:
    w = layer.weight.detach().T if is_transposed(layer) else layer.weight.detach()
    format = Format(int(bits), int(group or 0), bool(asymmetric), *w.shape)
    if w.is_meta:
        return Packed(format, None)
    if not w.is_cpu:
        raise ValueError(f"its weight is on {w.device}, not on the CPU")
    w = w.float() if w.dtype == torch.float64 else w
    return Packed(format, Weights(w, bits=bits, group=group, asymmetric=asymmetric))
