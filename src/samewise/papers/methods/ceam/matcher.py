"""Matcher: a trained network, which scores pairs in any graph of its schema."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from samewise.core.dense import Rows, Vectors
from samewise.core.pairs import Pairs
from samewise.papers.methods.ceam.aggregation import Aggregation, masks
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.network import Network
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.rules import Partitioned
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.wiring import Wiring

PAIRS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Matcher:
    network: Network
    options: Options
    schema: Schema
    validation: float  # PRAUC
    steps: int

    def on(self, graph: JointGraph) -> Scorer:
        return Scorer(self.network, Wiring(graph, str(next(self.network.parameters()).device)))


class Scorer:
    """Embeds a graph once. Scores are log odds, as if half of all pairs were right."""

    @torch.no_grad()
    def __init__(self, network: Network, wiring: Wiring) -> None:
        self.network, self.wiring, self.graph = network, wiring, wiring.graph
        self._inputs = network.last_inputs(wiring)
        self._judge = network.judge(wiring, *self._inputs)

    def score(self, pairs: Pairs) -> Vectors:
        distinct = self.graph.node_pairs(pairs)
        asked = Pairs(self.graph.nodes[0][pairs.left], self.graph.nodes[1][pairs.right], distinct.shape)
        return self._of_nodes(distinct.left, distinct.right)[asked.positions_in(distinct)]

    def score_all(self, lefts: Rows) -> Vectors:
        """These left records by all right ones. CG-MuAlign is too slow for that, and scores their candidates alone."""
        own, others = self.graph.nodes[0][lefts], np.arange(self.graph.sizes[0], len(self.graph))
        asked = self.graph.candidates[own] if self.network.is_collective else np.tile(others, (len(own), 1))
        rows, places = np.nonzero(asked >= 0)
        scores = np.full((len(own), len(self.graph)), -np.inf, np.float32)
        scores[rows, asked[rows, places]] = self._of_nodes(own[rows], asked[rows, places])
        return scores[:, self.graph.nodes[1]]

    @cached_property
    @torch.no_grad()
    def states(self) -> Vectors:
        """Each node's embedding. CG-MuAlign's depends on the pair, so here its neighbours all weigh the same."""
        return self.network.second.records(self.wiring, *self._inputs).numpy(force=True)

    @cached_property
    @torch.no_grad()
    def attention(self) -> Vectors | None:
        """The last layer's beta as nodes by relations, where attention is partitioned."""
        rule = self.network.second.rule
        if not isinstance(rule, Partitioned):
            return None
        return rule.attention(*self._inputs, self.wiring.inward)[1].numpy(force=True)

    @cached_property
    @torch.no_grad()
    def kept(self) -> Vectors | None:
        """The share of each phi's length that the mask lets through, as nodes by relations."""
        start = self.network.start
        if not (isinstance(start, Aggregation) and start.masked):
            return None
        parts = start.relations(self.wiring, self.wiring.artifacts())
        gated = zip(masks(parts, self.wiring.candidates), parts, strict=True)
        shares = [(mask * part).norm(dim=1) / part.norm(dim=1) for mask, part in gated]
        return torch.stack(shares, dim=1).nan_to_num(1).numpy(force=True)

    @property
    def mean_mask(self) -> float | None:
        """The mean of `kept` over the relations that records have."""
        return None if self.kept is None else float(self.kept[self.wiring.inward.counts.numpy(force=True) > 0].mean())

    @torch.no_grad()
    def _of_nodes(self, left: Rows, right: Rows) -> Vectors:
        ends = torch.from_numpy(np.array([left, right], np.int64)).to(self.wiring.device)
        return torch.cat([self._judge(*part) for part in torch.split(ends, PAIRS_AT_ONCE, dim=1)]).numpy(force=True)
