"""Deciding again on a method's kept scores, under verdicts that it did not have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samewise.decide.assignment import assign
from samewise.methods.base import Problem, Scores
from samewise.search.pairs import Floats, Pairs
from samewise.teaching.lesson import FEWEST, Lesson, chance_of

LEAST, MOST = 1e-7, 1 - 1e-4  # confidences, so that their log odds are finite
CERTAIN = 60.0  # log odds
SHUT_OUT = -12.0  # a verdict on such a pair tells of a second partner, and nothing of the scale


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
        if self.knows_all_of(problem):
            return np.asarray(log_odds)
        verdicts = [pairs.within(problem.known), pairs.within(problem.rejected)]
        return np.asarray(log_odds + self._freedom(np.select(verdicts, [CERTAIN, -CERTAIN], self._pull)) - self._free)

    def channels(self, names: Sequence[str]) -> Floats:
        return np.column_stack([self.scores.score, *(self.scores.channels[name] for name in names)])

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


def could_teach(problem: Problem) -> bool:
    return min(len(problem.seeds), len(problem.rejected)) >= FEWEST


def taught(problem: Problem, first: Run, latest: Run) -> Scores:
    """The latest run's scores under the problem's verdicts, recalibrated by how the first run foresaw those."""
    scores, log_odds = latest.scores, latest.log_odds_under(problem)
    names = [name for name in scores.channels if name in first.scores.channels]
    foreseen, pairs = log_odds if first is latest else first.log_odds_under(problem), first.scores.pairs
    same = pairs.within(problem.seeds) & ~pairs.within(first.problem.known)
    judged = (same | pairs.within(problem.rejected)) & (foreseen > SHUT_OUT)
    if lesson := Lesson.learned(foreseen, first.channels(names), judged, same):
        log_odds = lesson.corrected(log_odds, latest.channels(names))
        note = f"The confidence was recalibrated on {np.count_nonzero(judged):,} verdicts."
        scores = replace(scores, notes=(*scores.notes, note))
    elif latest.knows_all_of(problem):
        return scores
    return replace(scores, confidence=_shares(scores, chance_of(log_odds), problem.known, problem.rejected))


def _shares(scores: Scores, chance: Floats, same: Pairs, different: Pairs) -> Floats:
    """Scaled down where the pairs of an entity that has one partner at most add up to more than 1."""
    known = scores.pairs.within(same)
    chance = np.where(known | scores.pairs.within(different), 0, chance)
    totals = np.ones(len(chance))
    for groups, _ in scores.cardinality.exclusive_ends(scores.pairs):
        totals = np.maximum(totals, np.bincount(groups, chance)[groups])
    return np.where(known, 1, chance / totals)
