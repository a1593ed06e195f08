"""What the functions on arrays share: making the outputs that the caller left out.

Where an operation has several gradients, `out` is a tuple with None for each that is not wanted, and an input that no
wanted gradient reads may be given as its shape. Without `out`, every gradient is made, in the layout of its input.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._arrays import A, Array, Shape, empty, empty_like, result_type, shape_of
from ._core import Error

Outputs = Sequence[Array | None] | None
Gradients = tuple[Any, ...]


def refuse_blending(options: Mapping[str, object]) -> None:
    """For a call that makes its own outputs, which hold nothing to blend with."""
    for name in options:
        if name.startswith("beta") and options[name]:
            raise ValueError(f"{name} blends with what out holds, so it needs out=")


def refuse_unsaved(name: str, saved: object, forward: str) -> None:
    if saved is None:
        error = Error(f"{name} is None, but backward needs it: save it in forward, with {forward}(..., {name}=array)")
        error.status = "DNNB_BAD_ARGUMENT"
        raise error


def check_shape(shape: Shape | None, array: Array, name: str = "out") -> None:
    if shape is not None and tuple(shape) != shape_of(array):
        raise ValueError(f"shape is {tuple(shape)}, but {name}'s is {shape_of(array)}")


def run_same_shape(
    operation: Callable[..., None],
    x: A,
    others: Sequence[Array | None],
    out: A | None,
    options: Mapping[str, object],
    also_out: Sequence[Array | None] = (),
) -> A:
    """For an operation whose result has the shape of its first input, x. Its other outputs are the caller's to make."""
    if out is None:
        refuse_blending(options)
        out = empty(x, shape_of(x), result_type(x))
    operation(x, *others, out, *also_out, **options)
    return out


def run_gradients(
    operation: Callable[..., None],
    inputs: Sequence[object],
    models: Sequence[object],
    out: Outputs,
    options: Mapping[str, object],
    also_out: Sequence[Array | None] = (),
) -> Gradients:
    """Without out, each gradient is made like its model, and one whose model is None is left out."""
    if out is None:
        refuse_blending(options)
        out = [None if model is None else empty_like(model) for model in models]
    elif not isinstance(out, tuple | list):  # an array would be taken apart into its rows
        raise TypeError(f"out must be a tuple of {len(models)}, with an array or None for each gradient")
    operation(*inputs, *out, *also_out, **options)
    return tuple(out)


def run_gradient(
    operation: Callable[..., None], inputs: Sequence[object], out: A | None, options: Mapping[str, object]
) -> A:
    """For an operation whose one gradient is its first input's."""
    result: A = run_gradients(operation, inputs, inputs[:1], None if out is None else (out,), options)[0]
    return result
