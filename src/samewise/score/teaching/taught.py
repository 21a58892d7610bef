"""All that verdicts teach, put together."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Pairs
from samewise.score.problem import Problem, Scores
from samewise.score.teaching.lesson import Lesson
from samewise.score.teaching.runs import Run
from samewise.score.teaching.seconds import Seconds

SHUT_OUT = -12.0  # log odds; a verdict on such a pair tells of a second partner, and nothing of the scale


def taught(problem: Problem, first: Run, latest: Run) -> Scores:
    """The latest run's scores under the problem's verdicts, corrected by how the first run foresaw those."""
    ends = Seconds.at_guessed_ends(problem, first)
    usual = [seconds for seconds in ends if seconds.are_usual]
    for seconds in ends:
        if seconds.are_usual or seconds.are_in_question:
            latest = latest.including(seconds.unjudged, first)
    loose_first, loose_latest = first, latest
    for seconds in usual:
        loose_first, loose_latest = seconds.allowed_in(loose_first), seconds.allowed_in(loose_latest)
    scores, log_odds = loose_latest.scores, loose_latest.log_odds_under(problem)
    foreseen = log_odds if first is latest else loose_first.log_odds_under(problem)
    for seconds in usual:
        before = scores.pairs.positions_in(first.scores.pairs)
        log_odds = np.where(seconds.of_partnered(latest) & (before >= 0), foreseen[before], log_odds)

    same = first.confirmed_by(problem)
    judged = np.flatnonzero((same | first.scores.pairs.within(problem.rejected)) & (foreseen > SHUT_OUT))
    if len(judged):
        lesson = Lesson.learned(foreseen, first.signs, judged, same[judged])
        log_odds = lesson.corrected(log_odds, latest.signs)
        note = f"The confidence was recalibrated on {len(judged):,} verdict{'s' * (len(judged) > 1)}."
        model = scores.model and replace(scores.model, lesson=lesson)
        scores = replace(scores, notes=(*scores.notes, note), model=model, lesson=lesson)
    elif not usual and latest.knows_all_of(problem):
        return scores
    return replace(scores, confidence=_shares(scores, expit(log_odds), problem.known, problem.rejected))


def _shares(scores: Scores, chance: Floats, same: Pairs, different: Pairs) -> Floats:
    """Scaled down where the pairs of an entity that has one partner at most add up to more than 1."""
    known = scores.pairs.within(same)
    chance = np.where(known | scores.pairs.within(different), 0, chance)
    totals = np.ones(len(chance))
    for groups, _ in scores.cardinality.exclusive_ends(scores.pairs):
        totals = np.maximum(totals, np.bincount(groups, chance)[groups])
    return np.where(known, 1, chance / totals)
