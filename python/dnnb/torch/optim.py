"""AdamW and SGD on dnnb, in the place of PyTorch's. Each loads the other's state_dict.

They take PyTorch's arguments, and max_norm, which clips by the norm of all the groups' gradients together without
changing those. The state of a float16 or bfloat16 parameter is float32.
"""

from collections import defaultdict
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

import torch
from torch import Tensor

import dnnb

from ._kernels import FLOATS
from ._operator import work_dtype

__all__ = ["SGD", "AdamW"]

_NORM_EPSILON = 1e-6  # as in clip_grad_norm_

T = TypeVar("T")
Group = dict[str, Any]


def _zeros_for(parameter: Tensor) -> Tensor:
    return torch.zeros_like(parameter, dtype=work_dtype(parameter))


def _check(parameter: Tensor) -> None:
    assert parameter.grad is not None
    if not parameter.is_cpu or parameter.dtype not in FLOATS or parameter.grad.layout != torch.strided:
        found = f"{parameter.dtype} on {parameter.device} with a {parameter.grad.layout} gradient"
        raise TypeError(f"dnnb's optimizers take real floating-point CPU parameters with dense gradients, not {found}")


class _OnDnnb(torch.optim.Optimizer):
    def __init__(self, *args: Any, max_norm: float | None = None, **kwargs: Any) -> None:
        if max_norm is not None and not max_norm > 0:
            raise ValueError(f"max_norm is {max_norm}, but must be above 0, or None")
        if kwargs.get("differentiable"):
            raise ValueError("dnnb's optimizers are not differentiable")
        super().__init__(*args, **kwargs)
        self.max_norm = max_norm
        self._step_supports_amp_scaling = False  # which fused=True sets: GradScaler is to unscale the gradients itself

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"max_norm": self.max_norm}

    def add_param_group(self, param_group: Group) -> None:
        if "max_norm" in param_group:
            raise ValueError("max_norm is for all the groups together, so give it to the optimizer")
        super().add_param_group(param_group)
        parameters = self.param_groups[-1]["params"]
        if len(set(parameters)) < len(parameters):
            self.param_groups.pop()
            raise ValueError("a group lists a parameter twice; list tied weights once")

    def _widen_state(self, loaded: dict[str, Any]) -> None:
        for group, saved in zip(self.param_groups, loaded["param_groups"], strict=True):
            for parameter, key in zip(group["params"], saved["params"], strict=True):
                for name, value in loaded["state"].get(key, {}).items():
                    if isinstance(value, Tensor):
                        dtype = value.dtype if name == "step" else work_dtype(parameter)
                        self.state[parameter][name] = value.detach().to("cpu", dtype, copy=True)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """PyTorch rounds the state to the parameters' types. That is undone between the user's two kinds of hook."""
        loaded: dict[str, Any] = {}
        with (
            self.register_load_state_dict_pre_hook(lambda _, edited: loaded.update(edited)),
            self.register_load_state_dict_post_hook(lambda _: self._widen_state(loaded), prepend=True),
        ):
            super().load_state_dict(state_dict)

    def _update(self, group: Group, parameters: list[Any], **options: Any) -> None:
        raise NotImplementedError

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient. A closure runs first, and its loss is returned."""
        with torch.enable_grad():
            loss = closure() if closure else None
        groups = [[each for each in group["params"] if each.grad is not None] for group in self.param_groups]
        everything = [parameter for parameters in groups for parameter in parameters]
        for parameter in everything:
            _check(parameter)
        with torch.no_grad():
            scale = 1.0
            if self.max_norm:
                norm = dnnb.global_norm([parameter.grad for parameter in everything])
                scale = min(self.max_norm / (norm + _NORM_EPSILON), 1.0)  # which keeps NaN
            for group, parameters in zip(self.param_groups, groups, strict=True):
                options = {"learning_rate": float(group["lr"]), "weight_decay": float(group["weight_decay"])}
                self._update(group, parameters, gradient_scale=-scale if group["maximize"] else scale, **options)
        return loss


def _with_signature_of(theirs: type) -> Callable[[T], T]:
    """For help(), and for libraries that pass only the arguments that a signature has."""
    max_norm = Parameter("max_norm", Parameter.KEYWORD_ONLY, default=None, annotation=float | None)

    def decorate(ours: T) -> T:
        ours.__signature__ = Signature([*signature(theirs).parameters.values(), max_norm])  # type: ignore[attr-defined]
        return ours

    return decorate


@_with_signature_of(torch.optim.AdamW)
class AdamW(_OnDnnb, torch.optim.AdamW):
    """torch.optim.AdamW. foreach, fused and capturable are accepted, and change nothing."""

    def _update(self, group: Group, parameters: list[Any], **options: Any) -> None:
        names = ["exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * group["amsgrad"]]
        by_step = defaultdict(list)
        for parameter in parameters:
            state = self.state[parameter]
            if not state:
                state.update({name: _zeros_for(parameter) for name in names}, step=torch.zeros((), dtype=torch.float32))
            by_step[int(state["step"]) + 1].append(parameter)
        options |= {"beta1": float(group["betas"][0]), "beta2": float(group["betas"][1]), "epsilon": group["eps"]}
        for step, values in by_step.items():
            means, squares, *largest = ([self.state[each][name] for each in values] for name in names)
            gradients = [each.grad for each in values]
            dnnb.adamw_step(
                values, gradients, means, squares, max_squares=next(iter(largest), None), step=step, **options
            )
            torch._foreach_add_([self.state[each]["step"] for each in values], 1)


@_with_signature_of(torch.optim.SGD)
class SGD(_OnDnnb, torch.optim.SGD):
    """torch.optim.SGD. foreach and fused are accepted, and change nothing."""

    def _update(self, group: Group, parameters: list[Any], **options: Any) -> None:
        if not group["momentum"]:
            dnnb.sgd_step(parameters, [each.grad for each in parameters], **options)
            return
        by_dampening = defaultdict(list)
        for parameter in parameters:
            is_new = self.state[parameter].get("momentum_buffer") is None
            if is_new:
                self.state[parameter]["momentum_buffer"] = _zeros_for(parameter)
            by_dampening[0 if is_new else group["dampening"]].append(parameter)
        options |= {"momentum": group["momentum"], "nesterov": group["nesterov"]}
        for dampening, values in by_dampening.items():
            velocities = [self.state[each]["momentum_buffer"] for each in values]
            dnnb.sgd_step(values, [each.grad for each in values], velocities, dampening=dampening, **options)
