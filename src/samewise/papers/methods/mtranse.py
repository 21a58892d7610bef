"""MTransE (Chen et al., IJCAI 2017), variant 4: TransE on each graph, and a linear map from left to right."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from samewise.core.dense import Embedding, Mixture, Rows
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.papers.methods.attrgnn.partition import edges_of, require_relations
from samewise.papers.methods.neural.devices import choose_device, seeded
from samewise.papers.methods.neural.scoring import calibrated_scores
from samewise.papers.methods.neural.sparse import Pattern, unit_rows
from samewise.papers.methods.neural.supervision import check_size, supervise
from samewise.score.problem import Problem, Scores

WIDTH = 75
ALIGNMENT_WEIGHT = 5.0
MARGIN = 1.0
STEPS = 160
RATE = 0.03
MAPPING_RATE = 0.003


class MTransE(nn.Module):
    """Triples are rows of (head, relation, tail) that index the entities' vectors followed by the relations'."""

    seeds: Tensor
    signs: Tensor

    def __init__(self, left: Graph, right: Graph, seeds: Pairs) -> None:
        super().__init__()
        edges, self.sizes = edges_of(left, right), seeds.shape
        own, other = (graph.relations["relation"].rank("dense").to_numpy().astype(np.int64) for graph in (left, right))
        relation = np.append(own, other + own.max()) - 1
        self.triples = np.column_stack([edges.head, relation + edges.entities, edges.tail])
        width = min(WIDTH, max(len(seeds) // 2, 2))  # few seeds cannot determine a wide map
        self.entities = nn.Parameter(nn.functional.normalize(torch.randn(edges.entities, width)))
        self.relations = nn.Parameter(nn.functional.normalize(torch.randn(relation.max() + 1, width)))
        self.mapping = nn.Parameter(nn.init.orthogonal_(torch.empty(width, width)))
        self.true = self._pattern(self.triples)
        self.register_buffer("signs", torch.tensor([1.0, 1.0, -1.0]).repeat(len(self.triples)))
        self.register_buffer("seeds", torch.from_numpy(np.append(seeds.left, seeds.right + len(left))).long())

    def corrupted(self, chance: np.random.Generator) -> Rows:
        """Each triple with its head or its tail drawn anew from its own graph."""
        false, (left, right) = self.triples.copy(), self.sizes
        on_left = false[:, 0] < left
        drawn = chance.integers(np.where(on_left, 0, left), np.where(on_left, left, left + right))
        false[np.arange(len(false)), 2 * chance.integers(2, size=len(false))] = drawn
        return false

    def forward(self, false: Rows) -> Tensor:
        """The loss: TransE's margin between |h + r - t| of true and false triples, plus the seeds' |M e - e'|."""
        entities = unit_rows(self.entities)
        vectors = torch.cat([entities, self.relations])
        near, far = (
            torch.linalg.vector_norm(pattern.times(self.signs, vectors), dim=1)
            for pattern in (self.true, self._pattern(false).to(vectors.device))
        )
        left, right = entities.index_select(0, self.seeds).chunk(2)
        alignment = torch.linalg.vector_norm(left @ self.mapping - right, dim=1)
        loss: Tensor = torch.relu(near - far + MARGIN).sum() + ALIGNMENT_WEIGHT * alignment.sum()
        return loss

    def _pattern(self, triples: Rows) -> Pattern:
        shape = len(triples), len(self.entities) + len(self.relations)
        return Pattern(np.repeat(np.arange(len(triples)), 3), triples.ravel(), shape)


def train(left: Graph, right: Graph, seeds: Pairs, device: str, progress: Progress) -> Mixture:
    model, chance = seeded(lambda: MTransE(left, right, seeds)).to(device), np.random.default_rng(0)
    optimiser = torch.optim.Adam([model.entities, model.relations], lr=RATE, fused=True)
    optimiser.add_param_group({"params": [model.mapping], "lr": MAPPING_RATE})
    for step in range(STEPS):
        model(model.corrupted(chance)).backward()
        optimiser.step()
        optimiser.zero_grad()
        progress("Training MTransE", step + 1, STEPS)
    entities = unit_rows(model.entities)
    mapped, targets = entities[: len(left)] @ model.mapping, entities[len(left) :]
    return Mixture([Embedding(mapped.numpy(force=True), targets.numpy(force=True), euclidean=True)], [1.0], [0.0])


def align(problem: Problem) -> Scores:
    check_size(problem)
    require_relations(problem.left, problem.right, "mtranse")
    device, supervision = choose_device(problem.model_options.device), supervise(problem)
    mixture = train(problem.left, problem.right, supervision.train, device, problem.progress)
    return calibrated_scores(problem, mixture, ["structure"], supervision)
