"""A quantized layer's entries in a state_dict. docs/compatibility.md lists the versions."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..._weights import Weights
from .packed import Format, Packed

VERSION = 1

# The header is a tensor, since safetensors keeps nothing else. It takes the key of the floating-point weights, so a
# layer that is not quantized fails on its shape, where a missing key might leave that layer with random weights.
HEADER, CODES, SCALES, ZERO_POINTS = "weight", "weight_codes", "weight_scales", "weight_zero_points"

_DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def keys_of(format: Format) -> list[str]:
    return [HEADER, CODES, SCALES, ZERO_POINTS] if format.asymmetric else [HEADER, CODES, SCALES]


def save(packed: Packed) -> dict[str, Tensor]:
    codes, scales, zero_points = packed.weights.codes()
    entries = {
        HEADER: torch.tensor([VERSION, *packed.format], device="cpu"),
        CODES: torch.from_numpy(codes),
        SCALES: torch.from_numpy(scales).to(_DTYPES[packed.weights.dtype]),
    }
    if zero_points is not None:
        entries[ZERO_POINTS] = torch.from_numpy(zero_points)
    return entries


def load(format: Format, entries: Mapping[str, Any]) -> Weights:
    """Raises ValueError, unless the entries are whole and have this format."""
    for key, value in entries.items():
        if not isinstance(value, Tensor) or value.is_meta:
            raise ValueError(f"{key} must be a tensor with values")
    if HEADER in entries:
        _check_header(format, entries[HEADER])
    if missing := [key for key in keys_of(format) if key not in entries]:
        raise ValueError(f"{' and '.join(missing)} must be loaded together with {' and '.join(entries)}")
    codes = entries[CODES]
    shape = [format.rows, (format.columns * format.bits + 7) // 8]
    if codes.dtype != torch.uint8 or list(codes.shape) != shape:
        raise ValueError(f"{CODES} is {list(codes.shape)} of {codes.dtype}, but must be {shape} of torch.uint8")
    arrays = [entries[key].detach().cpu() for key in keys_of(format)[1:]]
    return Weights.from_codes(*arrays, bits=format.bits, group=format.group, columns=format.columns)


def _check_header(format: Format, header: Tensor) -> None:
    if header.is_floating_point() and header.ndim == 2:
        raise ValueError("the stored weights are not quantized: load them before quantize()")
    if header.dtype != torch.int64 or header.ndim != 1 or len(header) == 0:
        raise ValueError(f"{HEADER} is {list(header.shape)} of {header.dtype}, but must be a header of torch.int64")
    version, *fields = header.tolist()
    if version > VERSION:
        raise ValueError(f"the stored format has version {version}, and this dnnb reads up to {VERSION}: upgrade dnnb")
    if version < 1 or len(fields) != len(format):
        raise ValueError(f"{HEADER} is {header.tolist()}, which is no header of dnnb's")
    if Format(*fields) != format:
        raise ValueError(f"the stored weights are {Format(*fields)}, but this layer's are {format}")
