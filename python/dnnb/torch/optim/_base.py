"""What the optimizers share: the checks, the order of a step, clipping, and the state_dict."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor

from .._operator import work_dtype
from ._tensors import WHOLE, Sharding, local_gradient, local_state, local_value, norm_over_ranks, sharding_of

Group = dict[str, Any]
Options = dict[str, Any]
StateDict = dict[str, Any]

WIDE_FLOATS = torch.float32, torch.float64
_FLOAT32_COUNTS_TO = 2**24


@dataclass(slots=True)
class Update:
    """One parameter's part in a step. The tensors besides the parameter are this process's plain ones."""

    parameter: Tensor
    sharding: Sharding
    value: Tensor
    gradient: Tensor
    moments: dict[str, Tensor]  # those that it has so far


def _step_tensor(steps: int) -> Tensor:
    """PyTorch's float32, for as long as that can count."""
    return torch.tensor(steps, dtype=torch.float32 if steps < _FLOAT32_COUNTS_TO else torch.float64, device="cpu")


def count_step(state: dict[str, Any]) -> int:
    """Returns this step's number. A count that was cast to a narrow type would stop, so it is replaced."""
    counter = state.get("step", 0)
    step = int(counter) + 1
    if isinstance(counter, Tensor) and counter.dtype in WIDE_FLOATS and step < _FLOAT32_COUNTS_TO:
        counter.fill_(step)
    else:
        state["step"] = _step_tensor(step)
    return step


def _restored(name: str, saved: Any, parameter: Tensor) -> Any:
    if name == "step":
        return _step_tensor(int(saved))
    if isinstance(saved, Tensor):
        return saved.detach().to("cpu", work_dtype(parameter), copy=True)
    return deepcopy(saved)


def _check_max_norm(max_norm: float | None) -> None:
    if max_norm is not None and not max_norm > 0:
        raise ValueError(f"max_norm is {max_norm}, but must be above 0, or None")


def _saved_max_norm(groups: list[Group]) -> float | None:
    found: set[float] = {group["max_norm"] for group in groups if group.get("max_norm") is not None}
    if len(found) > 1:
        raise ValueError(f"max_norm is for all the groups together, but the state_dict has {sorted(found)}")
    max_norm = next(iter(found), None)
    _check_max_norm(max_norm)
    return max_norm


def _runs(updates: list[Update], options: list[Options]) -> Iterator[tuple[list[Update], Options]]:
    """Neighbours that have the same options can be one call."""
    for own_options, alike in groupby(zip(updates, options, strict=True), key=itemgetter(1)):
        yield [update for update, _ in alike], own_options


