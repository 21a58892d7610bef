"""Training on seeds, which name no negative pairs."""

from __future__ import annotations

import numpy as np

from samewise.core.dense import Embedding, Rows, Vectors, best, unit
from samewise.core.errors import InputError
from samewise.core.pairs import Pairs
from samewise.core.sparse import matrix_of
from samewise.explain.evaluation.splits import hold_out
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.matcher import Matcher
from samewise.papers.methods.ceam.options import Options
from samewise.papers.methods.ceam.training import Batch, batches, fit
from samewise.papers.methods.ceam.wiring import Wiring
from samewise.papers.methods.neural.supervision import Supervision, held_out_count
from samewise.score.problem import Problem

RANDOM = 10  # negatives for either end of a seed, as in the paper
SIMILAR = 10  # and those that read most like it


def train_on_seeds(
    problem: Problem, graph: JointGraph, supervision: Supervision, options: Options, device: str
) -> tuple[Matcher, Pairs]:
    """The matcher, and the seeds that it was not taught. They are drawn among the nodes, so ids play no part."""
    seeds = supervision.train.union(supervision.held_out)
    linked = graph.node_pairs(seeds)
    taught, held_out = hold_out(linked, held_out_count(len(linked)))
    if not (len(taught) and len(held_out)):
        cause = "the seeds are all alike in the columns that the sources share, so none can be held out"
        raise InputError(cause, "Pair more columns with --pair LEFT=RIGHT, or use the default method.")
    wiring, rejected, meanings = Wiring(graph, device), graph.node_pairs(problem.rejected), _meanings(graph)

    def labelled(positives: Pairs) -> list[Batch]:
        similar = nearest(graph, meanings, np.union1d(positives.left, positives.right), SIMILAR)
        negatives = similar.union(_random(graph, positives), rejected[np.isin(rejected.left, positives.left)])
        return batches(wiring, positives, negatives[~negatives.within(linked)], options)

    matcher = fit(labelled(taught), labelled(held_out), options, problem.progress)
    return matcher, seeds[np.isin(graph.nodes[0][seeds.left], held_out.left)]


def nearest(graph: JointGraph, vectors: Vectors, nodes: Rows, count: int) -> Pairs:
    """Each of these nodes with its nearest on the other side, among those that have artifacts."""
    described, ends = np.unique(graph.edges.left), []
    for is_left in (True, False):
        own, others = nodes[(nodes < graph.sizes[0]) == is_left], described[(described < graph.sizes[0]) != is_left]
        found = others[best(Embedding(vectors[own], vectors[others], euclidean=True), count)]
        ends.append(np.sort([np.repeat(own, found.shape[1]), found.ravel()], axis=0))
    left, right = np.hstack(ends)
    return Pairs.of(left, right, (len(graph), len(graph)))


def _meanings(graph: JointGraph) -> Vectors:
    """Each node as the sum of its artifacts' text vectors."""
    count = len(graph.artifacts)
    texts = matrix_of(np.arange(count), graph.artifacts["text"].to_numpy(), (count, len(graph.vectors)))
    return unit(graph.holdings @ texts @ graph.vectors)


def _random(graph: JointGraph, positives: Pairs) -> Pairs:
    chance, count = np.random.default_rng(0), RANDOM * len(positives)
    lefts, rights = chance.integers(graph.sizes[0], size=count), chance.integers(graph.sizes[0], len(graph), size=count)
    by_left = Pairs.of(np.repeat(positives.left, RANDOM), rights, positives.shape)
    return by_left.union(Pairs.of(lefts, np.repeat(positives.right, RANDOM), positives.shape))
