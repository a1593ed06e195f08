"""Recommenders, a graph network, reinforcement learning and a tabular MLP: lookups and small products."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.distributions import Categorical
from torch.nn import functional
from turns import Work

from .steps import inference, training


def mlp(*widths: int, activation: type[nn.Module] = nn.ReLU) -> nn.Module:
    layers = [layer for inputs, outputs in pairwise(widths) for layer in (nn.Linear(inputs, outputs), activation())]
    return nn.Sequential(*layers[:-1])


class FactorizationMachine(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.linear, self.factors = nn.Embedding(features, 1), nn.Embedding(features, 16)

    def forward(self, features: Tensor) -> Tensor:
        factors = self.factors(features)
        pairs = (factors.sum(1).square() - factors.square().sum(1)).sum(1) / 2
        return torch.sigmoid(self.linear(features).sum((1, 2)) + pairs)


def factorization_machine_serving(dtype: torch.dtype) -> Work:
    """Scores 1,024 candidates of 39 features."""
    return inference(FactorizationMachine(100_000), dtype, torch.randint(100_000, (1024, 39)))


class Dlrm(nn.Module):
    def __init__(self, tables: int, rows: int) -> None:
        super().__init__()
        self.bags = nn.ModuleList([nn.EmbeddingBag(rows, 32, mode="sum") for _ in range(tables)])
        self.bottom, self.top = mlp(13, 256, 64, 32), mlp(32 + (tables + 1) ** 2, 256, 128, 1)

    def forward(self, numbers: Tensor, histories: Tensor) -> Tensor:
        dense = self.bottom(numbers)
        features = torch.stack([dense, *(bag(items) for bag, items in zip(self.bags, histories, strict=True))], 1)
        logits: Tensor = self.top(torch.cat([dense, (features @ features.mT).flatten(1)], 1))
        return logits


def dlrm_step(dtype: torch.dtype) -> Work:
    """512 users, with 8 bags of 20 items each."""
    model, numbers, histories = Dlrm(8, 10_000), torch.randn(512, 13), torch.randint(10_000, (8, 512, 20))
    clicks = torch.rand(512, 1).round()
    return training(
        model, lambda: functional.binary_cross_entropy_with_logits(model(numbers, histories), clicks), dtype
    )


class GraphSage(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(2 * inputs, outputs) for inputs, outputs in pairwise(widths)])

    def forward(self, x: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
        degrees = torch.bincount(targets, minlength=len(x)).clamp(min=1)[:, None]
        for depth, layer in enumerate(self.layers):
            x = x.relu() if depth else x
            messages = x.index_select(0, sources)
            sums = torch.zeros_like(x).scatter_add_(0, targets[:, None].expand_as(messages), messages)
            x = layer(torch.cat([x, sums / degrees], 1))
        return x


def graphsage_step(dtype: torch.dtype) -> Work:
    """A whole graph of 10,000 nodes and 100,000 edges."""
    model, nodes, labels = GraphSage(64, 64, 64, 7), torch.randn(10_000, 64), torch.randint(7, (10_000,))
    sources, targets = torch.randint(10_000, (2, 100_000))
    return training(model, lambda: functional.cross_entropy(model(nodes, sources, targets), labels), dtype)


class ActorCritic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = mlp(8, 64, 64, 4, activation=nn.Tanh), mlp(8, 64, 64, 1, activation=nn.Tanh)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Draws an action, and estimates the value."""
        return torch.multinomial(self.actor(observations).softmax(1), 1), self.critic(observations)


def policy_acting(dtype: torch.dtype) -> Work:
    return inference(ActorCritic(), dtype, torch.randn(1, 8))


def policy_update(dtype: torch.dtype) -> Work:
    """PPO's step on 64 transitions."""
    model, observations, actions = ActorCritic(), torch.randn(64, 8), torch.randint(4, (64,))
    advantages, returns = torch.randn(2, 64)
    old_log_probabilities = Categorical(logits=model.actor(observations)).log_prob(actions).detach()

    def loss() -> Tensor:
        policy = Categorical(logits=model.actor(observations))
        ratios = torch.exp(policy.log_prob(actions) - old_log_probabilities)
        gain = torch.min(ratios * advantages, ratios.clamp(0.8, 1.2) * advantages) + 0.01 * policy.entropy()
        return functional.mse_loss(model.critic(observations)[:, 0], returns) / 2 - torch.mean(gain)

    return training(model, loss, dtype)


def tabular_step(dtype: torch.dtype) -> Work:
    """32 rows of 54 features."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((54, 200, 100)):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs), nn.Dropout(0.1)]
    model, rows, labels = nn.Sequential(*layers, nn.Linear(100, 7)), torch.randn(32, 54), torch.randint(7, (32,))
    return training(model, lambda: functional.cross_entropy(model(rows), labels), dtype)
