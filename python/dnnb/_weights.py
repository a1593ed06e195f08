"""A linear layer's weights, packed once and used many times: dnnb/weights.h."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import A, Array, empty, shape_of

Nibbles = Literal["adjacent", "split"]

_copy = _core.operations["dnnb_copy"]


class _Info(NamedTuple):
    shape: tuple[int, int]
    bits: int
    group: int
    groups: int
    nbytes: int
    dtype: str
    zero_point_dtype: str | None


class Codes(NamedTuple):
    """Quantized weights in a layout that is the same on every CPU. Two 4-bit numbers share a byte, the first in its low
    bits. NumPy has no bfloat16, so float32 takes its place."""

    codes: NDArray[np.uint8]  # [out, ceil(in * bits / 8)]
    scales: NDArray[Any]  # [out, groups]
    zero_points: NDArray[Any] | None  # [out, ceil(groups * bits / 8)] of uint8, or [out, groups] of floats


class Weights(_core.Weights):
    """A packed copy of w, which is [out, in] of float32, float16 or bfloat16. It never changes.

    With bits=4 or 8 it is quantized. Each `group` of weights in a row, or else each whole row, has a scale, and if
    asymmetric a zero point. linear, linear_cross_entropy and their backward functions take it as w.
    """

    def __new__(
        cls, w: Array, *, bits: int | None = None, group: int | None = None, asymmetric: bool = False, threads: int = 0
    ) -> Weights:
        return cls._create(w, bits or 0, group or 0, asymmetric, threads)

    @classmethod
    def from_codes(
        cls,
        codes: Array,
        scales: Array,
        zero_points: Array | None = None,
        *,
        bits: int,
        group: int | None = None,
        columns: int | None = None,
        nibbles: Nibbles = "adjacent",
        threads: int = 0,
    ) -> Weights:
        """The weights (codes - zero_points) * scales, exactly. The arrays are as codes() returns them, or:

        codes may be [out, groups, group * bits / 8], and with 8 bits may be int8.
        columns, the length of a row, is needed if the codes are filled up to a whole byte or group.
        nibbles="split" says that a byte holds codes j and j + group / 2 of a group, as in GGUF.
        Absent zero points are the middle code: 8, 128, or for int8, 0.
        """
        if columns is None:
            columns = int(np.prod(shape_of(codes)[1:])) * (2 if bits == 4 else 1)
        return cls._create_from_codes(codes, scales, zero_points, bits, group or 0, columns, nibbles, threads)

    @property
    def _info(self) -> _Info:
        return _Info(*self._get_info())

    @property
    def shape(self) -> tuple[int, int]:
        """(out, in)"""
        return self._info.shape

    @property
    def bits(self) -> int | None:
        """None unless the weights are quantized."""
        return self._info.bits or None

    @property
    def group(self) -> int | None:
        """How many weights share a scale. None unless they are quantized."""
        return self._info.group or None

    @property
    def dtype(self) -> str:
        """ "f32", "f16" or "bf16": the type of the scales, or of weights that are not quantized."""
        return self._info.dtype

    @property
    def nbytes(self) -> int:
        """The memory that the weights hold."""
        return self._info.nbytes

    def codes(self) -> Codes:
        """(codes, scales, zero_points) of quantized weights, as new NumPy arrays."""
        (rows, columns), bits, _, groups, _, dtype, zero_point_dtype = self._info
        zero_points = None
        if zero_point_dtype:
            length = _bytes_for(groups, bits) if zero_point_dtype == "u8" else groups
            zero_points = empty(None, (rows, length), zero_point_dtype)
        codes = empty(None, (rows, _bytes_for(columns, bits)), "u8")
        result = Codes(codes, empty(None, (rows, groups), dtype), zero_points)
        self._get_codes(*result)
        return result

    @overload
    def dequantize(self) -> NDArray[np.float32]: ...
    @overload
    def dequantize(self, *, out: A) -> A: ...
    def dequantize(self, *, out: Any = None) -> Any:
        """The weights' values: in out, which has any floating-point type and strides, or as float32 for NumPy."""
        if out is None:
            out = empty(None, self.shape, "f32")
        _copy(self, out)
        return out

    def __reduce__(self) -> tuple[Callable[..., Weights], tuple[Any, ...]]:
        """The packed layout depends on the CPU, so it is never stored."""
        info = self._info
        if not info.bits:
            return _restore_values, (_stored(self.dequantize(out=empty(None, info.shape, info.dtype)), info.dtype),)
        codes, scales, zero_points = self.codes()
        floats = _stored(scales, info.dtype), _stored(zero_points, info.zero_point_dtype)
        return _restore_codes, (codes, *floats, info.bits, info.group if info.groups > 1 else None, info.shape[1])

    def __repr__(self) -> str:
        return f"Weights(shape={self.shape}, bits={self.bits}, group={self.group}, dtype={self.dtype!r})"


def _bytes_for(count: int, bits: int) -> int:
    return (count * bits + 7) // 8


class _Bfloat16:
    """Float32 values that bfloat16 holds exactly, as an array of that type."""

    def __init__(self, values: NDArray[np.float32]) -> None:
        self.bits = (values.view(np.uint32) >> 16).astype(np.uint16)

    def __dlpack__(self) -> object:
        return _core.relabel_as_bf16(self.bits.__dlpack__())


def _stored(array: Any, dtype: str | None) -> Any:
    return _Bfloat16(array) if dtype == "bf16" else array


# Pickles name these two, and the class above.
def _restore_values(values: Array) -> Weights:
    return Weights(values)


def _restore_codes(
    codes: Array, scales: Array, zero_points: Any, bits: int, group: int | None, columns: int
) -> Weights:
    return Weights.from_codes(codes, scales, zero_points, bits=bits, group=group, columns=columns)
