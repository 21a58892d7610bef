"""PARIS's rounds: weigh the clues, keep each entity's best partner, and learn from those which roles agree."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix
from samewise.decide.cardinality import Cardinality
from samewise.papers.methods.paris.equations import THRESHOLD, Weighted, clues, equivalences, role_inclusions
from samewise.papers.methods.paris.facts import equal_literals, facts_of
from samewise.score.problem import Problem

ROUNDS = 10
WARM_UP = 2  # rounds before the inclusions of roles are believed
SMOOTHING = 10.0  # facts without a counterpart that every role is taken to have
DECIMALS = 12  # so that the order of a sum cannot break a tie
MOST_TIED = 10  # pairs that may share one probability

Revision = Callable[[Weighted, Weighted], Weighted]
"""From a round's candidates and the matches before it, to the candidates that compete."""


class Reasoner:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.cardinality = problem, problem.cardinality or Cardinality.ONE_TO_ONE
        self.left, self.right = facts_of(problem.left, problem.right)
        self.smoothing = min(SMOOTHING, min(problem.shape) / 10)  # in full it would erase a small graph's matches
        literals = equal_literals(self.left, self.right)
        self._literals = Weighted(literals, np.ones(len(literals))).matrix(literals.shape)
        self.clues: Matrix = csr_array((len(self.left.groups.role), len(self.right.groups.role)))
        self.settle(Weighted(Pairs.none(problem.shape), np.zeros(0)))

    def run(self, stage: str, warm_up: int = WARM_UP, revise: Revision | None = None) -> None:
        for done in range(ROUNDS):
            self.problem.progress(stage, done, ROUNDS)
            before = self.matches
            same = self._literals + before.matrix(self._literals.shape)
            inclusions = role_inclusions(self.left, self.right, same, self.smoothing) if done >= warm_up else None
            self.clues = clues(self.left, self.right, same, inclusions)
            found = equivalences(self.left, self.right, self.clues)
            self.settle(revise(found, before) if revise else found)
            if inclusions and _unchanged(before, self.matches):
                break
        self.problem.progress(stage, ROUNDS, ROUNDS)

    def settle(self, found: Weighted) -> None:
        """Each left entity claims its best candidate, and each right one takes its best claimant. No second choice."""
        known = self.problem.known
        is_open = self.problem.allowed(found.pairs)
        exclusive = zip(*map(self.cardinality.exclusive_ends, (found.pairs, known)), strict=True)
        for (ends, _), (taken, _) in exclusive:
            is_open &= ~np.isin(ends, taken)
        pairs = found.pairs[is_open].union(known)
        self.candidates = Weighted(pairs, np.where(pairs.within(known), 1, found.at(pairs).round(DECIMALS)))
        kept = self.candidates[self.candidates.values >= THRESHOLD]
        if not self.cardinality.right_repeats:
            kept = _best(kept, kept.pairs.left)
        if not self.cardinality.left_repeats:
            kept = _best(kept, kept.pairs.right)
        ties = self.ties(kept.pairs)
        self.matches = Weighted(kept.pairs, kept.values / ties)[ties <= MOST_TIED]

    @property
    def sole_matches(self) -> Pairs:
        return self.matches.pairs[self.ties(self.matches.pairs) == 1]

    def ties(self, winners: Pairs) -> Floats:
        """How many equals each pair shares its probability with. Picking one would let ids or row order decide."""
        counts = [np.bincount(ends)[ends] for ends, _ in self.cardinality.exclusive_ends(winners)]
        return np.where(winners.within(self.problem.known), 1.0, np.max([np.ones(len(winners)), *counts], axis=0))


def _best(found: Weighted, entities: Index) -> Weighted:
    highest = np.zeros(max(found.pairs.shape))
    np.maximum.at(highest, entities, found.values)
    return found[found.values == highest[entities]]


def _unchanged(before: Weighted, after: Weighted) -> bool:
    return np.array_equal(before.pairs.keys, after.pairs.keys) and np.allclose(before.values, after.values, atol=0.01)
