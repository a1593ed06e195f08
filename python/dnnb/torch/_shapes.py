"""The library lets parameters and labels have extra dimensions of size 1, and the custom operators do not.

Their formulas, which give the higher derivatives, would broadcast such a tensor along another dimension. These checks
refuse only what the library would take, and leave every other wrong shape to its messages.
"""

from collections.abc import Sequence

from torch import Tensor

from .._core import Error


def _bad_shape(message: str) -> Error:
    error = Error(message)
    error.status = "DNNB_BAD_SHAPE"
    return error


def _without_ones(shape: Sequence[int]) -> list[int]:
    return [size for size in shape if size != 1]


def refuse_extra_ones(shape: Sequence[int], **tensors: Tensor | None) -> None:
    for name, x in tensors.items():
        if x is not None and x.shape != tuple(shape) and _without_ones(x.shape) == _without_ones(shape):
            raise _bad_shape(f"{name} is {list(x.shape)}, but must be {list(shape)}")


def refuse_padded_weights(x: Tensor, w: Tensor) -> None:
    if x.ndim == 0 or w.shape[1:] == x.shape[-1:]:
        return
    sizes = _without_ones(w.shape)
    if _without_ones(x.shape[-1:]) in (sizes, sizes[1:]):
        raise _bad_shape(f"x is {list(x.shape)} and w is {list(w.shape)}, but they must be [..., in] and [out, in]")


def refuse_trailing_ones(name: str, x: Tensor | None, whole: Sequence[int]) -> None:
    """For a tensor that broadcasts to the whole."""
    if x is not None and len(whole) <= 2 and x.shape[-2:] == (1, 1) and x.numel() != 1:
        raise _bad_shape(f"{name} is {list(x.shape)}, but must broadcast to {list(whole)}")
