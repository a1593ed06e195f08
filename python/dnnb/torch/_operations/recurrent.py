"""Recurrent layers, under PyTorch. Autograd records a stack one layer at a time."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from ..._core import kernels
from ..._operations.recurrent import GATES, Cell
from ..._options import check_choice
from .._kernels import fuses, needs_gradient, require, require_free_saving
from .._layouts import empty
from .._operator import Operator, Options, apply_whole, result_dtype, work_dtype
from .._shapes import refuse_extra_ones

_recurrent_forward = kernels["dnnb_recurrent_forward"]
_recurrent_backward = kernels["dnnb_recurrent_backward"]

Results = tuple[Tensor, Tensor, Tensor | None]  # y, h and c

_PER_DIRECTION = 4  # the input weights, the hidden weights and their biases, which is PyTorch's order
_PER_LAYER = 2 * _PER_DIRECTION
_SAVED_BESIDE_GATES = 3


def _as_lists(parameters: Sequence[Any], bidirectional: bool) -> list[Sequence[Any]]:
    """A layer's parameters, or their gradients, as the library's four lists."""
    end = _PER_LAYER if bidirectional else _PER_DIRECTION
    return [parameters[kind:end:_PER_DIRECTION] for kind in range(_PER_DIRECTION)]


def _step(cell: Cell, a: Tensor, h: Tensor, c: Tensor, u: Tensor, u_bias: Tensor | None) -> tuple[Tensor, Tensor]:
    """The next h and c. a is the input's share of the gates."""
    b = linear(h, u, u_bias)
    if cell == "lstm":
        i, f, g, o = (a + b).chunk(4, 1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        return o.sigmoid() * c.tanh(), c
    if cell in ("tanh", "relu"):
        return (a + b).tanh() if cell == "tanh" else (a + b).relu(), c
    (a_r, a_z, a_n), (b_r, b_z, b_n) = a.chunk(3, 1), b.chunk(3, 1)
    r, z = (a_r + b_r).sigmoid(), (a_z + b_z).sigmoid()
    b_n = r * b_n if cell == "gru" else linear(r * h, u, u_bias).chunk(3, 1)[2]
    return z * h + (1 - z) * (a_n + b_n).tanh(), c


def _scan(
    cell: Cell, x: Tensor, is_live: Tensor, h: Tensor, c: Tensor, parameters: Sequence[Any], is_reverse: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """One direction of a layer. is_live is [steps, batch, 1], and false past a sequence's end."""
    w, u, w_bias, u_bias = parameters
    order = -1 if is_reverse else 1
    outputs = []
    for a, live in list(zip(linear(x, w, w_bias).unbind(), is_live.unbind(), strict=True))[::order]:
        next_h, next_c = _step(cell, a, h, c, u, u_bias)
        h, c = next_h.where(live, h), next_c.where(live, c)
        outputs.append(h.where(live, 0))
    return torch.stack(outputs[::order]), h, c


class Recurrent(Operator):
    """One layer, in one or both directions. c is empty unless the cell is an LSTM, and saved unless `saves` is set."""

    name = "recurrent"
    inputs = "x h0? c0? w u w_bias? u_bias? reverse_w? reverse_u? reverse_w_bias? reverse_u_bias?"
    constants, results, outputs, opaque = "lengths?", "y h c saved", 3, "saved"
    options = "str cell, bool bidirectional, bool saves"

    @staticmethod
    def allocate(x: Tensor, *others: Any, cell: Cell, bidirectional: bool, saves: bool, **options: Any) -> list[Tensor]:
        _h0, _c0, _w, u, *_, lengths = others
        dtype, directions, units = result_dtype(x, *others), 2 if bidirectional else 1, u.shape[-1]
        batch = x.shape[1:2] if lengths is None else lengths.shape[:1]
        rows = x.shape[0] * x.shape[1] if x.ndim == 3 else x.shape[0]
        planes = GATES[cell] + _SAVED_BESIDE_GATES
        return [
            empty((*x.shape[:-1], directions * units), dtype),
            empty((directions, *batch, units), dtype),
            empty((directions if cell == "lstm" else 0, *batch, units), dtype),
            empty((directions if saves else 0, planes, rows, units), work_dtype(x, *others)),
        ]

    @staticmethod
    def forward(x: Tensor, h0: Any, c0: Any, *others: Any, saves: bool, **options: Any) -> None:
        *parameters, lengths, y, h, c, saved = others
        for first in range(0, _PER_LAYER, _PER_DIRECTION):
            _, u, w_bias, u_bias = parameters[first : first + _PER_DIRECTION]
            if u is not None:
                refuse_extra_ones(u.shape[:1], input_biases=w_bias, hidden_biases=u_bias)
        results = y, h, c if options["cell"] == "lstm" else None, saved if saves else None
        _recurrent_forward(*_as_lists(parameters, options["bidirectional"]), x, lengths, h0, c0, *results, **options)

    @classmethod
    def reads(cls, wanted: Collection[str], options: Options) -> Collection[str]:
        return [*super().reads(wanted, options), "saved"]

    @staticmethod
    def backward(x: Tensor, h0: Any, c0: Any, *others: Any, saves: bool, **options: Any) -> None:
        *parameters, lengths, _y, _h, _c, saved, dy, dh, dc, out = others
        weights = _as_lists(parameters, options["bidirectional"])[:2]
        lists = _as_lists(out[3:], options["bidirectional"])
        dc = dc if options["cell"] == "lstm" else None
        _recurrent_backward(*weights, x, lengths, saved, dy, dh, dc, *out[:3], *lists, **options)

    @staticmethod
    def formula(x: Tensor, h0: Any, c0: Any, *others: Any, cell: Cell, **options: Any) -> tuple[Tensor, ...]:
        *parameters, lengths = others
        is_packed, directions = x.ndim == 2, 2 if options["bidirectional"] else 1
        steps, batch = (int(lengths[0]), len(lengths)) if is_packed else (x.shape[0], x.shape[1])
        ends = torch.full((batch,), steps, device="cpu") if lengths is None else lengths
        is_live = (torch.arange(steps, device="cpu")[:, None] < ends)[..., None]
        if is_packed:
            rows = is_live.flatten().nonzero()[:, 0]
            x = x.new_zeros(steps * batch, x.shape[1]).index_copy(0, rows, x).unflatten(0, (steps, batch))
        x = x.where(is_live, 0)
        zeros = x.new_zeros(directions, batch, parameters[1].shape[1])
        h0, c0 = (zeros if state is None else state for state in (h0, c0))
        halves = parameters[:_PER_DIRECTION], parameters[_PER_DIRECTION:]
        scans = [_scan(cell, x, is_live, h0[i], c0[i], halves[i], is_reverse=i == 1) for i in range(directions)]
        ys, hs, cs = zip(*scans, strict=True)
        y, h = torch.cat(ys, 2), torch.stack(hs)
        y = y.flatten(0, 1).index_select(0, rows) if is_packed else y
        return y, h, torch.stack(cs) if cell == "lstm" else h[:0]


def _run_layers(
    run: Callable[..., tuple[Tensor, ...]],
    x: Tensor,
    lengths: Tensor | None,
    states: Sequence[Tensor | None],
    lists: Sequence[Sequence[Tensor | None]],
    dropout: float,
    options: Options,
) -> Results:
    """`run` is Recurrent's operator, states are h0 and c0, and lists are the library's four."""
    directions = 2 if options["bidirectional"] else 1
    layers = len(lists[0]) // directions
    h0, c0 = [[state] * layers if state is None or layers == 1 else state.split(directions) for state in states]
    hs, cs = [], []
    for layer in range(layers):
        if layer > 0 and dropout:  # x is contiguous, as PyTorch's is, so the mask is the same
            x = torch.dropout(x, dropout, True)
        parameters = [each[layer * directions + i] for i in range(directions) for each in lists]
        parameters += [None] * (_PER_LAYER - len(parameters))
        x, h, c, _ = run(x, h0[layer], c0[layer], *parameters, lengths, **options)
        hs.append(h)
        cs.append(c)
    # Copies have autograd nodes of their own. Without that, a hook on a result that the loss ignores would get None.
    # PyTorch's LSTM does give that to a hook on y.
    if options["cell"] == "lstm":
        return x, torch.cat(hs), torch.cat(cs)
    return x.clone() if x.requires_grad else x, torch.cat(hs), None


def recurrent(
    x: Tensor,
    input_weights: Sequence[Tensor],
    hidden_weights: Sequence[Tensor],
    input_biases: Sequence[Tensor | None] | None = None,
    hidden_biases: Sequence[Tensor | None] | None = None,
    *,
    lengths: Tensor | None = None,
    h0: Tensor | None = None,
    c0: Tensor | None = None,
    cell: Cell = "lstm",
    bidirectional: bool = False,
) -> Results:
    """(y, h, c): the last layer's output at each step, and the final states. c is None unless the cell is "lstm".

    x is [steps, batch, inputs], or with lengths it may be packed as [rows, inputs]. The lists have PyTorch's order of
    gates, and an entry for each layer and direction, with the reverse direction second. h0 and c0 count as zeros.
    """
    check_choice("cell", cell, list(GATES))
    count = len(input_weights)
    if count == 0 or (bidirectional and count % 2 != 0):
        raise ValueError(f"input_weights has {count} tensors, but needs one for each layer and direction")
    biases = [[None] * count if each is None else each for each in (input_biases, hidden_biases)]
    lists: list[Sequence[Tensor | None]] = [input_weights, hidden_weights, *biases]
    if any(each is not None and len(each) != count for each in (*lists, h0, c0)):
        raise ValueError(f"each list, h0 and c0 must have {count} entries, as input_weights has")
    saves = needs_gradient(x, h0, c0, *[parameter for each in lists for parameter in each])
    options = {"cell": cell, "bidirectional": bidirectional, "saves": saves}
    return _run_layers(partial(apply_whole, torch.ops.dnnb.recurrent), x, lengths, (h0, c0), lists, 0, options)


def _run_stack(
    x: Tensor, lengths: Tensor | None, h0: Tensor, c0: Tensor | None, lists: Sequence[Any], options: Options
) -> Results:
    """Every layer in one call, which nothing records."""
    shape, dtype = h0.shape, x.dtype
    y = empty((*x.shape[:-1], shape[2] * (2 if options["bidirectional"] else 1)), dtype)
    h, c = empty(shape, dtype), None if c0 is None else empty(shape, dtype)
    _recurrent_forward(*lists, x, lengths, h0, c0, y, h, c, None, **options)
    return y, h, c


def _safe_to_save(x: Any, is_frozen: bool) -> Any:
    """PyTorch saves a copy of a tensor that is not contiguous, and may save none for weights that are frozen. So the
    caller may change it."""
    if x is None or (x.is_contiguous() and not is_frozen):
        return x
    return x.clone(memory_format=torch.contiguous_format)


def _overloads(*names: str) -> list[str]:
    return [f"{name}.{overload}" for name in names for overload in ("input", "data")]


# A threshold counts steps, and only for a call that goes layer by layer. From so many, on Zen 5, PyTorch's operators
# for each step cost more than autograd's Python for each layer.
@fuses(*_overloads("lstm", "gru"), min_elements=2)
@fuses(*_overloads("rnn_tanh", "rnn_relu"), min_elements=5)
def _run_fused(
    x: Tensor,
    lengths: Tensor | None,
    h0: Tensor,
    c0: Tensor | None,
    parameters: list[Tensor],
    has_biases: bool,
    dropout: float,
    batch_first: bool,
    is_recorded: bool,
    options: Options,
) -> tuple[Tensor, ...]:
    """The kernel has checked every shape and type, since it is too late to decline once a mask is drawn."""
    require(not torch.is_autocast_enabled("cpu"), "autocast")
    each = 4 if has_biases else 2
    lists = [parameters[kind::each] if kind < each else [None] * len(h0) for kind in range(_PER_DIRECTION)]
    if batch_first:
        x = x.transpose(0, 1)
    if is_recorded:
        require_free_saving()
        is_frozen = not all(parameter.requires_grad for parameter in parameters)
        x, h0, c0 = [_safe_to_save(tensor, is_frozen) for tensor in (x, h0, c0)]
    if is_recorded or dropout:
        options["saves"] = is_recorded
        y, h, c = _run_layers(Recurrent.record_whole, x, lengths, (h0, c0), lists, dropout, options)
    else:
        y, h, c = _run_stack(x, lengths, h0, c0, lists, options)
    if batch_first:
        y.transpose_(0, 1)
    return (y, h) if c is None else (y, h, c)
