"""Second partners: where a method has guessed that an entity takes one partner only, verdicts can show otherwise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.decisions import REVIEW_FROM
from samewise.score.problem import Problem
from samewise.score.teaching.runs import Run

HOPELESS = 0.2  # which three refusals in a row reach
FEWEST = 3  # entities with several confirmed partners, that overturn the guess whatever the scores say


@dataclass(frozen=True, eq=False)
class SecondPartners:
    """At one end of the pairs: the likely candidates of entities that have a confirmed partner already."""

    end: str  # left or right
    unjudged: Pairs
    twice: int  # entities with several confirmed partners
    chance: float  # that such a candidate is right too

    @classmethod
    def at_guessed_ends(cls, problem: Problem, first: Run) -> list[SecondPartners]:
        if problem.cardinality:
            return []
        guessed = first.scores.cardinality
        several = {"left": guessed.right_repeats, "right": guessed.left_repeats}
        return [cls._at(end, problem, first) for end in several if not several[end]]

    @classmethod
    def _at(cls, end: str, problem: Problem, first: Run) -> SecondPartners:
        pairs = first.scores.pairs
        same, different = first.confirmed_by(problem), pairs.within(problem.rejected)
        own, other = _ends(pairs, end)
        partnered, taken = (_of_others(groups, same) > 0 for groups in (own, other))
        likely = partnered & ~taken & (first.scores.confidence >= REVIEW_FROM)
        right, wrong = int((partnered & same).sum()), int((likely & different).sum())
        twice = len(np.unique(own[partnered & same]))
        return cls(end, pairs[likely & ~same & ~different], twice, (right + 1) / (right + wrong + 2))

    @property
    def are_in_question(self) -> bool:
        return self.twice < FEWEST and self.chance > HOPELESS


def loosened(guessed: Cardinality, ends: list[SecondPartners], found: Cardinality) -> Cardinality:
    """One entity with two confirmed partners is enough where the corrected scores show repeats too."""
    twice = {"left": 0, "right": 0} | {seconds.end: seconds.twice for seconds in ends}
    return Cardinality.of(
        guessed.left_repeats or twice["right"] >= (1 if found.left_repeats else FEWEST),
        guessed.right_repeats or twice["left"] >= (1 if found.right_repeats else FEWEST),
    )


def _ends(pairs: Pairs, end: str) -> tuple[Index, Index]:
    return (pairs.left, pairs.right) if end == "left" else (pairs.right, pairs.left)


def _of_others(groups: Index, values: Floats | Mask) -> Floats:
    return np.asarray(np.bincount(groups, values)[groups] - values)
