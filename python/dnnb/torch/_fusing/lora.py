"""peft's LoRA on a quantized layer. Its products add into one result, in both passes, with no element-wise step."""

from collections.abc import Collection
from functools import cache
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._core import aten, kernels
from .._formulas import Forward, computes
from .._internals import has_hooks
from .._operator import Operator, Options, may_skip_dispatcher, work_dtype
from .._quantized.layer import QuantizedLayer
from .._quantized.packed import weights_behind
from .._quantized.product import QuantizedLinear
from .calls import may_fuse

_linear_forward = kernels["dnnb_linear_forward"]
_linear_backward = kernels["dnnb_linear_backward"]


class QuantizedLora(Operator):
    """y = x @ w.T + bias + down @ b.T, where down = scaling * dropped @ a.T. An absent dropped is x."""

    name, inputs, constants, results = "quantized_lora", "x bias? dropped? a b", "handle", "y down"
    options = "float scaling"

    @staticmethod
    def allocate(x: Tensor, bias: Any, dropped: Any, a: Tensor, b: Tensor, *_: Any, **options: Any) -> list[Tensor]:
        tokens = x.shape[:-1]
        return [x.new_empty((*tokens, b.size(0))), x.new_empty((*tokens, a.size(0)), dtype=work_dtype(x, a, b))]

    @staticmethod
    def forward(*tensors: Any, scaling: float, **options: Any) -> None:
        x, bias, dropped, a, b, handle, y, down = tensors
        _linear_forward(x if dropped is None else dropped, a, None, down, None, **options)
        _linear_forward(x, weights_behind(handle), bias, y, None, **options)
        _linear_forward(down.mul_(scaling), b, None, y, None, beta=1, **options)
        aten.count("dnnb::quantized_lora")

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return "x", "dropped", "a", "b", "handle", "down"

    @staticmethod
    def backward(*tensors: Any, scaling: float, **options: Any) -> None:
        x, _, dropped, a, b, handle, _, down, dy, (dx, dbias, ddropped, da, db) = tensors
        ddown = torch.empty_like(down)
        _linear_backward(down, b, None, dy, ddown, db, dbias, **options)
        ddown.mul_(scaling)
        if dx is not None:
            _linear_backward(x, weights_behind(handle), None, dy, dx, None, None, **options)
        if dropped is None:
            _linear_backward(x, a, None, ddown, dx, da, None, beta_dx=1, **options)
        else:
            _linear_backward(dropped, a, None, ddown, ddropped, da, None, **options)

    @staticmethod
    def formula(*tensors: Any, scaling: float, **options: Any) -> Tensor:
        x, bias, dropped, a, b, handle = tensors
        update = functional.linear(functional.linear(x if dropped is None else dropped, a), b)
        return QuantizedLinear.formula(x, bias, handle, rows=b.size(0)) + update * scaling


@cache
def _is_lora(kind: Any) -> bool:
    """The stand-in for a layer has only the state that _only_adapter checks, so a forward that reads more fails."""

    def on_stand_in(x: Any, base: Any, dropout: Any, a: Any, b: Any, scaling: Any) -> Any:
        layer = SimpleNamespace(base_layer=base, active_adapters=["one"], scaling={"one": scaling}, lora_variant={})
        layer.lora_dropout, layer.lora_A, layer.lora_B = {"one": dropout}, {"one": a}, {"one": b}
        layer.disable_adapters = layer.merged = False
        layer._check_forward_args = lambda x: None
        layer._cast_input_dtype = lambda x, dtype: x.to(dtype)
        return kind.forward(layer, x)

    def formula(x: Any, base: Any, dropout: Any, a: Any, b: Any, scaling: Any) -> Any:
        result = base(x)
        return (result + b(a(dropout(x.to(a.weight.dtype)))) * scaling).to(result.dtype)

    return computes(on_stand_in, formula)


def _only_adapter(layer: Any) -> str | None:
    """Its name, if the layer is a plain LoRA of one adapter, whose parts nothing watches."""
    names = layer.active_adapters
    if layer.disable_adapters or layer.merged or len(names) != 1:
        return None
    name, base = names[0], layer.base_layer
    if name not in layer.lora_A or name in layer.lora_variant or not isinstance(base, QuantizedLayer):
        return None
    a, b = layer.lora_A[name], layer.lora_B[name]
    if not (type(a) is type(b) is nn.Linear and a.bias is b.bias is None):
        return None
    if any(has_hooks(part) or "forward" in vars(part) for part in (base, a, b)):
        return None
    are_plain = may_skip_dispatcher(base.bias, a.weight, b.weight) and isinstance(layer.scaling[name], int | float)
    return name if are_plain else None


def fused_lora(module: Any) -> Forward | None:
    def forward(self: Any, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        is_usual = not args and not kwargs and may_fuse(x) and not torch.is_autocast_enabled("cpu")
        name = _only_adapter(self) if is_usual else None
        if name is None:
            return type(self).forward(self, x, *args, **kwargs)
        base, a, b = self.base_layer, self.lora_A[name].weight, self.lora_B[name].weight
        dropped = _dropped(self.lora_dropout[name], x, a.dtype)
        return QuantizedLora.record(x, base.bias, dropped, a, b, base.weight.handle, scaling=self.scaling[name])

    is_candidate = isinstance(getattr(module, "base_layer", None), QuantizedLayer) and hasattr(module, "lora_A")
    return forward if is_candidate and _is_lora(module.__class__) else None


def _dropped(dropout: nn.Module, x: Tensor, dtype: torch.dtype) -> Tensor | None:
    """None stands for x itself."""
    if type(dropout) is nn.Identity and not has_hooks(dropout):
        return None
    dropped: Tensor = dropout(x.to(dtype))
    return None if dropped is x else dropped
