"""GCN-Align (Wang et al., EMNLP 2018): one two-layer GCN over free vectors, and one over which attributes occur."""

from __future__ import annotations

from functools import partial

import numpy as np
import polars as pl
import torch
from scipy import sparse
from torch import Tensor, nn

from samewise.core.dense import Embedding, Mixture
from samewise.core.graph import Graph, short_name
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.papers.methods.attrgnn.networks import Channel
from samewise.papers.methods.attrgnn.partition import edges_of, require_relations
from samewise.papers.methods.attrgnn.training import MarginLoss, Seeds, embed, random_negatives
from samewise.papers.methods.neural.devices import choose_device, seeded
from samewise.papers.methods.neural.scoring import calibrated_scores
from samewise.papers.methods.neural.sparse import Constant, unit_rows
from samewise.papers.methods.neural.supervision import check_size, supervise
from samewise.score.problem import Problem, Scores

WIDTHS = {"structure": 200, "attributes": 100}
SHARES = {"structure": 0.9, "attributes": 0.1}
COMMONEST_ATTRIBUTES = 2000
LEAST_INFLUENCE = 0.3
MARGIN = 3.0  # in L1 distance
NEGATIVES = 5
STEPS = 100
RATE = 0.02

Matrix = sparse.csr_array


class Convolution(Channel):
    """Â ReLU(Â X W). Without `features`, X is the identity and the rows of W have length 1."""

    euclidean = True

    def __init__(self, adjacency: Matrix, features: Matrix | None, width: int) -> None:
        super().__init__()
        self.spread = Constant(adjacency)
        self.features = None if features is None else Constant(features)
        self.weight = nn.Parameter(
            torch.randn((adjacency if features is None else features).shape[1], width) / width**0.5
        )

    def forward(self) -> Tensor:
        inputs = unit_rows(self.weight) if self.features is None else self.features(self.weight)
        output: Tensor = self.spread(self.spread(inputs).relu_())
        return output


def adjacency(left: Graph, right: Graph) -> Matrix:
    """An edge carries more of an entity that its relation nearly determines. Normalised symmetrically, with loops."""
    edges = edges_of(left, right)
    functionality = (pl.col("head", "tail").n_unique() / pl.len()).over("relation").clip(LEAST_INFLUENCE)
    weights = pl.concat([graph.relations.select(functionality) for graph in (left, right)])
    loops = np.arange(edges.entities)
    places = np.concatenate([edges.tail, edges.head, loops]), np.concatenate([edges.head, edges.tail, loops])
    matrix = sparse.csr_array((np.concatenate([weights["tail"], weights["head"], np.ones(len(loops))]), places))
    scale = sparse.diags_array(matrix.sum(axis=1) ** -0.5)
    return sparse.csr_array(scale @ matrix @ scale)


def attribute_features(left: Graph, right: Graph) -> Matrix | None:
    """Which of the commonest attributes each entity has. None where they tell no entities apart on one side."""
    if min(len(left.attribute_names), len(right.attribute_names)) < 2:
        return None
    short = {name: short_name(name) for name in left.attribute_names + right.attribute_names}
    uses = pl.concat(
        graph.attributes.select(pl.col("entity") + offset, pl.col("attribute").replace(short)).unique()
        for graph, offset in ((left, 0), (right, len(left)))
    )
    commonest = uses.group_by("attribute").len().sort("len", "attribute", descending=True).head(COMMONEST_ATTRIBUTES)
    uses = uses.join(commonest.with_row_index("column"), on="attribute").sort("entity", "column")
    places = uses["entity"].to_numpy(), uses["column"].to_numpy().astype(np.int32)
    return sparse.csr_array((np.ones(uses.height), places), shape=(len(left) + len(right), commonest.height))


def train(left: Graph, right: Graph, pairs: Pairs, device: str, progress: Progress) -> Mixture:
    """The parts of the result follow WIDTHS; the second is absent where there are no attributes."""
    spread, features = adjacency(left, right), attribute_features(left, right)
    inputs = {"structure": None} if features is None else {"structure": None, "attributes": features}
    seeds = Seeds(pairs.left, pairs.right, pairs.shape, NEGATIVES)
    parts = [
        _fit(seeded(partial(Convolution, spread, matrix, WIDTHS[name])), seeds, device, name, progress)
        for name, matrix in inputs.items()
    ]
    return Mixture(parts, [SHARES[name] / WIDTHS[name] ** 0.5 for name in inputs], [0.0] * len(parts))


def _fit(network: Convolution, seeds: Seeds, device: str, name: str, progress: Progress) -> Embedding:
    optimiser = torch.optim.Adam(network.to(device).parameters(), lr=RATE, fused=True)
    margin = MARGIN / (2 * WIDTHS[name] / np.pi) ** 0.5  # the Euclidean length of a random vector with that L1 length
    chance = np.random.default_rng(0)
    for step in range(STEPS):
        MarginLoss(seeds, random_negatives(seeds, chance), margin).to(device)(network()).backward()
        optimiser.step()
        optimiser.zero_grad()
        progress(f"Training GCN-Align on {name}", step + 1, STEPS)
    return embed(network, seeds.shape[0])


def align(problem: Problem) -> Scores:
    check_size(problem)
    require_relations(problem.left, problem.right, "gcn-align")
    device, supervision = choose_device(problem.model_options.device), supervise(problem)
    mixture = train(problem.left, problem.right, supervision.train, device, problem.progress)
    return calibrated_scores(problem, mixture, list(WIDTHS)[: len(mixture.parts)], supervision)
