"""Run: a method's scores, kept so that verdicts which it did not have can correct them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samewise.core.ends import Ends
from samewise.core.logistic import logit
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.score.problem import Problem, Scores
from samewise.score.teaching.recalibration import Signs
from samewise.score.teaching.signs import contest_signs

MOST = 1 - 1e-4  # a confidence whose log odds are finite


@dataclass(frozen=True, eq=False)
class Run:
    """What a method made of a problem."""

    problem: Problem
    scores: Scores

    def holds_under(self, problem: Problem) -> bool:
        """Whether no verdict that it rests on has been taken back."""
        own = self.problem
        return bool(own.seeds.within(problem.seeds).all() and own.rejected.within(problem.rejected).all())

    def knows_all_of(self, problem: Problem) -> bool:
        own = self.problem
        as_many = len(own.seeds) == len(problem.seeds) and len(own.rejected) == len(problem.rejected)
        return as_many and self.holds_under(problem)

    def including(self, wanted: Pairs, source: Run) -> Run:
        """With some pairs as another run had them, which this one may have dropped or shut out."""
        own, theirs = self.scores, source.scores
        if source is self or not len(wanted):
            return self
        pairs = own.pairs.union(wanted)
        here, there = pairs.positions_in(own.pairs), pairs.positions_in(theirs.pairs)

        def merged(values: Floats, others: Floats | None) -> Floats:
            return np.where(here >= 0, np.append(values, 0)[here], 0 if others is None else others[there])

        channels = {name: merged(part, theirs.channels.get(name)) for name, part in own.channels.items()}
        score = merged(own.score, theirs.score)
        confidence = np.where(pairs.within(wanted), theirs.confidence[there], merged(own.confidence, theirs.confidence))
        return Run(
            self.problem, replace(own, pairs=pairs, score=score, confidence=confidence, channels=channels, signs=None)
        )

    def confirmed_by(self, problem: Problem) -> Mask:
        """The pairs that verdicts have called the same since."""
        return self.scores.pairs.within(problem.seeds) & ~self.scores.pairs.within(self.problem.known)

    def verdicts_of(self, problem: Problem) -> tuple[NDArray[np.intp], Mask]:
        """The positions of the pairs that have been judged since, and whether each is the same."""
        same = self.confirmed_by(problem)
        judged = np.flatnonzero(same | self.scores.pairs.within(problem.rejected))
        return judged, same[judged]

    @cached_property
    def log_odds(self) -> Floats:
        return logit(self.scores.confidence.astype(np.float64).clip(max=MOST))

    @cached_property
    def signs(self) -> Signs:
        """What a method may have weighed wrongly."""
        scores = self.scores
        return {
            **(scores.signs or scores.channels),
            **contest_signs(Ends(scores.pairs, self.problem.within), self.log_odds),
        }
