"""From a dense similarity to a method's scores: sparse candidates with calibrated confidence."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import Calibration, Candidates, calibrate
from samewise.methods.base import Problem, Scores
from samewise.methods.neural.supervision import Supervision
from samewise.search.dense import Mixture, best_both_ways
from samewise.search.pairs import Mask, Pairs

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
        """Held-out seeds compete like any pair here, and are lost if the search did not find them."""
        held_out = self.pairs.within(supervision.held_out)
        found = self._candidates(self.pairs.within(self.problem.known) & ~held_out)
        return calibrate(found[self.pairs.within(self.searched) | ~held_out], supervision.held_out)

    def scores(self, calibration: Calibration, notes: Sequence[str]) -> Scores:
        found = self._candidates(self.pairs.within(self.problem.known))
        channels = dict(zip(self.channels, self.terms, strict=True))
        return Scores(self.pairs, found.score, calibration.confidence(found), channels, self.cardinality, tuple(notes))

    def _candidates(self, known: Mask) -> Candidates:
        return Candidates(self.pairs, self.terms.sum(axis=0), known, self.cardinality)


def calibrated_scores(problem: Problem, mixture: Mixture, channels: Sequence[str], supervision: Supervision) -> Scores:
    scorer = Scorer(problem, mixture, channels, supervision.cardinality)
    return scorer.scores(scorer.calibrate(supervision), supervision.notes)
