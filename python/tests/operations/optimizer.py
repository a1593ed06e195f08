import copy
import inspect
from functools import partial

import numpy as np
import pytest
import torch
from support import assert_close, scattered

import dnnb
from dnnb.torch import optim

ARRAY_CASES, AUTOGRAD_CASES, BACKEND_CASES, OPINFO_NAMES, ATEN_CASES = {}, {}, {}, {}, {}

RATE = torch.tensor(0.125, dtype=torch.float64)  # PyTorch computes the step size in its type
SETTINGS = [
    ("AdamW", {"lr": 0.1}),
    ("AdamW", {"lr": RATE, "betas": (0.5, 0.6), "amsgrad": True, "maximize": True, "weight_decay": 0.3}),
    ("Adam", {"lr": 0.1, "weight_decay": 0.3}),
    ("Adam", {"lr": 0.1, "weight_decay": 0.3, "decoupled_weight_decay": True}),
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.4, "weight_decay": 0.2}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "nesterov": True, "maximize": True}),
]
each_optimizer = pytest.mark.parametrize(("name", "settings"), SETTINGS, ids=str)


def train(optimizer, steps, before_step=None):
    """The last parameter has a gradient only now and then, so its count of steps is its own."""
    parameters = [each for group in optimizer.param_groups for each in group["params"]]
    for step in steps:
        optimizer.zero_grad()
        sum((each * (step + 2)).sin().sum() for each in parameters[: 2 + step % 2]).backward()
        if before_step:
            before_step()
        optimizer.step()
    return parameters


def make(kind, parameters, settings, **more):
    parameters = [each.detach().clone().requires_grad_() for each in parameters]
    return kind([{"params": parameters[:1], "weight_decay": 0}, {"params": parameters[1:]}], **settings, **more)


@each_optimizer
def test_steps_and_state_are_pytorchs_and_load_both_ways(name, settings, rng):
    start = [scattered(rng, 3, 4), scattered(rng), scattered(rng, 5)]
    kinds = getattr(torch.optim, name), getattr(optim, name)
    expected = train(make(kinds[0], start, settings), range(6))
    for first, second in kinds, kinds[::-1]:
        earlier = make(first, start, settings)
        later = make(second, train(earlier, range(3)), {"lr": 9})
        later.load_state_dict(earlier.state_dict())
        for got, wanted in zip(train(copy.deepcopy(later), range(3, 6)), expected, strict=True):
            assert_close(got, wanted, terms=10**5)


@each_optimizer
def test_max_norm_clips_across_the_groups(name, settings, rng):
    start = [scattered(rng, 3, 4), scattered(rng), scattered(rng, 5)]
    theirs = make(getattr(torch.optim, name), start, settings)
    clip = partial(torch.nn.utils.clip_grad_norm_, train(theirs, []), 2)
    ours = copy.deepcopy(make(getattr(optim, name), start, settings, max_norm=2))
    for got, wanted in zip(train(ours, range(3)), train(theirs, range(3), clip), strict=True):
        assert_close(got, wanted, terms=10**5)


def test_half_parameters_keep_wide_state_through_a_state_dict():
    value = torch.ones(2, dtype=torch.float16, requires_grad=True)
    value.grad = torch.tensor([0, 1e-4], dtype=torch.float16)
    optimizer, restored = (optim.AdamW([value], lr=0.1, weight_decay=0.5) for _ in range(2))
    optimizer.step()
    assert value.tolist() == pytest.approx([0.95, 0.85], abs=2**-11)  # either neighbour
    restored.load_state_dict(optimizer.state_dict())
    assert restored.state[value]["exp_avg_sq"].tolist() == pytest.approx([0, 1e-11], rel=1e-3, abs=0)


def test_schedulers_closures_and_scaled_losses_work():
    value = torch.ones(1, requires_grad=True)
    optimizer, scaler = optim.SGD([value], lr=1, fused=True), torch.amp.GradScaler("cpu")
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    scaler.scale(value.sum()).backward()
    scaler.step(optimizer)
    schedule.step()
    assert (optimizer.step(lambda: 7), value.item()) == (7, -0.5)


