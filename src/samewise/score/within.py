"""Scoring the pairs within one source."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.core.ends import Ends
from samewise.core.vocabulary import are_alike, kinds_of
from samewise.decide.cardinality import Cardinality
from samewise.profile.flattening import with_neighbours_as_values
from samewise.profile.labels import labels_of
from samewise.score.default import score_records
from samewise.score.graphs import align_graphs
from samewise.score.problem import Problem, Scores

CONSIDERED = 0.15  # the confidence from which a pair that the rounds have found is scored by its values too


def score_within(problem: Problem) -> Scores:
    scores = _with_twins(problem) if problem.has_structure else score_records(problem)
    kinds = kinds_of(problem.left)
    return replace(
        scores, confidence=scores.confidence * are_alike(kinds[scores.pairs.left], kinds[scores.pairs.right])
    )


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
