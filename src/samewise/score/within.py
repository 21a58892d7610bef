"""Scoring the pairs within one source."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.compare.types import TypeChannel
from samewise.core.ends import Ends
from samewise.core.vocabulary import are_alike, kinds_of
from samewise.decide.cardinality import Cardinality
from samewise.profile.flattening import with_neighbours_as_values
from samewise.profile.labels import labels_of
from samewise.score.default import score_records
from samewise.score.graphs import align_graphs
from samewise.score.problem import Problem, Scores
from samewise.score.terms import duplicate_terms

CONSIDERED = 0.15  # the confidence from which a pair that the rounds have found is scored by its values too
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
    aligned = align_graphs(replace(problem, cardinality=Cardinality.ONE_TO_ONE, keys=(), model=None))
    twins = aligned.pairs[(aligned.confidence > CONSIDERED) & (aligned.pairs.left < aligned.pairs.right)]
    graph = with_neighbours_as_values(problem.left, labels_of(problem.left))
    scores = score_records(replace(problem, left=graph, right=graph), twins)
    ends = Ends(scores.pairs, within=True)
    by_relations = np.append(aligned.confidence, 0)[scores.pairs.positions_in(aligned.pairs)]
    taken = (ends.totals(by_relations).take(ends.record) - by_relations).clip(0, 1)
    return replace(scores, confidence=np.maximum(by_relations, scores.confidence * (1 - taken.min(0))))
