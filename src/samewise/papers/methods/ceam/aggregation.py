"""What a record is before the first layer: masked attribute aggregation (section 5.1), or an ablation of it."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from samewise.papers.methods.ceam.vectors import WIDTH
from samewise.papers.methods.ceam.wiring import Wiring
from samewise.papers.methods.neural.sparse import Pattern, softmax_by_row

RELATION_WIDTH = 64


def orthogonal(count: int, inputs: int, outputs: int) -> nn.Parameter:
    """`count` matrices that keep distances as well as any of their shape, so that training starts from similarity."""
    return nn.Parameter(torch.stack([nn.init.orthogonal_(torch.empty(inputs, outputs)) for _ in range(count)]))


class Aggregation(nn.Module):
    width = RELATION_WIDTH

    def __init__(self, relations: int, masked: bool) -> None:
        super().__init__()
        self.weights, self.masked = orthogonal(relations, WIDTH, RELATION_WIDTH), masked

    def forward(self, wiring: Wiring, artifacts: Tensor) -> Tensor:
        parts = self.relations(wiring, artifacts)
        if self.masked:
            parts = [mask * part for mask, part in zip(masks(parts, wiring.candidates), parts, strict=True)]
        return sum(parts[1:], parts[0]) / len(parts)

    def relations(self, wiring: Wiring, artifacts: Tensor) -> list[Tensor]:
        """Stage 1: phi for each relation. It is 0 for a record that lacks the relation."""
        parts = zip(wiring.by_relation, torch.split(artifacts, wiring.artifact_counts), self.weights, strict=True)
        return [pattern.times(alpha, vectors @ weight) for (pattern, alpha), vectors, weight in parts]


def masks(parts: list[Tensor], candidates: Pattern) -> list[Tensor]:
    """Stage 2: the diagonal of M for each relation. It is 1 for a record without candidates."""
    weights = _correspondence(parts, candidates)
    total = weights.new_zeros(len(parts[0])).index_add_(0, candidates.rows, weights)[:, None]
    # The weighted sum of (a - b)² is expanded, which spares a vector for every pair.
    return [
        (part * (2 * candidates.times(weights, part) - total * part) - candidates.times(weights, part * part)).exp()
        for part in parts
    ]


@torch.no_grad()
def _correspondence(parts: list[Tensor], candidates: Pattern) -> Tensor:
    """The paper's c. It carries no gradient, which halves the cost of a step."""
    stacked = torch.cat(parts, dim=1)
    squares = torch.linalg.vecdot(stacked, stacked)
    apart = squares[candidates.rows] + squares[candidates.columns] - 2 * candidates.sampled(stacked, stacked)
    return softmax_by_row(-apart.clamp_min(0).sqrt(), candidates.rows, len(stacked))


class MeanOfArtifacts(nn.Module):
    """The mean over the relations of the mean of their artifacts."""

    width = WIDTH

    def forward(self, wiring: Wiring, artifacts: Tensor) -> Tensor:
        return wiring.inward.pattern.times(wiring.inward.within_relation / wiring.relation_count, artifacts)


class OneVector(nn.Module):
    """Every record starts the same."""

    width = WIDTH

    def __init__(self) -> None:
        super().__init__()
        self.vector = nn.Parameter(0.1 * torch.randn(WIDTH))

    def forward(self, wiring: Wiring, artifacts: Tensor) -> Tensor:
        return self.vector.expand(wiring.records, -1)
