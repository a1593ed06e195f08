"""LSTM, GRU and plain recurrent layers, stacked and bidirectional: dnnb/recurrent.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from .. import _core
from .._arrays import Array, Shape, empty, empty_like, result_type, shape_of
from .._calls import Gradients, refuse_blending, refuse_unsaved
from .._options import CommonOptions, lists_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

_recurrent_forward = _core.operations["dnnb_recurrent_forward"]
_recurrent_backward = _core.operations["dnnb_recurrent_backward"]

Cell = Literal["lstm", "gru", "tanh", "relu", "gru_reset_first"]
GATES = {"lstm": 4, "gru": 3, "tanh": 1, "relu": 1, "gru_reset_first": 3}


class RecurrentOptions(CommonOptions, total=False):
    cell: Cell
    bidirectional: bool
    beta_dx: float
    beta_dstates: float
    beta_dweights: float


def _empty_states(
    x: Array, hidden_weights: Sequence[Array], lengths: Array | None, dtype: str, cell: Cell
) -> tuple[Any, Any]:
    """Like h and c. The library refuses shapes that do not fit."""
    if len(hidden_weights) == 0:
        raise ValueError("hidden_weights is empty, but needs an array for each layer and direction")
    batch: Shape = shape_of(x)[1:2] if lengths is None else shape_of(lengths)[:1]
    shape = len(hidden_weights), *batch, *shape_of(hidden_weights[0])[-1:]
    return empty(x, shape, dtype), empty(x, shape, dtype) if cell == "lstm" else None


def _check_out(out: object, names: str) -> None:
    # An array would be taken apart into its rows.
    if not isinstance(out, tuple | list) or len(out) != len(names.split(", ")):
        raise TypeError(f"out must be a tuple of ({names}), with None for each that is not wanted")


@lists_options(RecurrentOptions, _recurrent_forward)
def recurrent(
    x: Array,
    input_weights: Sequence[Array],
    hidden_weights: Sequence[Array],
    input_biases: Sequence[Array | None] | None = None,
    hidden_biases: Sequence[Array | None] | None = None,
    *,
    lengths: Array | None = None,
    h0: Array | None = None,
    c0: Array | None = None,
    out: Sequence[Array | None] | None = None,
    saved: Array | None = None,
    **options: Unpack[RecurrentOptions],
) -> tuple[Any, ...]:
    """(y, h, c): the last layer's output at each step, and the final states. c is None unless the cell is "lstm".

    x is [steps, batch, inputs], or with lengths it may be packed as [rows, inputs]. The lists have PyTorch's order of
    gates, and an entry for each layer and direction, with the reverse direction second. h0 and c0 count as zeros.

    saved, if given, receives what the backward pass needs. It is contiguous, [len(input_weights), gates + 3, rows,
    units], and float32, or float64 if any other array is. rows is steps * batch unless x is packed, and there are 4
    gates in an LSTM, 3 in a GRU and otherwise 1.
    """
    if out is None:
        dtype = result_type(x, *input_weights, *hidden_weights, h0, c0)
        h, c = _empty_states(x, hidden_weights, lengths, dtype, options.get("cell", "lstm"))
        width = shape_of(h)[-1] * (2 if options.get("bidirectional") else 1)
        out = empty(x, (*shape_of(x)[:-1], width), dtype), h, c
    _check_out(out, "y, h, c")
    _recurrent_forward(
        input_weights, hidden_weights, input_biases, hidden_biases, x, lengths, h0, c0, *out, saved, **options
    )
    return tuple(out)


@lists_options(RecurrentOptions, _recurrent_backward)
def recurrent_backward(
    x: Array,
    input_weights: Sequence[Array],
    hidden_weights: Sequence[Array],
    dy: Array | None,
    dh: Array | None = None,
    dc: Array | None = None,
    *,
    lengths: Array | None = None,
    saved: Array | None = None,
    out: Sequence[Array | Sequence[Array | None] | None] | None = None,
    **options: Unpack[RecurrentOptions],
) -> Gradients:
    """(dx, dh0, dc0, dinput_weights, dhidden_weights, dinput_biases, dhidden_biases). The last four are lists.

    saved is the forward pass's. Any of dy, dh and dc that is None counts as zeros.
    """
    refuse_unsaved("saved", saved, "recurrent")
    if out is None:
        refuse_blending(options)
        dtype = result_type(x, *input_weights, *hidden_weights)
        dh0, dc0 = _empty_states(x, hidden_weights, lengths, dtype, options.get("cell", "lstm"))
        both = input_weights, hidden_weights
        dweights = [[empty_like(w) for w in weights] for weights in both]
        dbiases = [[empty(w, shape_of(w)[:1], result_type(w)) for w in weights] for weights in both]
        out = [empty_like(x), dh0, dc0, *dweights, *dbiases]
    _check_out(out, "dx, dh0, dc0, dinput_weights, dhidden_weights, dinput_biases, dhidden_biases")
    _recurrent_backward(input_weights, hidden_weights, x, lengths, saved, dy, dh, dc, *out, **options)
    return tuple(out)
