"""The optimizers on DTensors. Two local processes run every check, since starting them takes most of the time."""

import os
from datetime import timedelta

import pytest
import torch
from torch import distributed, nn
from torch.testing import assert_close

from dnnb.torch import optim

if not distributed.is_available():
    pytest.skip("this PyTorch has no torch.distributed", allow_module_level=True)

from torch.distributed import checkpoint
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_optimizer_state_dict, set_optimizer_state_dict
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor

PROCESSES, MAX_NORM = 2, 0.25
SETTINGS = [("AdamW", {"lr": 0.01, "amsgrad": True}), ("SGD", {"lr": 0.1}), ("SGD", {"lr": 0.1, "momentum": 0.5})]


def whole(tensor):
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def ranks_agree(tensor):
    everyones = [None] * PROCESSES
    distributed.all_gather_object(everyones, tensor.tolist())
    return everyones[0] == everyones[1]


def make_model(mesh=None, dtype=torch.float32):
    """The first layer's shards are uneven, and one of the last's is empty. The norm's parameters stay plain."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(8, 5), nn.LayerNorm(5), nn.Linear(5, 1)).to(dtype)
    if mesh:
        fully_shard(model[0], mesh=mesh)
        fully_shard(model[2], mesh=mesh)
    return model


def train(model, optimizer, steps, before_step=lambda: None):
    for step in steps:
        optimizer.zero_grad()
        x = torch.randn(4, 8, generator=torch.Generator().manual_seed(step))
        model(x.to(model[1].weight.dtype)).square().sum().backward()
        before_step()
        optimizer.step()


def check_fsdp_takes_pytorchs_steps(mesh, name, settings):
    model, plain, norms = make_model(mesh), make_model(), []
    ours = getattr(optim, name)(model.parameters(), max_norm=MAX_NORM, **settings)
    theirs = getattr(torch.optim, name)(plain.parameters(), **settings)
    train(model, ours, range(3))
    train(plain, theirs, range(3), lambda: norms.append(nn.utils.clip_grad_norm_(plain.parameters(), MAX_NORM)))
    assert norms[0] > MAX_NORM
    assert ours.last_norm == pytest.approx(norms[-1].item(), rel=1e-4)
    assert_close([whole(each) for each in model.parameters()], list(plain.parameters()))


def check_a_checkpoint_resumes_bit_for_bit(mesh, name, settings, folder, options):
    """A run that saves, one that resumes from that, and one that does neither."""
    models = [make_model(mesh, torch.bfloat16) for _ in range(3)]
    saving, resumed, unbroken = (getattr(optim, name)(x.parameters(), max_norm=MAX_NORM, **settings) for x in models)
    train(models[0], saving, range(2))
    saving.zero_grad()
    saved = get_optimizer_state_dict(models[0], saving, options=options)
    if not options.flatten_optimizer_state_dict:  # which restores only the keys of the live groups
        resumed.max_norm = 9
    if not options.full_state_dict:
        checkpoint.save(saved, checkpoint_id=folder)
        saved = get_optimizer_state_dict(models[1], resumed, options=options)
        checkpoint.load(saved, checkpoint_id=folder)
    set_optimizer_state_dict(models[1], resumed, saved, options=options)
    models[1].load_state_dict(models[0].state_dict())
    train(models[0], saving, range(2, 4))
    train(models[1], resumed, range(2, 4))
    train(models[2], unbroken, range(4))
    for model in models[:2]:
        assert_close(*([whole(each) for each in x.parameters()] for x in (model, models[2])), rtol=0, atol=0)


def check_a_checkpoint_without_max_norm_loads(mesh, folder):
    model = make_model(mesh)
    theirs, ours = torch.optim.AdamW(model.parameters()), optim.AdamW(model.parameters(), max_norm=MAX_NORM)
    train(model, theirs, range(2))
    theirs.zero_grad()
    checkpoint.save(get_optimizer_state_dict(model, theirs), checkpoint_id=folder)
    saved = get_optimizer_state_dict(model, ours)
    checkpoint.load(saved, checkpoint_id=folder, planner=checkpoint.DefaultLoadPlanner(allow_partial_load=True))
    set_optimizer_state_dict(model, ours, saved)
    assert (ours.max_norm, {each["step"].item() for each in ours.state.values()}) == (MAX_NORM, {2})


def check_replicas_round_alike(mesh, placements):
    value = distribute_tensor(torch.linspace(1, 2, 256).view(16, 16).bfloat16(), mesh, placements).requires_grad_()
    before = value.to_local().detach().clone()
    value.grad = torch.ones_like(value)
    optimizer = optim.AdamW([value], max_norm=1)
    optimizer.step()
    assert optimizer.last_norm == pytest.approx(16, rel=1e-15)
    assert 0 < (value.to_local() != before).sum() < before.numel() / 2
    assert ranks_agree(value.to_local()) == (value.to_local().shape == value.shape)


def check_a_partial_gradient_is_summed(mesh):
    value = distribute_tensor(torch.zeros(4), mesh, [Replicate()]).requires_grad_()
    loss = value.square().sum()
    value.grad = DTensor.from_local(torch.full((4,), 1.0 + distributed.get_rank()), mesh, [Partial()])
    optimizer = optim.SGD([value], lr=1, max_norm=9)
    optimizer.step()
    assert (optimizer.last_norm, value.to_local().tolist()) == (6, [-3] * 4)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def run_checks(rank, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    store = f"file://{folder / 'store'}"
    distributed.init_process_group("gloo", store, timedelta(minutes=2), PROCESSES, rank)
    line = init_device_mesh("cpu", (PROCESSES,))
    hybrids = [init_device_mesh("cpu", shape, mesh_dim_names=("copy", "shard")) for shape in [(1, 2), (2, 1)]]
    forms = [{}, {"flatten_optimizer_state_dict": True}, {"full_state_dict": True}]
    for number, (name, settings) in enumerate(SETTINGS):
        for mesh in line, *hybrids:
            check_fsdp_takes_pytorchs_steps(mesh, name, settings)
        has_state = name == "AdamW" or "momentum" in settings  # without which PyTorch loads no full_state_dict
        for form in forms if has_state else forms[:2]:
            place = folder / f"{number}{''.join(form)}"
            check_a_checkpoint_resumes_bit_for_bit(line, name, settings, place, StateDictOptions(**form))
    check_a_checkpoint_without_max_norm_loads(line, folder / "pytorch")
    for placement in Shard(0), Shard(1), Replicate():
        check_replicas_round_alike(line, [placement])
        for mesh in hybrids:
            check_replicas_round_alike(mesh, [placement, Shard(0)])
    check_a_partial_gradient_is_summed(line)
    distributed.destroy_process_group()


def test_sharded_parameters(tmp_path):
    torch.multiprocessing.spawn(run_checks, (tmp_path,), PROCESSES)
