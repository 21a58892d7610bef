"""All that verdicts teach, put together."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.repeats import cardinality_by_confidence, under_cardinality
from samewise.score.problem import Problem, Scores
from samewise.score.teaching.recalibration import Recalibration
from samewise.score.teaching.runs import Run
from samewise.score.teaching.second_partners import SecondPartners, loosened

LEAST_LEFT = 0.05  # of an entity's probability; beside a surer pair, the ratios of the rest are mere noise
CONTRARY, FEWEST_OTHERS = 0.1, 10  # the probability under which so many other verdicts contradict one
NAMED = 5


def taught(problem: Problem, first: Run, latest: Run) -> Scores:
    """The latest run's scores under the problem's verdicts, corrected by how the first run foresaw those."""
    if first.knows_all_of(problem):
        return latest.scores
    ends = SecondPartners.at_guessed_ends(problem, first)
    for seconds in ends:  # a run that knew of one partner has shut the others out
        latest = latest.including(seconds.unjudged, first)
    scores, recalibration = latest.scores, None
    known, rejected = scores.pairs.within(problem.known), scores.pairs.within(problem.rejected)
    judged, same = first.verdicts_of(problem)
    if len(judged) and not problem.model:  # a saved model stays as it was fitted
        heed = _heed(Ends(first.scores.pairs[judged], problem.within), same)
        recalibration = Recalibration.learned(first.log_odds, first.signs, judged, same, heed)
        foreseen = recalibration.foreseen(first.log_odds, first.signs, judged, same)
        scores = replace(
            scores,
            notes=(
                *scores.notes,
                f"The confidence was recalibrated on {len(judged):,} verdict{'s' * (len(judged) > 1)}.",
            ),
            warnings=(*scores.warnings, *_contradictions(problem, first.scores.pairs[judged], same, foreseen)),
            model=scores.model and replace(scores.model, recalibration=recalibration),
            recalibration=recalibration,
        )

    def corrected(run: Run) -> Floats:
        chance = expit(recalibration.corrected(run.log_odds, run.signs)) if recalibration else run.scores.confidence
        return np.where(known | rejected, known, chance)

    if any(seconds.twice for seconds in ends):
        found = cardinality_by_confidence(Ends(scores.pairs, within=False), corrected(latest))[0]
        if (looser := loosened(scores.cardinality, ends, found)) is not scores.cardinality:
            note = "Verdicts give some entities several partners, so others may have several too."
            scores = replace(scores, cardinality=looser, notes=(*scores.notes, note))
    if scores.cardinality is Cardinality.MANY_TO_MANY:
        return replace(scores, confidence=corrected(latest))
    exclusive, ended = scores.cardinality.exclusive_ends(scores.pairs), rejected.copy()
    for groups, count in exclusive:
        ended |= ~known & (np.bincount(groups, known, count)[groups] > 0)
    freed = np.where(known | ended, known, _without(ended, scores.confidence, exclusive))
    chance = corrected(Run(problem, replace(scores, confidence=freed))) * ~(ended | known)
    chance = under_cardinality(Ends(scores.pairs, within=False), chance, scores.cardinality)
    return replace(scores, confidence=np.where(known, 1, chance))


def _heed(ends: Ends, same: Mask) -> Floats:
    """Like verdicts on one record, as when it is taken out of a cluster, say one thing between them."""
    alike = np.where(same, ends.totals(same).take(ends.record), ends.totals(~same).take(ends.record))
    return np.asarray(1 / alike.max(0), np.float64)


def _without(ended: Mask, chance: Floats, exclusive: list[tuple[Index, int]]) -> Floats:
    """Where an entity has one partner at most, its other pairs share what its ended ones held."""
    chance = chance.astype(np.float64)
    against = 1 - chance
    for groups, count in exclusive:
        held = np.bincount(groups, chance * ended, count)[groups]
        against *= (1 - chance - held).clip(LEAST_LEFT) / (1 - chance).clip(LEAST_LEFT)
    return np.asarray(chance / (chance + against))


def _contradictions(problem: Problem, pairs: Pairs, same: Mask, foreseen: Floats) -> list[str]:
    contrary = np.argsort(foreseen, kind="stable")[: np.count_nonzero(foreseen < CONTRARY)]
    if len(pairs) < FEWEST_OTHERS or not len(contrary):
        return []
    named = [
        f"{problem.left.ids[int(pairs.left[at])]!r} and {problem.right.ids[int(pairs.right[at])]!r} "
        f"({'same' if same[at] else 'different'})"
        for at in contrary[:NAMED]
    ]
    more = f"; and {len(contrary) - NAMED:,} more" * (len(contrary) > NAMED)
    return [f"Verdicts that contradict the rest, and hold until you change them: {'; '.join(named)}{more}."]
