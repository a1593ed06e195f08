"""Adam, AdamW and SGD on dnnb, in the place of PyTorch's. Each loads the other's state_dict.

They take PyTorch's arguments, and max_norm, which clips by the norm of all the groups' gradients together without
changing those. last_norm then holds that norm. A float16 or bfloat16 parameter is rounded stochastically, and its state
is float32. Parameters may be DTensors, such as FSDP2's.
"""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

import torch

import dnnb

from ._base import WIDE_FLOATS, Group, OnDnnb, Options, Update, count_step

__all__ = ["SGD", "Adam", "AdamW"]

T = TypeVar("T")


def _with_signature_of(theirs: type) -> Callable[[T], T]:
    """For help(), and for libraries that pass only the arguments that a signature has."""
    max_norm = Parameter("max_norm", Parameter.KEYWORD_ONLY, default=None, annotation=float | None)

    def decorate(ours: T) -> T:
        ours.__signature__ = Signature([*signature(theirs).parameters.values(), max_norm])  # type: ignore[attr-defined]
        return ours

    return decorate


class _AdamSteps(OnDnnb):
    def _moment_names(self, group: Group) -> list[str]:
        return ["exp_avg", "exp_avg_sq", "max_exp_avg_sq"] if group["amsgrad"] else ["exp_avg", "exp_avg_sq"]

    def _group_options(self, group: Group) -> Options:
        beta1, beta2 = group["betas"]
        options: Options = {"beta1": float(beta1), "beta2": float(beta2), "epsilon": float(group["eps"])}
        return options | {"coupled_decay": not group.get("decoupled_weight_decay", True)}

    def _advance(self, group: Group, updates: list[Update]) -> list[Options]:
        return [{"step": count_step(self.state[each.parameter])} for each in updates]

    def _call(self, values: list[Any], gradients: list[Any], moments: list[list[Any]], options: Options) -> None:
        means, squares, *largest = moments
        dnnb.adamw_step(values, gradients, means, squares, max_squares=next(iter(largest), None), **options)


@_with_signature_of(torch.optim.Adam)
class Adam(_AdamSteps, torch.optim.Adam):
    """torch.optim.Adam. foreach, fused and capturable are accepted, and change nothing."""


@_with_signature_of(torch.optim.AdamW)
class AdamW(_AdamSteps, torch.optim.AdamW):
    """torch.optim.AdamW. foreach, fused and capturable are accepted, and change nothing."""

    def _check_group(self, group: Group) -> None:
        super()._check_group(group)
        if not group.get("decoupled_weight_decay", True) and group["weight_decay"] != 0:
            raise ValueError("dnnb's AdamW has no decoupled_weight_decay=False: use Adam for that group")


@_with_signature_of(torch.optim.SGD)
class SGD(OnDnnb, torch.optim.SGD):
    """torch.optim.SGD. foreach and fused are accepted, and change nothing.

    A group with float16 or bfloat16 parameters counts its steps in "rounding_step". Without that, a small parameter
    under a steady gradient would draw the same random bits in every step.
    """

    def _moment_names(self, group: Group) -> list[str]:
        return ["momentum_buffer"] if group["momentum"] else []

    def _group_options(self, group: Group) -> Options:
        return {name: float(group[name]) for name in ("momentum", "dampening")} | {"nesterov": bool(group["nesterov"])}

    def _advance(self, group: Group, updates: list[Update]) -> list[Options]:
        step = group.get("rounding_step", 0) + 1
        if any(each.value.dtype not in WIDE_FLOATS for each in updates):
            # torch.distributed.checkpoint takes a step at rate 0 as it saves, which must not change the run.
            group["rounding_step"] = step if group["lr"] != 0 else step - 1
        first, later = {"step": step, "dampening": 0}, {"step": step}
        return [later if each.moments else first for each in updates]

    def _call(self, values: list[Any], gradients: list[Any], moments: list[list[Any]], options: Options) -> None:
        dnnb.sgd_step(values, gradients, next(iter(moments), None), **options)
