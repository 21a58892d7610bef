"""MTransE (Chen et al., IJCAI 2017), variant 4: TransE on each graph, and a linear map from left to right."""

from __future__ import annotations

import numpy as np
import polars as pl
import torch
from scipy import sparse
from torch import Tensor, nn

from samewise.graph import Graph
from samewise.methods.attrgnn.partition import edges_of, require_relations
from samewise.methods.base import Problem, Scores
from samewise.methods.neural.devices import choose_device, seeded
from samewise.methods.neural.scoring import calibrated_scores
from samewise.methods.neural.sparse import Constant, unit_rows
from samewise.methods.neural.supervision import check_size, supervise
from samewise.progress import Progress
from samewise.search.dense import Embedding, Mixture
from samewise.search.pairs import Pairs

WIDTH = 75
ALIGNMENT_WEIGHT = 5.0
STEPS = 200
RATE = 0.02


class MTransE(nn.Module):
    """Its output is the loss: Σ |h + r - t| over triples, plus the weighted Σ |M e - e'| over seeds."""

    seeds: Tensor

    def __init__(self, left: Graph, right: Graph, seeds: Pairs) -> None:
        super().__init__()
        edges = edges_of(left, right)
        own, other = (
            graph.relations["relation"].rank("dense").cast(pl.Int64).to_numpy() - 1 for graph in (left, right)
        )
        relation = np.append(own, other + own.max() + 1)
        rows = np.tile(np.arange(len(relation)), 3)
        columns = np.concatenate([edges.head, relation + edges.entities, edges.tail])
        shape = len(relation), edges.entities + relation.max() + 1
        self.errors = Constant(sparse.csr_array((np.repeat([1.0, 1.0, -1.0], len(relation)), (rows, columns)), shape))
        self.entities = nn.Parameter(nn.functional.normalize(torch.randn(edges.entities, WIDTH)))
        self.relations = nn.Parameter(nn.functional.normalize(torch.randn(relation.max() + 1, WIDTH)))
        self.mapping = nn.Parameter(nn.init.orthogonal_(torch.empty(WIDTH, WIDTH)))
        self.register_buffer(
            "seeds", torch.from_numpy(np.stack([seeds.left, seeds.right + len(left)]).astype(np.int64))
        )

    def forward(self) -> Tensor:
        entities = unit_rows(self.entities)
        knowledge = torch.linalg.vector_norm(self.errors(torch.cat([entities, self.relations])), dim=1)
        left, right = entities.index_select(0, self.seeds.flatten()).chunk(2)
        alignment = torch.linalg.vector_norm(left @ self.mapping - right, dim=1)
        loss: Tensor = knowledge.sum() + ALIGNMENT_WEIGHT * alignment.sum()
        return loss


def train(left: Graph, right: Graph, seeds: Pairs, device: str, progress: Progress) -> Mixture:
    model = seeded(lambda: MTransE(left, right, seeds)).to(device)
    optimiser = torch.optim.Adam(model.parameters(), lr=RATE, fused=True)
    for step in range(STEPS):
        model().backward()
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
