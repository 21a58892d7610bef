"""Graph alignment (section 3.4): the margin loss and its training loop. It needs PyTorch, NumPy and SciPy alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from samewise.core.dense import Embedding, Rows, Vectors, best
from samewise.papers.methods.attrgnn.networks import Channel
from samewise.papers.methods.neural.sparse import Pattern

STEPS = 100
MARGIN = 1.0
NEGATIVES = 25
REFRESH = 5


@dataclass(frozen=True)
class Cell:
    """One point of the grid."""

    rate: float
    decay: float

    def __str__(self) -> str:
        return f"rate {self.rate:g}, L2 {self.decay:g}"


@dataclass(frozen=True, eq=False)
class Seeds:
    """The training pairs, numbered within each graph, and the graphs' sizes."""

    left: Rows
    right: Rows
    shape: tuple[int, int]
    most_negatives: int = NEGATIVES

    @cached_property
    def anchors(self) -> Rows:
        """Both ends of every pair, in the joint numbering."""
        return np.concatenate([self.left, self.right + self.shape[0]]).astype(np.int64)

    @cached_property
    def partners(self) -> Rows:
        return np.roll(self.anchors, len(self.left))

    @property
    def negatives(self) -> int:
        return min(self.most_negatives, min(self.shape) - 1)


def random_negatives(seeds: Seeds, chance: np.random.Generator) -> Rows:
    """For each anchor, entities of its partner's graph."""
    size = len(seeds.left), seeds.negatives + 1
    left, right = seeds.shape
    return np.vstack([chance.integers(left, left + right, size), chance.integers(0, left, size)])


def nearest_negatives(seeds: Seeds, vectors: Vectors, *, euclidean: bool) -> Rows:
    """For each anchor, the entities nearest to its partner in the partner's own graph, and so the partner too."""

    def nearest(side: Vectors, partners: Rows) -> Rows:
        return best(Embedding(*Embedding(side[partners], side, euclidean).factors), seeds.negatives + 1)

    cut = seeds.shape[0]
    return np.vstack([nearest(vectors[cut:], seeds.right) + cut, nearest(vectors[:cut], seeds.left)])


class MarginLoss(nn.Module):
    """Equation 3 with Euclidean distance, as a mean. Of an anchor's rivals, those that are its seeds do not count."""

    positives: Tensor
    negatives: Tensor

    def __init__(self, seeds: Seeds, rivals: Rows, margin: float = MARGIN) -> None:
        super().__init__()
        entities, anchors = sum(seeds.shape), seeds.anchors
        false = ~np.isin(anchors[:, None] * entities + rivals, anchors * entities + seeds.partners)
        owners, places = np.nonzero(false & (false.cumsum(axis=1) <= seeds.negatives))
        rows, columns = np.append(anchors, anchors[owners]), np.append(seeds.partners, rivals[owners, places])
        order = np.argsort(rows, kind="stable")
        self.margin, self.pairs = margin, Pattern(rows[order], columns[order], (entities, entities))
        in_pattern = np.argsort(order)
        self.register_buffer("positives", torch.from_numpy(in_pattern[owners]))
        self.register_buffer("negatives", torch.from_numpy(in_pattern[len(anchors) :]))

    def forward(self, vectors: Tensor) -> Tensor:
        distances = self.pairs.distances(vectors)
        near, far = distances.index_select(0, self.positives), distances.index_select(0, self.negatives)
        return torch.relu(near - far + self.margin).sum() / max(len(far), 1)


class Training:
    """Full-batch Adagrad on one channel, which can be taken further step by step."""

    def __init__(self, channel: Channel, seeds: Seeds, cell: Cell, device: str) -> None:
        self.channel, self.seeds, self.cell, self.device = channel.to(device), seeds, cell, device
        self.optimiser = torch.optim.Adagrad(
            channel.parameters(), lr=cell.rate, weight_decay=cell.decay, fused=device == "cpu"
        )
        self.loss = MarginLoss(seeds, random_negatives(seeds, np.random.default_rng(0))).to(device)
        self.steps = 0

    def step(self) -> None:
        vectors = self.channel()
        if self.steps and self.steps % REFRESH == 0:
            rivals = nearest_negatives(self.seeds, vectors.numpy(force=True), euclidean=self.channel.euclidean)
            self.loss = MarginLoss(self.seeds, rivals).to(self.device)
        self.loss(vectors).backward()
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.steps += 1


@torch.no_grad()
def embed(channel: Channel, left_entities: int) -> Embedding:
    vectors = channel().numpy(force=True)
    return Embedding(vectors[:left_entities], vectors[left_entities:], channel.euclidean)