class OnDnnb(torch.optim.Optimizer):
    last_norm: float | None = None
    """With max_norm, the norm of the latest step's gradients before they were clipped."""

    def __init__(self, *args: Any, max_norm: float | None = None, **kwargs: Any) -> None:
        _check_max_norm(max_norm)
        super().__init__(*args, **kwargs)
        self.max_norm = max_norm
        self._step_supports_amp_scaling = False  # which fused=True sets: GradScaler is to unscale the gradients itself

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"max_norm": self.max_norm}

    # What each optimizer supplies.

    def _moment_names(self, group: Group) -> list[str]:
        raise NotImplementedError

    def _group_options(self, group: Group) -> Options:
        raise NotImplementedError

    def _advance(self, group: Group, updates: list[Update]) -> list[Options]:
        """Counts the step, and returns the options that are each parameter's own."""
        raise NotImplementedError

    def _call(self, values: list[Any], gradients: list[Any], moments: list[list[Any]], options: Options) -> None:
        raise NotImplementedError

    # Groups.

    def _check_group(self, group: Group) -> None:
        if group.get("differentiable"):
            raise ValueError("dnnb's optimizers are not differentiable")
        if "max_norm" in group:
            raise ValueError("max_norm is for all the groups together, so give it to the optimizer")

    def add_param_group(self, param_group: Group) -> None:
        super().add_param_group(param_group)
        group = self.param_groups.pop()
        self._check_group(group)
        if len(set(group["params"])) < len(group["params"]):
            raise ValueError("a group lists a parameter twice; list tied weights once")
        self.param_groups.append(group)

    # The state_dict.

    def state_dict(self) -> StateDict:
        """PyTorch's, with any max_norm in every group, where PyTorch's optimizers and checkpoints carry it along."""

        def add_max_norm(_: object, saved: StateDict) -> None:
            if self.max_norm is not None:
                for group in saved["param_groups"]:
                    group["max_norm"] = float(self.max_norm)

        with self.register_state_dict_post_hook(add_max_norm, prepend=True):
            return super().state_dict()

    def load_state_dict(self, state_dict: StateDict) -> None:
        """A state_dict without max_norm leaves this optimizer's as it is."""
        # PyTorch would round the state to the parameters' types, so it loads only the groups. The rest is done after
        # the user's pre-hooks and before their post-hooks.
        held_back: dict[str, Any] = {}

        def hold_back(_: object, saved: StateDict) -> StateDict:
            groups = [{k: v for k, v in group.items() if k != "max_norm"} for group in saved["param_groups"]]
            for group in groups:
                OnDnnb._check_group(self, group)  # AdamW.__setstate__ resets the option that AdamW refuses
            keys = chain.from_iterable(group["params"] for group in groups)
            parameters = chain.from_iterable(group["params"] for group in self.param_groups)
            others = dict(saved["state"])
            held_back["max_norm"] = _saved_max_norm(saved["param_groups"]) or self.max_norm
            held_back["state"] = {
                parameter: {name: _restored(name, value, parameter) for name, value in others.pop(key).items()}
                for key, parameter in zip(keys, parameters, strict=False)  # PyTorch reports lengths that differ
                if key in others
            }
            return saved | {"state": others, "param_groups": groups}

        def restore(_: object) -> None:
            self.max_norm = held_back["max_norm"]
            self.state.update(held_back["state"])

        with (
            self.register_load_state_dict_pre_hook(hold_back),
            self.register_load_state_dict_post_hook(restore, prepend=True),
        ):
            super().load_state_dict(state_dict)

    # A step.

    def _checked_options(self, group: Group) -> Options:
        self._check_group(group)
        options = self._group_options(group) | {
            "learning_rate": float(group["lr"]),
            "weight_decay": float(group["weight_decay"]),
            "gradient_scale": -1 if group["maximize"] else 1,
            "max_norm": self.max_norm or 0,
        }
        self._call([], [], [[] for _ in self._moment_names(group)], options | {"step": 1})  # the library checks them
        return options

    def _checked_updates(self, group: Group) -> list[Update]:
        names, updates = self._moment_names(group), []
        for parameter in group["params"]:
            gradient = parameter.grad
            if gradient is None:
                continue
            value, moments = local_value(parameter), {}
            if names and (state := self.state.get(parameter)):
                moments = {n: local_state(state[n], n, parameter, value) for n in names if state.get(n) is not None}
            sharding = WHOLE if value is parameter else sharding_of(parameter)
            gradient = local_gradient(gradient, parameter, value)
            updates.append(Update(parameter, sharding, value, gradient, moments))
        return updates

    def _moment(self, update: Update, name: str) -> Tensor:
        """Makes one that is missing, and widens one that was cast to the parameter's type."""
        moment, parameter = update.moments.get(name), update.parameter
        if moment is not None and moment.dtype in WIDE_FLOATS:
            return moment
        state, dtype = self.state[parameter], work_dtype(parameter)
        state[name] = torch.zeros_like(parameter, dtype=dtype) if moment is None else state[name].to(dtype)
        return local_state(state[name], name, parameter, update.value)

    def _update_group(self, group: Group, updates: list[Update], options: Options) -> None:
        for run, own_options in _runs(updates, self._advance(group, updates)):
            moments = [[self._moment(each, name) for each in run] for name in self._moment_names(group)]
            self._call([each.value for each in run], [each.gradient for each in run], moments, options | own_options)
        # Autograd watches a DTensor's version, which is not its shard's.
        torch.autograd.graph.increment_version([each.parameter for each in updates if each.parameter is not each.value])

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient. A closure runs first, and its loss is returned."""
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            plan = [(g, self._checked_updates(g), self._checked_options(g)) for g in self.param_groups]
            gradients = ((each.sharding, each.gradient) for _, updates, _ in plan for each in updates)
            self.last_norm = norm_over_ranks(gradients) if self.max_norm else None
            for group, updates, options in plan:
                self._update_group(group, updates, options | {"gradient_norm": self.last_norm or 0})
        return loss
