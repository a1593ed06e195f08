"""Makes results in the inputs' library, and keeps PyTorch's rules around a call. It never imports PyTorch itself."""

import sys
from collections.abc import Callable, Mapping, Sequence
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
_DTYPES = _FLOATS | {"s8": "int8", "u8": "uint8", "s32": "int32", "s64": "int64"}
_NUMPY_DTYPES = {name: np.dtype("float32" if name == "bf16" else dtype) for name, dtype in _DTYPES.items()}


@cache
def _is_tensor(kind: type) -> bool:
    return "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor)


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


def empty(model: Any, shape: Shape, dtype: str) -> Any:
    """A packed array: PyTorch's if the model is, and otherwise NumPy's."""
    if _is_tensor(model.__class__):
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, _DTYPES[dtype]), device="cpu")
    return np.empty(shape, _NUMPY_DTYPES[dtype])


def empty_like(model: Any) -> Any:
    """A floating-point array with the model's shape and order of dimensions."""
    dtype, shape = _core.describe(model)
    if dtype in _FLOATS and _is_tensor(model.__class__):
        return sys.modules["torch"].empty_like(model)
    if dtype in _FLOATS and isinstance(model, np.ndarray):
        return np.empty_like(model, subok=False)
    return empty(model, shape, promote(dtype))


def refuse_blending(options: Mapping[str, object]) -> None:
    """For a call that makes its own outputs, which hold nothing to blend with."""
    for name in options:
        if name.startswith("beta") and options[name]:
            raise ValueError(f"{name} blends with what out holds, so it needs out=")


def run(
    operation: Callable[..., None], inputs: Sequence[Any], outputs: Sequence[Any], options: Mapping[str, object]
) -> None:
    arrays = (*inputs, *outputs)
    tensors = [x for x in arrays if _is_tensor(x.__class__)]
    if not tensors:
        operation(*arrays, **options)
        return

    torch = sys.modules["torch"]
    recording = torch.is_grad_enabled()
    for tensor in tensors:
        if recording and tensor.requires_grad:
            raise RuntimeError("a tensor requires grad, which this call does not record: use dnnb.torch or detach()")
        if tensor.is_neg():  # DLPack would show its values with the wrong sign
            raise ValueError("a tensor is a lazily negated view: use resolve_neg()")
    operation(*arrays, **{"threads": torch.get_num_threads(), **options})
    # Autograd must learn that a tensor it saved has changed.
    torch.autograd.graph.increment_version([x for x in outputs if _is_tensor(x.__class__)])
