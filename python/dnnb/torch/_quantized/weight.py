"""The `weight` of a quantized layer, for code that reads it without calling the layer."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NoReturn, TypeGuard

import torch
from torch import Tensor
from torch.nn import Parameter, functional

from ..._weights import Weights
from .._internals import make_wrapper, tree_leaves, tree_map_only, without_subclasses, written_arguments
from .packed import Packed
from .product import linear, values_behind


def refuse_change() -> NoReturn:
    raise RuntimeError(
        "quantized weights are frozen. To change them, as merging an adapter does, first call "
        "dnnb.torch.dequantize(model); or keep this layer out of quantize() with skip="
    )


class QuantizedWeight(Tensor):
    """A read-only tensor that takes no memory beside the packed weights.

    functional.linear multiplies by those. Any other operator that reads it gets a temporary copy of its values. Its
    views are of this class too, so a write through one is refused, and not lost.
    """

    packed: Packed
    handle: Tensor
    is_whole: bool  # the [out, in] matrix, and no other view of it

    def __new__(cls, packed: Packed, handle: Tensor, layout: Tensor) -> "QuantizedWeight":
        """layout is a meta tensor: a view of a contiguous [out, in]."""
        strides, offset = layout.stride(), layout.storage_offset()
        self: QuantizedWeight = make_wrapper(cls, layout.shape, strides, offset, dtype=layout.dtype, device="cpu")
        self.packed, self.handle = packed, handle
        rows, columns = packed.format.rows, packed.format.columns
        self.is_whole = (layout.shape, strides, offset) == ((rows, columns), (max(columns, 1), 1), 0)
        return self

    @property
    def weights(self) -> Weights:
        """The packed weights, which are [out, in] whatever view of them this is."""
        return self.packed.weights

    def _layout(self) -> Tensor:
        whole = torch.empty(self.packed.format.rows, self.packed.format.columns, dtype=self.dtype, device="meta")
        return whole.as_strided(self.shape, self.stride(), self.storage_offset())

    def _values(self) -> Tensor:
        whole = values_behind(self.handle, self.packed.format.rows, self.packed.format.columns, self.dtype)
        return whole if self.is_whole else whole.as_strided(self.shape, self.stride(), self.storage_offset())

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if func is functional.linear and not kwargs:
            x, w, bias = args[0], args[1], args[2] if len(args) > 2 else None
            if is_packed(w):
                return linear(x, w.packed, w.handle, bias)
        with without_subclasses():
            return func(*args, **(kwargs or {}))

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        kwargs = kwargs or {}
        if any(isinstance(each, cls) for each in tree_leaves(written_arguments(func, args, kwargs))):
            refuse_change()
        if func.is_view and func is not torch.ops.aten.view.dtype:
            base = args[0]
            layouts = func(base._layout(), *args[1:], **kwargs)
            return tree_map_only(Tensor, lambda layout: cls(base.packed, base.handle, layout), layouts)
        args, kwargs = tree_map_only(cls, cls._values, (args, kwargs))
        return func(*args, **kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        """A view may require grad, as one does in peft's DoRA. A layer's own weight would never get it."""
        if name == "data" or (name == "requires_grad" and value and isinstance(self, Parameter)):
            refuse_change()
        super().__setattr__(name, value)

    def requires_grad_(self, requires_grad: bool = True) -> "QuantizedWeight":
        self.requires_grad = requires_grad
        return self

    # For torch.compile, which traces the handle in the place of this tensor.
    def __tensor_flatten__(self) -> tuple[list[str], Any]:
        return ["handle"], (self.packed.format, self.dtype, self.storage_offset())

    @staticmethod
    def __tensor_unflatten__(inner: dict[str, Tensor], context: Any, shape: Any, strides: Any) -> "QuantizedWeight":
        format, dtype, offset = context
        whole = torch.empty(format.rows, format.columns, dtype=dtype, device="meta")
        return QuantizedWeight(Packed(format, None), inner["handle"], whole.as_strided(shape, strides, offset))

    def __reduce_ex__(self, protocol: Any) -> tuple[Callable[..., Tensor], tuple[Any, ...]]:
        return make_weight, (self.packed, self._layout())

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return make_weight(deepcopy(self.packed, memo), self._layout())

    def __repr__(self, *, tensor_contents: Any = None) -> str:  # type: ignore[override]
        return f"QuantizedWeight(size={tuple(self.shape)}, dtype={self.dtype}, {self.packed.format.options()})"


def is_packed(w: Tensor) -> TypeGuard[QuantizedWeight]:
    """Whether a product may take the packed weights in its place."""
    return isinstance(w, QuantizedWeight) and w.is_whole and not w.requires_grad


def make_weight(packed: Packed, layout: Tensor) -> Any:
    """It passes for a Parameter, as transformers requires of the weights that it ties."""
    with torch.inference_mode(False):
        return Parameter(QuantizedWeight(packed, packed.make_handle(), layout), requires_grad=False)
