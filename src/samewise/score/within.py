"""Scoring the pairs within one source."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.compare.text import TEXT_CHANNELS
from samewise.compare.types import TypeChannel
from samewise.core.ends import Ends
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.core.sparse import sparse_dots
from samewise.core.vocabulary import are_alike, kinds_of
from samewise.decide.cardinality import Cardinality
from samewise.profile.flattening import with_neighbours_as_values
from samewise.profile.labels import labels_of
from samewise.score.default import score_records
from samewise.score.graphs import align_graphs
from samewise.score.problem import Problem, Scores
from samewise.score.terms import duplicate_terms

SAMENESS = r"(?i)same_?as|match$|equivalent|duplicate|redirect"
CONSIDERED = 0.15  # the confidence from which a pair that the rounds have found is scored by its values too
PLAIN_LEAD = 0.4
PLAIN_SHARES = 0.14, 0.21  # of the twins with values: up to the first they count for nothing, from the second in full
MISFIT = 0.2  # of the confidence, where the two are of classes that other duplicates do not join


def score_within(problem: Problem) -> Scores:
    graph, kinds = problem.left, kinds_of(problem.left)
    scores = _with_twins(problem) if problem.has_structure and not kinds.all() else score_records(problem)
    if graph.types.is_empty():
        return scores
    pairs, confidence = scores.pairs, scores.confidence.copy()
    if (of_terms := (kinds[pairs.left] > 0) & (kinds[pairs.right] > 0)).any():
        confidence[of_terms] = duplicate_terms(problem, pairs[of_terms])
    confidence *= are_alike(kinds[pairs.left], kinds[pairs.right])
    both_ways, _, places = Ends(pairs, within=True).directed
    is_match = np.zeros(len(both_ways), bool)
    is_match[places] = confidence > 0.5
    misfit = (TypeChannel.anchored(graph, graph, both_ways[is_match]).similarity(both_ways)[places] < 0).any(0)
    return replace(scores, confidence=np.where(misfit & ~of_terms, MISFIT * confidence, confidence))


def _with_twins(problem: Problem) -> Scores:
    """A graph is also aligned with itself, which finds the parts that it holds twice, however differently described."""
    rejected = problem.rejected.union(_related(problem.left))
    aligned = align_graphs(replace(problem, rejected=rejected, cardinality=Cardinality.ONE_TO_ONE, keys=(), model=None))
    aligned = replace(aligned, confidence=aligned.confidence * _vouched(problem, aligned))
    twins = aligned.pairs[(aligned.confidence > CONSIDERED) & (aligned.pairs.left < aligned.pairs.right)]
    graph = with_neighbours_as_values(problem.left, labels_of(problem.left))
    scores = score_records(replace(problem, left=graph, right=graph, rejected=rejected), twins)
    ends = Ends(scores.pairs, within=True)
    by_relations = np.append(aligned.confidence, 0)[scores.pairs.positions_in(aligned.pairs)]
    taken = (ends.totals(by_relations).take(ends.record) - by_relations).clip(0, 1)
    return replace(scores, confidence=np.maximum(by_relations, scores.confidence * (1 - taken.min(0))))


def _vouched(problem: Problem, aligned: Scores) -> float:
    """From 0 to 1. Any graph has siblings that mirror each other, but few of them are plain twins.

    Those stand out by their values alone, and have no neighbour in common.
    """
    pairs, neighbours = aligned.pairs, problem.edges[0].neighbours
    parts = (part for name, part in aligned.channels.items() if name in TEXT_CHANNELS)
    by_values = sum(parts, np.zeros(len(pairs), np.float32))
    is_twin = aligned.confidence > 0.5
    stands_out = by_values - Ends(pairs, within=False).best_rival(by_values, 0).max(0) > PLAIN_LEAD
    is_plain = is_twin & stands_out & (sparse_dots(neighbours, neighbours, pairs.left, pairs.right) == 0)
    has_values = np.bincount(problem.values.left.entity, minlength=pairs.shape[0]) > 0
    share = is_plain.sum() / max(np.count_nonzero(is_twin & has_values[pairs.left] & has_values[pairs.right]), 1)
    return float(np.interp(share, PLAIN_SHARES, (0, 1)))


def _related(graph: Graph) -> Pairs:
    """Two that a relation joins are two things, although each holds the other's name and is the other's neighbour."""
    edges = graph.relations.filter(~pl.col("relation").str.contains(SAMENESS))
    head, tail = edges["head"].to_numpy(), edges["tail"].to_numpy()
    return Pairs.of(np.append(head, tail), np.append(tail, head), (len(graph), len(graph)))
