"""Deciding again on a method's kept scores, under verdicts that it did not have."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_rival
from samewise.decide.assignment import assign
from samewise.score.problem import Problem, Scores
from samewise.score.teaching.lesson import Signs

LEAST, MOST = 1e-7, 1 - 1e-4  # confidences, so that their log odds are finite
CERTAIN = 60.0  # log odds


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

    def log_odds_under(self, problem: Problem) -> Floats:
        """Each pair's log odds, given the verdicts on all the other pairs."""
        pairs, log_odds = self.scores.pairs, np.log(self._confidence / (1 - self._confidence))
        if problem.within or self.knows_all_of(problem):
            return np.asarray(log_odds)
        verdicts = [pairs.within(problem.known), pairs.within(problem.rejected)]
        return np.asarray(log_odds + self._freedom(np.select(verdicts, [CERTAIN, -CERTAIN], self._pull)) - self._free)

    def including(self, wanted: Pairs, source: Run) -> Run:
        """With those of another run's pairs that this one has dropped, at no confidence."""
        own, theirs = self.scores, source.scores
        if wanted.within(own.pairs).all():
            return self
        pairs = own.pairs.union(wanted)
        here, there = pairs.positions_in(own.pairs), pairs.positions_in(theirs.pairs)

        def merged(values: Floats, others: Floats | None = None) -> Floats:
            return np.where(here >= 0, np.append(values, 0)[here], 0 if others is None else others[there])

        channels = {name: merged(part, theirs.channels.get(name)) for name, part in own.channels.items()}
        score, confidence = merged(own.score, theirs.score), merged(own.confidence)
        return Run(self.problem, replace(own, pairs=pairs, score=score, confidence=confidence, channels=channels))

    def confirmed_by(self, problem: Problem) -> Mask:
        """The pairs that verdicts have called the same since."""
        return self.scores.pairs.within(problem.seeds) & ~self.scores.pairs.within(self.problem.known)

    @cached_property
    def signs(self) -> Signs:
        """What a method may have weighed wrongly."""
        scores = self.scores
        return scores.signs or {
            **scores.channels,
            **dict(zip(("left lead", "right lead", "rival"), self._contest, strict=True)),
        }

    @cached_property
    def _contest(self) -> list[Floats]:
        """A pair's lead at each end, and how much of its doubt is due to one rival."""
        pairs, score, confidence = self.scores.pairs, self.scores.score, self._confidence
        ends = list(zip((pairs.left, pairs.right), pairs.shape, strict=True))
        leads = [score - best_rival(groups, score, count, float(score.min(initial=0))) for groups, count in ends]
        rival = np.maximum(*(best_rival(groups, confidence, count, 0) for groups, count in ends))
        return [*leads, (rival / (1 - confidence)).clip(0, 1)]

    @cached_property
    def _confidence(self) -> Floats:
        return self.scores.confidence.astype(np.float64).clip(LEAST, MOST)

    @cached_property
    def _pull(self) -> Floats:
        """The log odds of single pairs from which the assignment gives these confidences, whatever the method."""
        confidence, ends = self._confidence, self.scores.cardinality.exclusive_ends(self.scores.pairs)
        alone = sum(np.log((1 - np.bincount(groups, confidence)[groups]).clip(1 - MOST)) for groups, _ in ends)
        return np.asarray(np.log(confidence) + (len(ends) - 1) * np.log1p(-confidence) - alone)

    @cached_property
    def _free(self) -> Floats:
        return self._freedom(self._pull)

    def _freedom(self, pull: Floats) -> Floats:
        """The log chance that no other pair takes a pair's entities."""
        assignment = assign(self.scores.pairs, pull, self.scores.cardinality)
        return np.asarray(np.log(assignment.left_free * assignment.right_free + 1e-300))