def test_a_step_on_arrays_writes_the_copies_and_names_a_bad_list():
    values, gradients, half = [np.ones(2), np.ones(3)], (np.full(2, 3.0), np.zeros(3)), np.empty(2, np.float16)
    dnnb.sgd_step(values, gradients, copies=[half, None], learning_rate=0.5)
    assert (half.tolist(), dnnb.global_norm([half[:1], np.zeros(0)])) == ([-0.5, -0.5], 0.5)
    with pytest.raises(ValueError, match="values has 1 arrays, but the first list has 2"):
        dnnb.sgd_step(values[:1], gradients)
    with pytest.raises(TypeError, match="must be a list of arrays"):
        dnnb.sgd_step(values[0], gradients[0])
    with pytest.raises(dnnb.Error, match="velocities is NULL"):
        dnnb.sgd_step(values, gradients, momentum=0.9)


def test_what_dnnb_lacks_is_refused_before_any_step():
    real, imaginary = torch.ones(1, requires_grad=True), torch.ones(1, dtype=torch.cfloat, requires_grad=True)
    (real + imaginary.real).backward()
    with pytest.raises(TypeError, match="complex64"):
        optim.SGD([{"params": [real]}, {"params": [imaginary]}]).step()
    assert real.item() == 1


def test_hooks_around_loading_have_their_effect():
    value = torch.ones(1, requires_grad=True)
    value.grad = torch.ones(1)
    optimizer = optim.SGD([value], momentum=0.5)
    optimizer.step()
    optimizer.register_load_state_dict_pre_hook(
        lambda _, x: x | {"state": {0: {"momentum_buffer": torch.full((1,), 3)}}}
    )
    optimizer.register_load_state_dict_post_hook(lambda each: each.state[value]["momentum_buffer"].add_(1))
    optimizer.load_state_dict(optimizer.state_dict())
    assert optimizer.state[value]["momentum_buffer"].item() == 4


@pytest.mark.filterwarnings("ignore:.*duplicate parameters")
def test_the_arguments_are_pytorchs_and_what_would_be_ignored_is_refused():
    assert {"lr", "betas", "max_norm"} <= inspect.signature(optim.AdamW).parameters.keys()
    value = torch.ones(1, requires_grad=True)
    with pytest.raises(ValueError, match="max_norm is for all the groups"):
        optim.AdamW([{"params": [value], "max_norm": 1}])
    with pytest.raises(ValueError, match="twice"):
        optim.SGD([value, value])


@pytest.mark.parametrize(
    ("kind", "settings", "step", "options", "state"),
    [
        (torch.optim.RMSprop, {}, dnnb.rmsprop_step, {}, ["squares"]),
        (
            torch.optim.RMSprop,
            {"alpha": 0.5, "momentum": 0.7, "weight_decay": 0.2, "centered": True},
            dnnb.rmsprop_step,
            {"smoothing": 0.5, "momentum": 0.7, "weight_decay": 0.2},
            ["squares", "means", "velocities"],
        ),
        (
            torch.optim.Adagrad,
            {"lr_decay": 0.5, "weight_decay": 0.2},
            dnnb.adagrad_step,
            {"rate_decay": 0.5, "weight_decay": 0.2},
            ["squares"],
        ),
    ],
)
def test_rmsprop_and_adagrad_on_arrays_are_pytorchs(kind, settings, step, options, state, rng):
    parameter = scattered(rng, 3, 4).detach().clone().requires_grad_()
    theirs, value = kind([parameter], **settings), parameter.detach().clone()
    lists = {name: [np.zeros((3, 4))] for name in state}
    for count in 1, 2, 3:
        parameter.grad = scattered(rng, 3, 4).detach()
        step([value], [parameter.grad], step=count, **lists, **options)
        theirs.step()
    assert_close(value, parameter, terms=100)
