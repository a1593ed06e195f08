"""The types and shapes of arrays, and new ones from the inputs' library. It never imports PyTorch itself."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol, TypeVar

import numpy as np

from . import _core


class Array(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., object]: ...


A = TypeVar("A", bound=Array)
Shape = tuple[int, ...]

_FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
_DTYPES = _FLOATS | {"s8": "int8", "u8": "uint8", "s32": "int32", "s64": "int64", "bool": "bool"}
_NUMPY_DTYPES = {name: np.dtype("float32" if name == "bf16" else dtype) for name, dtype in _DTYPES.items()}


@cache
def is_tensor(kind: type) -> bool:
    return "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor)


@cache
def _torch_options(dtype: str) -> dict[str, Any]:
    torch = sys.modules["torch"]
    return {"dtype": getattr(torch, _DTYPES[dtype]), "device": torch.device("cpu")}


@cache
def promote(*types: str, integers: str = "f32") -> str:
    """The narrowest floating type that holds each floating one given, or `integers` if none is."""
    floats = _FLOATS.keys() & types
    if len(floats) > 1:
        return "f64" if "f64" in floats else "f32"
    return floats.pop() if floats else integers


def result_type(*arrays: object, integers: str = "f32") -> str:
    return promote(*[_core.describe(x)[0] for x in arrays if x is not None], integers=integers)


def shape_of(array: object) -> Shape:
    return _core.describe(array)[1]


def broadcast_shape(*arrays: object) -> Shape:
    shapes = [shape_of(x) for x in arrays]
    return shapes[0] if len(set(shapes)) == 1 else np.broadcast_shapes(*shapes)


def _viewable(array: Any) -> Any:
    return array if isinstance(array, np.ndarray) or is_tensor(array.__class__) else np.from_dlpack(array)


def with_ones(array: Any, shape: Shape) -> Any:
    """Dimensions of size 1 can be added to any layout with no copy."""
    return _viewable(array).reshape(shape)


def as_bytes(array: Any) -> Any:
    """dnnb has no boolean type, so it gets a view of a boolean array as uint8. Any other array is left as it is."""
    if is_tensor(array.__class__):
        torch = sys.modules["torch"]
        return array.view(torch.uint8) if array.dtype is torch.bool else array
    return _viewable(array).view(np.uint8) if getattr(array, "dtype", None) == np.bool_ else array


def empty(model: Any, shape: Shape, dtype: str) -> Any:
    """A packed array: PyTorch's if the model is, and otherwise NumPy's."""
    if is_tensor(model.__class__):
        return sys.modules["torch"].empty(size=shape, **_torch_options(dtype))
    return np.empty(shape, _NUMPY_DTYPES[dtype])


def outermost_first(strides: Sequence[int]) -> list[int]:
    """The order of the dimensions, whose strides may be symbolic. Those that were expanded go outermost."""
    return sorted(range(len(strides)), key=lambda i: (bool(strides[i] != 0), -strides[i]))


def empty_in_order(model: Any, shape: Shape, dtype: str) -> Any:
    """The same with the model's order of dimensions, which has the same rank."""
    if is_tensor(model.__class__):
        return sys.modules["torch"].empty_permuted(shape, outermost_first(model.stride()), **_torch_options(dtype))
    if isinstance(model, np.ndarray):
        return np.empty_like(model, _NUMPY_DTYPES[dtype], subok=False, shape=shape)
    return empty(model, shape, dtype)


def empty_like(model: Any) -> Any:
    """A floating-point array with the model's shape and order of dimensions."""
    dtype, shape = _core.describe(model)
    if dtype in _FLOATS and is_tensor(model.__class__):
        return sys.modules["torch"].empty_like(model)
    if dtype in _FLOATS and isinstance(model, np.ndarray):
        return np.empty_like(model, subok=False)
    return empty(model, shape, promote(dtype))
