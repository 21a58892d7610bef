"""Second partners: where a method has guessed that an entity takes one partner only, verdicts can show otherwise."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.decisions import REVIEW_FROM
from samewise.score.problem import Problem
from samewise.score.teaching.runs import Run

HOPELESS = 0.2  # which three refusals in a row reach
USUAL = 0.5
FEWEST = 5  # entities with several confirmed partners, that overturn the guess
_LOOSER = {
    "left": {Cardinality.ONE_TO_ONE: Cardinality.ONE_TO_MANY, Cardinality.MANY_TO_ONE: Cardinality.MANY_TO_MANY},
    "right": {Cardinality.ONE_TO_ONE: Cardinality.MANY_TO_ONE, Cardinality.ONE_TO_MANY: Cardinality.MANY_TO_MANY},
}


@dataclass(frozen=True, eq=False)
class Seconds:
    """At one end of the pairs: the likely candidates of entities that have a confirmed partner already."""

    end: str  # left or right
    unjudged: Pairs
    twice: int  # entities with several confirmed partners
    chance: float  # that such a candidate is right too

    @classmethod
    def at_guessed_ends(cls, problem: Problem, first: Run) -> list[Seconds]:
        if problem.cardinality:
            return []
        return [cls._at(end, problem, first) for end, looser in _LOOSER.items() if first.scores.cardinality in looser]

    @classmethod
    def _at(cls, end: str, problem: Problem, first: Run) -> Seconds:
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

    @property
    def are_usual(self) -> bool:
        return self.twice >= FEWEST and self.chance > USUAL

    def of_partnered(self, run: Run) -> Mask:
        """The pairs that this run has shut out, as it knew of another partner."""
        return np.isin(_ends(run.scores.pairs, self.end)[0], _ends(run.problem.seeds, self.end)[0])

    def allowed_in(self, run: Run) -> Run:
        """A pair may now be right where a rival is too, as far as it would have been right without rivals."""
        scores = run.scores
        if (looser := _LOOSER[self.end].get(scores.cardinality)) is None:
            return run
        rivals = _of_others(_ends(scores.pairs, self.end)[0], scores.confidence).clip(0, 1)
        alone = scores.confidence / (1 - rivals).clip(REVIEW_FROM)  # beside a sure rival the quotient is mere noise
        confidence = (scores.confidence + rivals * self.chance * alone.clip(0, 1)).clip(0, 1)
        for groups, _ in looser.exclusive_ends(scores.pairs):
            confidence /= np.maximum(1, np.bincount(groups, confidence)[groups])
        note = f"Verdicts give {self.twice:,} {self.end} entities several partners, so others may have several too."
        return Run(run.problem, replace(scores, confidence=confidence, cardinality=looser, notes=(*scores.notes, note)))


def _ends(pairs: Pairs, end: str) -> tuple[Index, Index]:
    return (pairs.left, pairs.right) if end == "left" else (pairs.right, pairs.left)


def _of_others(groups: Index, values: Floats | Mask) -> Floats:
    return np.asarray(np.bincount(groups, values)[groups] - values)
