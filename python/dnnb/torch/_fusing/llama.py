"""The RMS norm, gating and rotary embedding that transformers' Llama has, and many of its other models copy."""

from functools import cache, partial
from inspect import unwrap
from types import CellType, FunctionType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._operations.activation import NEGATIVE_SLOPE
from .._formulas import Forward, computes
from .._internals import has_hooks
from .._operations.gated_activation import GatedActivation
from .._operations.layer_norm import LayerNorm
from .._operations.rotary import Rotary
from .calls import may_fuse


def fused_rms_norm(module: nn.Module) -> Forward | None:
    def formula(self: Any, x: Any) -> Any:
        dtype = x.dtype
        x = x.to(torch.float32)
        variance = x.pow(2).mean(-1, keepdim=True)
        x = x * torch.rsqrt(variance + self.variance_epsilon)
        return self.weight * x.to(dtype)

    def forward(self: Any, hidden_states: Tensor) -> Any:
        x, weight = hidden_states, self.weight
        if may_fuse(x, weight) and (weight.dtype, weight.shape) == (x.dtype, x.shape[-1:]):
            return LayerNorm.record(x, weight, None, axis=-1, epsilon=self.variance_epsilon, rms=True)
        return type(self).forward(self, x)

    return forward if hasattr(module, "variance_epsilon") and computes(type(module).forward, formula) else None


def fused_gating(module: nn.Module) -> Forward | None:
    def formula(self: Any, x: Any) -> Any:
        return self.down_proj(self.act_fn(self.gate_proj(x)) * self.up_proj(x))

    def forward(self: Any, x: Tensor) -> Any:
        if not may_fuse(x) or type(self.act_fn) is not activation or has_hooks(self.act_fn):
            return type(self).forward(self, x)
        gate, up = self.gate_proj(x), self.up_proj(x)
        if may_fuse(gate, up) and gate.shape == up.shape:
            return self.down_proj(GatedActivation.record(gate, up, activation="silu", negative_slope=NEGATIVE_SLOPE))
        return self.down_proj(self.act_fn(gate) * up)

    activation: Any = type(getattr(module, "act_fn", None))
    return forward if _is_silu(activation) and computes(type(module).forward, formula) else None


@cache
def _is_silu(kind: type) -> bool:
    return kind is nn.SiLU or (issubclass(kind, nn.Module) and computes(kind.forward, lambda _, x: functional.silu(x)))


_ROTATE = "apply_rotary_pos_emb"


def fused_rotary(module: nn.Module) -> Forward | None:
    """Attention calls a function of its Python module. Other models share that, so this runs a copy of forward in which
    the name has another meaning."""

    def formula(q: Any, k: Any, cos: Any, sin: Any) -> Any:
        def turned(x: Any) -> Any:
            first, second = x[..., : x.shape[-1] // 2], x[..., x.shape[-1] // 2 :]
            return torch.cat((-second, first), dim=-1)

        cos, sin = cos.unsqueeze(1), sin.unsqueeze(1)
        return q * cos + turned(q) * sin, k * cos + turned(k) * sin

    def forward(self: Any, *args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_compiling():
            return type(self).forward(self, *args, **kwargs)
        return rewritten(self, *args, **kwargs)

    body = unwrap(type(module).forward)
    if not isinstance(body, FunctionType) or _ROTATE not in body.__code__.co_names:
        return None
    own: Any = body.__globals__.get(_ROTATE)
    rewritten: Any = computes(own, formula) and _with_global(type(module).forward, _ROTATE, partial(_rotate, own))
    return forward if rewritten else None


def _rotate(own: Forward, *args: Any, **kwargs: Any) -> Any:
    if kwargs or len(args) != 4 or not may_fuse(*args):
        return own(*args, **kwargs)
    q, k, cos, sin = args
    if not (_is_table(cos, q, k) and _is_table(sin, q, k) and cos.shape == sin.shape):
        return own(*args)
    cos, sin = (table[:, None, :, : table.shape[-1] // 2] for table in (cos, sin))
    return tuple(Rotary.record(x, cos, sin, pairing="halves") for x in (q, k))


def _is_table(table: Tensor, *heads: Tensor) -> bool:
    """Whether it is [batch, positions, depth], and gives both elements of a pair one angle."""
    fits = table.ndim == 3 and all(
        x.ndim == 4 and x.dtype == table.dtype and x.shape[2:] == table.shape[1:] and len(table) in (1, len(x))
        for x in heads
    )
    half = table.shape[-1] // 2
    return fits and not table.requires_grad and torch.equal(table[..., :half], table[..., half:])


def _with_global(function: Any, name: str, value: object) -> Forward | None:
    """A copy of the function, and of its decorators, that sees this value under the name."""
    if not isinstance(function, FunctionType):
        return None
    names, cells = function.__globals__, list(function.__closure__ or ())
    if wrapped := getattr(function, "__wrapped__", None):
        inner, place = _with_global(wrapped, name, value), CellType(wrapped)
        if not inner or place not in cells:
            return None
        cells[cells.index(place)] = CellType(inner)
    else:
        names = names | {name: value}
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, tuple(cells))
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
