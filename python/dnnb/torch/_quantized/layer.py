"""What a linear layer becomes. It changes class in place, so it keeps its hooks, its attributes and all its parents."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from .._kernels import FLOATS
from . import state
from .packed import Packed
from .product import linear
from .weight import QuantizedWeight, make_weight, refuse_change


class QuantizedLayer(nn.Module):
    """Goes before a layer's own class, which stays a base, since peft and transformers choose by isinstance.

    weight is a plain attribute. As a parameter or a buffer, optimizers and DistributedDataParallel would write to it.
    """

    float_class: ClassVar[type[nn.Module]]
    weight: QuantizedWeight
    bias: Tensor | None

    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight
        return linear(input, weight.packed, weight.handle, self.bias)

    def extra_repr(self) -> str:
        return ", ".join(filter(None, [super().extra_repr(), self.weight.packed.format.options()]))

    def __setattr__(self, name: str, value: Any) -> None:
        """transformers ties layers again by assigning one's weight to the other."""
        if name != "weight":
            super().__setattr__(name, value)
        elif isinstance(value, QuantizedWeight) and not value.requires_grad and _have_one_layout(value, self.weight):
            vars(self)[name] = value
        else:
            refuse_change()

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """What to(), half() and the like call. They change the type that weight shows, and never the codes."""
        probe = fn(torch.empty(0, dtype=self.weight.dtype, device="cpu"))
        if not probe.is_cpu or probe.dtype not in FLOATS:
            raise RuntimeError(
                f"a quantized layer cannot become {probe.dtype} on {probe.device}: call dnnb.torch.dequantize(model)"
            )
        if probe.dtype != self.weight.dtype:
            _show_weight(self, self.weight.packed, probe.dtype)
        return super()._apply(fn, recurse)  # type: ignore[no-untyped-call]

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        destination.update({prefix + key: value for key, value in state.save(self.weight.packed).items()})
        super()._save_to_state_dict(destination, prefix, keep_vars)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        metadata: Any,
        strict: bool,
        missing: list[str],
        unexpected: list[str],
        errors: list[str],
    ) -> None:
        """A layer that refuses its entries keeps its weights and its bias."""
        packed = self.weight.packed
        keys = state.keys_of(packed.format)
        entries = {key: state_dict[prefix + key] for key in keys if prefix + key in state_dict}
        if entries:
            try:
                packed.weights = state.load(packed.format, entries)
            except ValueError as error:
                errors.append(f"{prefix[:-1] or 'the quantized layer'}: {error}")
                return
        elif strict:
            missing += [prefix + key for key in keys]
        others = {key: value for key, value in state_dict.items() if key.removeprefix(prefix) not in entries}
        super()._load_from_state_dict(others, prefix, metadata, strict, missing, unexpected, errors)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """A class that is made at run time has no name for pickle to find."""
        return _new_layer, (self.float_class,), self.__getstate__()  # type: ignore[no-untyped-call]


@cache
def _quantized_class(kind: type[nn.Module]) -> type[QuantizedLayer]:
    return type(f"Quantized{kind.__name__}", (QuantizedLayer, kind), {"float_class": kind})


def _new_layer(kind: Any) -> QuantizedLayer:
    return object.__new__(_quantized_class(kind))


def _have_one_layout(a: QuantizedWeight, b: QuantizedWeight) -> bool:
    return (a.shape, a.stride(), a.packed.format) == (b.shape, b.stride(), b.packed.format)


def is_transposed(layer: nn.Module) -> bool:
    """transformers' Conv1D has weights of [in, out]."""
    return not isinstance(layer, nn.Linear)


def _show_weight(layer: nn.Module, packed: Packed, dtype: torch.dtype) -> None:
    layout = torch.empty(packed.format.rows, packed.format.columns, dtype=dtype, device="meta")
    vars(layer)["weight"] = make_weight(packed, layout.T if is_transposed(layer) else layout)


def make_quantized(layer: Any, packed: Packed) -> None:
    dtype = layer.weight.dtype
    del layer.weight
    layer.__class__ = _quantized_class(layer.__class__)
    _show_weight(layer, packed, dtype)


def make_float(layer: Any, weight: nn.Parameter) -> None:
    """The weight goes first among the parameters, where it was."""
    others = dict(layer.named_parameters(recurse=False, remove_duplicate=False))
    for name in "weight", *others:
        delattr(layer, name)
    layer.__class__ = layer.float_class
    for name, parameter in {"weight": weight, **others}.items():
        layer.register_parameter(name, parameter)
