"""DistributedDataParallel on two local processes, on PyTorch and on dnnb."""

import os
from contextlib import nullcontext

import pytest
import torch
from torch import distributed, nn
from torch.nn import functional as F

from dnnb.torch import backend

PROCESSES, STEPS = 2, 5


def train(rank, context):
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(64, 4, 128, dropout=0, activation="gelu", batch_first=True)
    model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Embedding(50, 64), layer, nn.Linear(64, 50)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    tokens, losses = torch.randint(50, (PROCESSES, 8, 33))[rank], []
    with context() as report:
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(tokens[:, :-1]).mT, tokens[:, 1:])
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    return losses, nn.utils.parameters_to_vector(model.parameters()).detach(), report


def compare(rank, meeting_place):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    distributed.init_process_group("gloo", f"file://{meeting_place}", rank=rank, world_size=PROCESSES)
    expected, expected_weights, _ = train(rank, nullcontext)
    losses, weights, report = train(rank, backend)
    assert losses == pytest.approx(expected, abs=1e-4)
    assert losses[-1] < losses[0]
    torch.testing.assert_close(weights, expected_weights, rtol=0, atol=1e-4)
    layers, norms = report.dnnb["addmm"] + report.dnnb["mm"], report.backward["native_layer_norm_backward"]
    assert (layers, norms, report.pytorch) == (5 * STEPS, 2 * STEPS, {})

    everyones = [torch.empty_like(weights) for _ in range(PROCESSES)]
    distributed.all_gather(everyones, weights)
    assert all(each.equal(weights) for each in everyones)
    distributed.destroy_process_group()


def test_the_losses_agree(tmp_path):
    torch.multiprocessing.spawn(compare, (tmp_path / "store",), PROCESSES)
