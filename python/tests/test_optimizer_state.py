"""What the optimizers keep from step to step and through a state_dict, and the tensors and options that they meet."""

import copy
import io
import math
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch.utils._pytree import tree_map_only

import dnnb
from dnnb.torch import optim

DATA = Path(__file__).parent / "data"
SETTINGS = [("AdamW", {}), ("SGD", {}), ("SGD", {"momentum": 0.5, "dampening": 0.25})]
each_optimizer = pytest.mark.parametrize(("name", "settings"), SETTINGS, ids=str)
each_name = pytest.mark.parametrize("name", ["AdamW", "SGD"])
each_half = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)


def parameter(size=1, value=1.0, gradient=1.0, dtype=torch.float32):
    result = torch.full((size,), value, dtype=dtype, requires_grad=True)
    result.grad = torch.full_like(result, gradient)
    return result


def through_a_file(saved):
    file = io.BytesIO()
    torch.save(saved, file)
    file.seek(0)
    return torch.load(file)


def take_steps(optimizer, steps):
    for _ in range(steps):
        optimizer.step()


@pytest.mark.parametrize("amsgrad", [False, True])
def test_a_tiny_epsilon_does_not_inflate_a_step(amsgrad):
    value, exact = (parameter(value=0, gradient=1e-18, dtype=dtype) for dtype in (torch.float32, torch.float64))
    for kind, each in (optim.AdamW, value), (torch.optim.AdamW, exact):
        optimizer = kind([each], eps=1e-30, amsgrad=amsgrad)
        optimizer.step()
        each.grad.zero_()
        optimizer.step()
    assert value.item() == pytest.approx(exact.item(), rel=1e-5)
    assert value.item() == pytest.approx(-0.00167, rel=1e-3)


@each_name
@each_half
def test_small_updates_add_up_even_in_scalars(name, dtype):
    values = [parameter(size, gradient=0, dtype=dtype) for size in (1000, 1)]
    take_steps(getattr(optim, name)(values, lr=1e-3, weight_decay=0.1), 1000)
    deviation = math.sqrt(0.1 * torch.finfo(dtype).eps / 2)  # of one element
    for each in values:
        assert each.double().mean().item() == pytest.approx(0.9999**1000, abs=4 * deviation / math.sqrt(len(each)))


