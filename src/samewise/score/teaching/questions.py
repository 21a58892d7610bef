"""Acquisition: the pairs whose verdicts would mend most, by themselves and by what they teach of the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.logistic import logit
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.decide.clustering import connected
from samewise.score.teaching.recalibration import Recalibration
from samewise.score.teaching.runs import Run

POOL = 1000  # pairs, drawn with a chance that falls with their log odds
OF_CARDINALITY = 0.2  # of the questions at most
SUREST = 0.98  # a surer match is still worth a question, if nothing like it has been judged
TEACHING = 1 / 8  # the errors that a unit less of variance in a pair's log odds is taken to save, over p(1 - p)


@dataclass(frozen=True, eq=False)
class Doubts:
    """What could be asked, with an entry for each question."""

    positions: NDArray[np.intp]  # among the first run's pairs
    chance: Floats  # of `same`
    stake: Floats  # how many errors hang on it
    things: Index  # a row for each end, with the entity or cluster that the question is about
    of_cardinality: NDArray[np.intp]  # further positions, of which the first few are asked in any case


def questions(
    first: Run, recalibration: Recalibration | None, doubts: Doubts, same: Pairs, different: Pairs, count: int
) -> NDArray[np.intp]:
    """Positions among the first run's pairs, the most useful first, by greedy variance reduction.

    That spreads them over the kinds of doubt. No answer follows from the verdicts, or from the answers before it.
    """
    consistency = _Consistency(first, same, different)
    chosen: list[int] = []
    for position in doubts.of_cardinality[: round(OF_CARDINALITY * count)]:
        if not consistency.implied(np.array([position])):
            chosen.append(position)
            consistency.suppose_same(position)
    chance = doubts.chance.clip(1e-7, SUREST)
    appeal = np.log(doubts.stake) - np.abs(logit(chance))
    draw = np.random.default_rng(len(same) + len(different)).gumbel(size=len(chance)) + appeal
    is_open = np.flatnonzero(~consistency.implied(doubts.positions))
    order = is_open[np.argsort(-draw[is_open], kind="stable")]
    pool, rest = np.split(order, [POOL + count])
    drawn = -np.expm1(-np.exp(appeal[pool] - draw[rest[0]])) if len(rest) else 1
    positions, chance, stake, things = doubts.positions[pool], chance[pool], doubts.stake[pool], doubts.things[:, pool]

    recalibration = recalibration or Recalibration.learned(
        first.log_odds, first.signs, positions[:0], np.zeros(0, bool)
    )
    cases, doubt = recalibration.cases(first.log_odds, first.signs, positions), chance * (1 - chance)
    moved, spread = cases @ recalibration.covariance, (cases.T * doubt * stake / drawn) @ cases
    mended, heed = stake * np.minimum(chance, 1 - chance), np.ones(len(pool))
    while len(chosen) < count and heed.any():
        reach = doubt / (1 + doubt * (moved * cases).sum(1))
        gain = mended + TEACHING * reach * ((moved @ spread) * moved).sum(1)
        best = np.argmax(np.where(heed > 0, heed * gain, -1).astype(np.float32))
        chosen.append(positions[best])
        # One sure match stands for its kind, so that the next is of another.
        told = reach[best] if chance[best] < SUREST else 1 / (1 + moved[best] @ cases[best])
        moved = moved - np.outer(cases @ moved[best], moved[best]) * told
        heed[np.isin(things, things[:, best]).any(0)] /= 2
        consistency.suppose_same(positions[best])
        heed[consistency.implied(positions)] = 0
    return np.array(chosen, np.intp)


class _Consistency:
    """The groups that `same` makes. Any answers can be obeyed, if each question was open with all before it `same`."""

    def __init__(self, first: Run, same: Pairs, different: Pairs) -> None:
        ends, given = Ends(first.scores.pairs, first.problem.within), first.problem.cardinality
        self._ends, self._apart = ends.record, Ends(different, ends.within).record
        self._groups = connected(Pairs(same.left, same.right + np.int32(ends.offset), (ends.count, ends.count)))
        self._is_exclusive = ~np.array([given.right_repeats, given.left_repeats] if given else [True, True])
        self._is_taken = np.zeros(ends.count, bool)

    def suppose_same(self, position: int) -> None:
        one, other = self._groups[self._ends[:, position]]
        self._groups[self._groups == other] = one
        self._is_taken[self._ends[self._is_exclusive, position]] = True

    def implied(self, positions: NDArray[np.intp]) -> Mask:
        ends = self._ends[:, positions]
        (low, high), apart = (np.sort(self._groups[each], axis=0).astype(np.int64) for each in (ends, self._apart))
        is_apart = np.isin(low << 32 | high, apart[0] << 32 | apart[1])
        return np.asarray((low == high) | is_apart | self._is_taken[ends].any(0))
