"""All that verdicts teach, put together."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.core.pairs import Floats, Pairs
from samewise.score.problem import Problem, Scores
from samewise.score.teaching.lesson import FEWEST, Lesson, chance_of
from samewise.score.teaching.runs import Run
from samewise.score.teaching.seconds import Seconds

SHUT_OUT = -12.0  # log odds; a verdict on such a pair tells of a second partner, and nothing of the scale


def could_teach(problem: Problem) -> bool:
    seeds = problem.seeds
    seconds = 0 if problem.cardinality else len(seeds) - min(len(np.unique(end)) for end in (seeds.left, seeds.right))
    return max(min(len(seeds), len(problem.rejected)), seconds) >= FEWEST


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

    names = tuple(name for name in scores.channels if name in first.scores.channels)
    same = first.confirmed_by(problem)
    judged = (same | first.scores.pairs.within(problem.rejected)) & (foreseen > SHUT_OUT)
    if lesson := Lesson.learned(foreseen, first.features(names), judged, same):
        log_odds = lesson.corrected(log_odds, latest.features(names))
        note = f"The confidence was recalibrated on {np.count_nonzero(judged):,} verdicts."
        scores = replace(scores, notes=(*scores.notes, note))
    elif not usual and latest.knows_all_of(problem):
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