@each_optimizer
@pytest.mark.parametrize("steps", [1, 5, 100])
def test_small_updates_add_up_over_new_optimizers(name, settings, steps):
    value, exact = (parameter(2000, dtype=dtype) for dtype in (torch.bfloat16, torch.float64))
    generator = torch.get_rng_state()
    for package, each in (optim, value), (torch.optim, exact):
        for _ in range(200 // steps):
            take_steps(getattr(package, name)([each], lr=1e-3, **settings), steps)
    errors = (value - exact).detach()
    deviation = math.sqrt(200) * 2**-8 / 2  # at most, for independent roundings to a spacing of 2^-8
    assert errors.mean().abs() < 4 * deviation / math.sqrt(len(value))
    assert errors.std() < 1.05 * deviation
    assert torch.get_rng_state().equal(generator)


def test_a_step_on_arrays_keeps_small_updates_without_a_count():
    value, gradient = np.ones(1000, np.float16), np.full(1000, 0.1, np.float32)
    for _ in range(200):
        dnnb.sgd_step([value], [gradient])
    assert value.mean(dtype=float) == pytest.approx(0.98, abs=5e-4)


@each_optimizer
def test_rounding_is_each_parameters_own_whichever_others_have_gradients(name, settings):
    def run(without_gradient):
        values = [parameter(500, dtype=torch.bfloat16) for _ in range(4)]
        optimizer = getattr(optim, name)([{"params": values[:1]}, {"params": values[1:]}], **settings)
        for step in range(4):
            for number, each in enumerate(values):
                each.grad = None if (step, number) in without_gradient else torch.ones_like(each)
            optimizer.step()
        return values

    values, with_gaps = run([]), run([(0, 0), (0, 2), (2, 0), (3, 2)])
    assert [a.equal(b) for a, b in zip(values, with_gaps, strict=True)] == [False, True, False, True]


@each_optimizer
@each_half
def test_a_run_resumes_bit_for_bit(name, settings, dtype):
    def run(optimizer, values, steps):
        for step in steps:
            for number, each in enumerate(values):
                each.grad = None if (step + number) % 3 == 0 else each.detach().sin()
            optimizer.step()

    values = [torch.linspace(-1, 1, 200, dtype=dtype).requires_grad_() for _ in range(3)]
    optimizer = getattr(optim, name)(values, max_norm=3, **settings)
    run(optimizer, values, range(4))
    resumed_values, saved = through_a_file((values, optimizer.state_dict()))
    resumed = getattr(optim, name)(resumed_values, lr=9)
    resumed.load_state_dict(saved)
    run(optimizer, values, range(4, 8))
    run(resumed, resumed_values, range(4, 8))
    assert_close(resumed_values, values, rtol=0, atol=0)


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize(("dtype", "start"), [(torch.bfloat16, 256), (torch.float16, 2048), (torch.float32, 2**24 - 2)])
def test_a_narrow_step_count_goes_on(dtype, start, is_loaded):
    value = parameter()
    optimizer = optim.AdamW([value])
    optimizer.step()
    optimizer.state[value]["step"].fill_(start)
    optimizer.state[value] = {name: each.to(dtype) for name, each in optimizer.state[value].items()}
    if is_loaded:
        optimizer.load_state_dict(optimizer.state_dict())
    take_steps(optimizer, 744)
    assert optimizer.state[value]["step"].item() == start + 744
    assert optimizer.state[value]["exp_avg"].dtype == torch.float32


@pytest.mark.parametrize("by_way_of_pytorch", [False, True])
def test_max_norm_survives_a_state_dict(by_way_of_pytorch):
    value = parameter(value=0, gradient=1000)
    saved = through_a_file(optim.SGD([value], lr=1, max_norm=1).state_dict())
    if by_way_of_pytorch:
        theirs = torch.optim.SGD([value])
        theirs.load_state_dict(saved)
        theirs.add_param_group({"params": []})
        saved = theirs.state_dict()
    optimizer = optim.SGD([{"params": [value]}, *[{"params": []}] * by_way_of_pytorch])
    optimizer.load_state_dict(saved)
    assert optimizer.last_norm is None
    optimizer.step()
    assert (value.item(), optimizer.last_norm) == (pytest.approx(-1), 1000)


@each_name
def test_a_state_dict_without_max_norm_is_pytorchs_and_leaves_it_alone(name):
    value = parameter()
    saved = getattr(optim, name)([value]).state_dict()
    assert saved == getattr(torch.optim, name)([value]).state_dict()
    optimizer = getattr(optim, name)([value], max_norm=3)
    optimizer.load_state_dict(saved)
    assert optimizer.max_norm == 3


def test_an_infinite_max_norm_only_measures():
    values = [parameter(value=0, gradient=size) for size in (3, 4)]
    optimizer = optim.SGD([{"params": [each]} for each in values], lr=1, max_norm=math.inf)
    optimizer.step()
    assert (optimizer.last_norm, torch.cat(values).tolist()) == (5, [-3, -4])


@each_name
def test_version_1_loads_whole_and_training_goes_on(name):
    """dnnb 2eb1ed3 saved these after three steps, of which the fourth parameter had one and the last none."""
    stored = torch.load(DATA / f"{name.lower()}_version_1.pt")
    values = [each.clone().requires_grad_() for each in stored["parameters"]]
    exact = [each.to(torch.float64, copy=True).requires_grad_() for each in stored["parameters"]]
    ours = getattr(optim, name)([{"params": values[:1]}, {"params": values[1:]}], max_norm=2)
    ours.load_state_dict(stored["state_dict"])
    assert_close(ours.state_dict()["state"], stored["state_dict"]["state"], rtol=0, atol=0)
    for group, saved in zip(ours.state_dict()["param_groups"], stored["state_dict"]["param_groups"], strict=True):
        assert group == saved | {"max_norm": 2}

    theirs = getattr(torch.optim, name)([{"params": exact[:1]}, {"params": exact[1:]}])
    widened = tree_map_only(torch.Tensor, torch.Tensor.double, stored["state_dict"])
    theirs.load_state_dict(copy.deepcopy(widened))
    steps = 2
    for _ in range(steps):
        for each in values + exact:
            each.grad = torch.tensor([1, -2, 0.5], dtype=each.dtype)
        torch.nn.utils.clip_grad_norm_(exact, 2)
        ours.step()
        theirs.step()
    for got, wanted in zip(values, exact, strict=True):
        assert_close(
            got.double(), wanted, rtol=0, atol=2 * steps * torch.finfo(got.dtype).eps * wanted.abs().max().item()
        )


def test_an_optimizer_that_version_1_pickled_whole_goes_on():
    optimizer = torch.load(DATA / "sgd_pickled_version_1.pt", weights_only=False)
    value = optimizer.param_groups[1]["params"][-1]
    value.grad = torch.tensor([0.0, 0, 16])
    expected = value.detach() - torch.tensor([0, 0, 0.125 * 2])
    optimizer.step()
    assert_close(value.detach(), expected)


@each_optimizer
@each_half
def test_loading_half_parameters_state_gives_no_warning(name, settings, dtype):
    value = parameter(dtype=dtype)
    optimizer = getattr(optim, name)([value], **settings)
    optimizer.step()
    saved = through_a_file(optimizer.state_dict())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        optimizer.load_state_dict(saved)
    assert_close(optimizer.state_dict()["state"], saved["state"], rtol=0, atol=0)


@pytest.mark.skipif(not hasattr(torch.optim, "preserve_state_dtype_on_load"), reason="PyTorch always casts the state")
@pytest.mark.filterwarnings("error")
@each_optimizer
def test_pytorch_takes_half_parameters_state_when_told_to_cast_it(name, settings):
    value = parameter(dtype=torch.bfloat16)
    ours, theirs = (getattr(package, name)([value], lr=0.25, **settings) for package in (optim, torch.optim))
    ours.step()
    with torch.optim.preserve_state_dtype_on_load():
        with torch.optim.preserve_state_dtype_on_load(False):
            theirs.load_state_dict(ours.state_dict())
        ours.load_state_dict(theirs.state_dict())
    theirs.step()
    ours.step()
    assert value.item() == pytest.approx(0.3, abs=0.2)


REFUSED = [
    ("AdamW", {"decoupled_weight_decay": False}),
    ("AdamW", {"differentiable": True}),
    ("SGD", {"differentiable": True}),
    ("SGD", {"max_norm": 1}),
]


@pytest.mark.parametrize(("name", "option"), REFUSED, ids=str)
def test_a_group_with_an_option_that_dnnb_lacks_is_refused(name, option):
    kind, match = getattr(optim, name), next(iter(option))
    with pytest.raises(ValueError, match=match):
        kind([{"params": [parameter()], **option}])
    optimizer = kind([parameter()])
    with pytest.raises(ValueError, match=match):
        optimizer.add_param_group({"params": [parameter()], **option})
    assert len(optimizer.param_groups) == 1


@pytest.mark.parametrize(
    ("name", "option"), [*REFUSED, ("AdamW", {"betas": (0.9, 1.0)}), ("SGD", {"momentum": -1})], ids=str
)
def test_an_option_that_is_set_later_is_refused_before_any_step(name, option):
    values = [parameter(), parameter()]
    optimizer = getattr(optim, name)([{"params": [each]} for each in values])
    optimizer.param_groups[1].update(option)
    with pytest.raises((ValueError, dnnb.Error), match=next(iter(option)).removesuffix("s")):
        optimizer.step()
    assert (values[0].item(), optimizer.state) == (1, {})


@each_name
@pytest.mark.parametrize("option", [{"differentiable": True}, {"max_norm": 2}], ids=str)
def test_a_loaded_option_is_refused_before_anything_is_loaded(name, option):
    optimizer = getattr(optim, name)([{"params": [parameter()]} for _ in range(2)], max_norm=1)
    before, saved = optimizer.state_dict(), optimizer.state_dict()
    saved["param_groups"][1].update(option, lr=9)
    with pytest.raises(ValueError, match=next(iter(option))):
        optimizer.load_state_dict(saved)
    assert optimizer.state_dict() == before


def test_adams_state_dict_is_decoupled_on_loading_as_in_pytorch():
    values = [parameter(), parameter()]
    for kind, value in zip((optim.AdamW, torch.optim.AdamW), values, strict=True):
        optimizer = kind([value])
        optimizer.load_state_dict(torch.optim.Adam([value], lr=0.5, weight_decay=0.5).state_dict())
        optimizer.step()
    assert_close(*values)


@each_name
def test_every_option_of_pytorchs_has_been_considered(name):
    shared = {"lr", "weight_decay", "maximize", "differentiable", "foreach", "fused"}
    own = {"betas", "eps", "amsgrad", "capturable", "decoupled_weight_decay", "momentum", "dampening", "nesterov"}
    assert getattr(torch.optim, name)([parameter()]).defaults.keys() <= shared | own


def negated(tensor):
    return torch.complex(tensor, -tensor).conj().imag


@each_optimizer
@pytest.mark.parametrize("lazy", [lambda: torch._efficientzerotensor(5)[2:], lambda: negated(torch.arange(3.0))])
def test_a_lazy_gradient_gives_pytorchs_step(name, settings, lazy):
    value, expected = parameter(3), parameter(3)
    value.grad, expected.grad = lazy(), torch.tensor(lazy().tolist() if lazy().is_neg() else [0.0] * 3)
    assert value.grad.is_neg() or value.grad._is_zerotensor()
    take_steps(getattr(optim, name)([value], lr=0.5, weight_decay=0.5, max_norm=9, **settings), 2)
    take_steps(getattr(torch.optim, name)([expected], lr=0.5, weight_decay=0.5, **settings), 2)
    assert_close(value, expected)


class Wrapper(torch.Tensor):
    """Stands for its inner tensor, and starts where a slice would."""

    def __new__(cls, inner):
        wrapper = torch.Tensor._make_wrapper_subclass(cls, inner.shape, inner.stride(), 2, dtype=inner.dtype)
        wrapper.inner = inner
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, function, types, args, kwargs=None):
        return tree_map_only(torch.Tensor, cls, function(*tree_map_only(cls, lambda x: x.inner, args), **kwargs or {}))


@pytest.mark.parametrize(
    ("role", "make", "message"),
    [
        ("parameter", Wrapper, "a parameter is a Wrapper without storage"),
        ("parameter", negated, "a parameter is a lazily negated view"),
        ("parameter", lambda x: torch._efficientzerotensor(x.shape), "a parameter is a Tensor without storage"),
        ("gradient", Wrapper, "a gradient is a Wrapper without storage"),
        ("gradient", torch.Tensor.to_sparse, "sparse_coo"),
        ("state", Wrapper, "exp_avg is a Wrapper without storage"),
        ("state", lambda x: x[1:], r"exp_avg has shape \[2\]"),
    ],
)
def test_a_tensor_that_cannot_be_used_is_refused_before_any_step(role, make, message):
    odd, first = make(torch.ones(3)), parameter()
    second = odd.requires_grad_() if role == "parameter" else parameter(3)
    second.grad = odd if role == "gradient" else torch.ones(3)
    optimizer = optim.AdamW([{"params": [first]}, {"params": [second]}])
    if role == "state":
        optimizer.state[second]["exp_avg"] = odd
    with pytest.raises((TypeError, ValueError), match=message):
        optimizer.step()
    assert (first.item(), first in optimizer.state) == (1, False)
