"""From a dense similarity to a method's scores: sparse candidates with calibrated confidence."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from samewise.core.dense import Mixture, best_both_ways
from samewise.core.pairs import Floats, Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import Calibration, Candidates, calibrate
from samewise.papers.methods.neural.supervision import Supervision
from samewise.score.problem import Problem, Scores

CANDIDATES = 20


class Scorer:
    """`channels` names the parts of the mixture."""

    def __init__(self, problem: Problem, mixture: Mixture, channels: Sequence[str], cardinality: Cardinality) -> None:
        self.problem, self.channels, self.cardinality = problem, channels, cardinality
        problem.progress("Searching", 0, 1)
        lefts, rights = np.flatnonzero(problem.left.alignable), np.flatnonzero(problem.right.alignable)
        left, right = best_both_ways(mixture.among(lefts, rights), CANDIDATES)
        found = Pairs.of(lefts[left], rights[right], problem.shape)
        self.searched = found[problem.allowed(found)]
        self.pairs = self.searched.union(problem.known)
        self.terms = mixture.terms(self.pairs.left, self.pairs.right)
        problem.progress("Searching", 1, 1)

    def calibrate(self, supervision: Supervision) -> Calibration:
        score, held_out = self.terms.sum(axis=0), supervision.held_out
        return calibrate_on_held_out(self.problem, self.searched, self.pairs, score, held_out, self.cardinality)

    def scores(self, calibration: Calibration, notes: Sequence[str]) -> Scores:
        found = Candidates(self.pairs, self.terms.sum(axis=0), self.pairs.within(self.problem.known), self.cardinality)
        channels = dict(zip(self.channels, self.terms, strict=True))
        return Scores(self.pairs, found.score, calibration.confidence(found), channels, self.cardinality, tuple(notes))


def calibrate_on_held_out(
    problem: Problem, searched: Pairs, pairs: Pairs, score: Floats, held_out: Pairs, cardinality: Cardinality
) -> Calibration:
    """Held-out seeds compete like any pair here, and are lost if the search did not find them."""
    is_held_out = pairs.within(held_out)
    found = Candidates(pairs, score, pairs.within(problem.known) & ~is_held_out, cardinality)
    return calibrate(found[pairs.within(searched) | ~is_held_out], held_out)


def calibrated_scores(problem: Problem, mixture: Mixture, channels: Sequence[str], supervision: Supervision) -> Scores:
    scorer = Scorer(problem, mixture, channels, supervision.cardinality)
    return scorer.scores(scorer.calibrate(supervision), supervision.notes)
