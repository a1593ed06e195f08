"""A reduction's axis=, for arrays and under PyTorch."""

from collections.abc import Sequence
from numbers import Integral

from ._arrays import Shape

Axes = int | Sequence[int]


def refuse_axis_as_shape(shape: object, axis: object, verb: str = "sum", place: str = "second") -> None:
    """NumPy's and PyTorch's reductions have the axis in that place."""
    if isinstance(shape, Integral) or getattr(shape, "ndim", None) == 0:
        raise TypeError(f"the {place} argument is the result's shape; to {verb} along an axis, write axis={shape}")
    if axis is not None and shape not in (None, ()):
        raise TypeError("give either the result's shape or axis=, not both")


def shapes_without(shape: Sequence[int], axis: Axes) -> tuple[Shape, Shape]:
    """The shape of a reduction along axis: with a size of 1 there, and with those dimensions dropped."""
    rank = len(shape)
    axes = list(axis) if isinstance(axis, Sequence) else [axis]
    if not all(isinstance(each, Integral) for each in axes):
        raise ValueError(f"axis is {axis!r}, but must be an integer or several")
    if not all(-rank <= each < rank for each in axes):
        raise ValueError(f"axis is {axis!r}, but x has {rank} dimensions")
    summed = {each % rank for each in axes}
    if len(summed) < len(axes):
        raise ValueError(f"axis is {axis!r}, which repeats a dimension")
    kept = tuple(1 if i in summed else size for i, size in enumerate(shape))
    return kept, tuple(size for i, size in enumerate(shape) if i not in summed)
