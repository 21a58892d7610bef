"""Wiring: a JointGraph as tensors, with everything worked out that has no parameters."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from samewise.core.pairs import Pairs
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.vectors import WIDTH
from samewise.papers.methods.neural.sparse import Pattern, Rows

SCALE = WIDTH**0.5  # gives each dimension a variance of 1; on vectors of length 1 the mask does next to nothing
SAMPLED = 10  # neighbours of a record that CG-MuAlign compares


class Flow:
    """The edges in one direction. A row of `pattern` is a receiving node, and a column is a message."""

    def __init__(self, pattern: Pattern, relations: Rows, relation_count: int, device: str) -> None:
        self.pattern, self.receivers = pattern.to(device), pattern.rows
        self.relations = torch.tensor(relations, dtype=torch.int64, device=device)
        self.slots = self.receivers * relation_count + self.relations
        counts = torch.bincount(self.slots, minlength=pattern.shape[0] * relation_count).float()
        self.counts = counts.view(-1, relation_count)  # |N_ir|
        self.degrees = self.counts.sum(dim=1)
        self.within_relation = 1 / counts[self.slots]  # the edges' weights in a mean over N_ir


class Wiring:
    def __init__(self, graph: JointGraph, device: str) -> None:
        self.graph, self.device = graph, device
        self.records, self.relation_count = len(graph), len(graph.schema.relations)
        self.artifact_counts = np.bincount(graph.artifacts["relation"], minlength=self.relation_count).tolist()
        self._vectors = self._tensor(graph.vectors * SCALE)
        self._texts = self._tensor(graph.artifacts["text"].to_numpy().astype(np.int64))

        (nodes, artifacts), relations = (graph.edges.left, graph.edges.right), graph.edge_relations
        self.inward = Flow(Pattern(nodes, artifacts, graph.edges.shape), relations, self.relation_count, device)
        # A record sends one message for each relation.
        order, shape = np.argsort(artifacts, kind="stable"), (len(graph.artifacts), len(graph) * self.relation_count)
        back = Pattern(artifacts[order], (nodes * self.relation_count + relations)[order], shape)
        self.outward = Flow(back, relations[order], self.relation_count, device)

    def artifacts(self) -> Tensor:
        return self._vectors.index_select(0, self._texts)

    @cached_property
    def by_relation(self) -> list[tuple[Pattern, Tensor]]:
        """For each relation, its records by its artifacts, and the paper's alpha of those edges."""
        graph, first, found = self.graph, 0, []
        for relation, count in enumerate(self.artifact_counts):
            edges = graph.edges[graph.edge_relations == relation]
            own = graph.degrees[(edges.left >= graph.sizes[0]).astype(np.intp), edges.right]
            weights = np.exp(-own / graph.degrees.sum(axis=0)[edges.right])
            alpha = (weights / np.bincount(edges.left, weights)[edges.left]).astype(np.float32)
            found.append(
                (Pattern(edges.left, edges.right - first, (len(graph), count)).to(self.device), self._tensor(alpha))
            )
            first += count
        return found

    @cached_property
    def candidates(self) -> Pattern:
        own, place = np.nonzero(self.graph.candidates >= 0)
        pairs = Pairs.of(own, self.graph.candidates[own, place], (self.records, self.records))
        return Pattern(pairs.left, pairs.right, pairs.shape).to(self.device)

    @cached_property
    def rarest(self) -> Tensor:
        """A row for each record with its few rarest artifacts, padded with -1."""
        edges = self.graph.edges
        order = np.lexsort((self.graph.degrees.sum(axis=0)[edges.right], edges.left))
        place = np.arange(len(edges)) - np.searchsorted(edges.left, edges.left)
        table = np.full((self.records, min(place.max(initial=0) + 1, SAMPLED)), -1)
        table[edges.left[place < SAMPLED], place[place < SAMPLED]] = edges.right[order][place < SAMPLED]
        return self._tensor(table)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
