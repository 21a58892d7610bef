"""What a run leaves in doubt: pairs for `align`, and for `dedupe` the links between the cores of clusters."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from samewise.core.ends import Ends
from samewise.core.logistic import expit
from samewise.core.pairs import Pairs, unordered
from samewise.decide.clustering import Links, connected
from samewise.decide.decisions import REVIEW_FROM
from samewise.explain.outcome import Outcome
from samewise.pipeline.clustered import Clustered
from samewise.score.teaching.questions import Doubts
from samewise.score.teaching.runs import Run
from samewise.score.teaching.second_partners import SecondPartners

REPEATING, FEWEST_REPEATS = 0.02, 2  # the share of the matches and the number, from which repeats are worth questions


def doubts_of_pairs(outcome: Outcome, first: Run) -> Doubts:
    problem, scores, pairs = outcome.problem, outcome.scores, first.scores.pairs
    chance = np.append(scores.confidence, 0)[pairs.positions_in(scores.pairs)]
    known, is_open = pairs.within(problem.known), ~pairs.within(outcome.unsure)
    for groups, _ in scores.cardinality.exclusive_ends(pairs):
        is_open &= ~np.isin(groups, groups[known])
    positions, things = np.flatnonzero(is_open), Ends(pairs, within=False).record
    return Doubts(positions, chance[positions], np.ones(len(positions)), things[:, positions], _claims(outcome, first))


def _claims(outcome: Outcome, first: Run) -> NDArray[np.intp]:
    """While a guessed cardinality is in question: the two best claims on each entity likeliest to have two partners."""
    problem, scores, pairs = outcome.problem, outcome.scores, first.scores.pairs
    ends, recalibration = Ends(pairs, within=False), scores.recalibration
    chance = expit(recalibration.corrected(first.log_odds, first.signs)) if recalibration else first.scores.confidence
    chance = np.where(pairs.within(problem.known), 1, chance * ~pairs.within(problem.rejected.union(outcome.unsure)))
    places, best = ends.best(chance, 2)
    several = {"left": scores.cardinality.right_repeats, "right": scores.cardinality.left_repeats}
    found, most = places[:0, 0], max(FEWEST_REPEATS, REPEATING * len(outcome.matches))
    for seconds in SecondPartners.at_guessed_ends(problem, first):
        side = ends.sides[seconds.end == "right"]
        both = best[side].clip(0).prod(1) * (best[side, 1] >= REVIEW_FROM)
        if seconds.are_in_question and not several[seconds.end] and both.sum() > most:
            found, most = places[side][np.argsort(-both, kind="stable")[: np.count_nonzero(both)]].ravel(), both.sum()
    return found[~pairs.within(problem.known)[found]].astype(np.intp)


def doubts_of_clusters(clustered: Clustered) -> Doubts:
    """A link between cores is asked about by its most typical pair, and a record's place in its core by its best."""
    scores, copies, count = clustered.scores, clustered.copies, len(clustered.records)
    firsts, chance = copies.firsts, scores.confidence.astype(np.float64)
    pairs = Pairs(firsts[scores.pairs.left], firsts[scores.pairs.right], (count, count))
    ends, unsure = Ends(pairs, within=True), clustered.prior.unsure
    settled = clustered.prior.same.union(
        unordered(firsts[clustered.problem.known.left], firsts[clustered.problem.known.right], count)
    )
    cores = connected(settled.union(unordered(np.arange(count), clustered.cores, count)))
    things = np.sort(cores[ends.record], axis=0)
    links = Links(pairs, chance, np.ones(len(pairs))).between(cores)
    link = links.pairs.find(*things)
    is_open = ~clustered.are_parted(pairs) & ~pairs.within(unsure)
    is_open &= unordered(cores[unsure.left], cores[unsure.right], count).find(*things) < 0

    between = np.flatnonzero(is_open & (link >= 0))
    between = between[np.argsort(np.abs(chance[between] - (links.total / links.count)[link[between]]), kind="stable")]
    between = between[np.unique(link[between], return_index=True)[1]]
    distinct, sizes = (
        np.bincount(each, minlength=count).astype(np.int32) for each in (cores[firsts], cores[copies.first])
    )
    linkage = links.linkage(distinct.clip(1), clustered.coarseness)[link[between]]
    stake = 2 / (1 / sizes.clip(1)[things[:, between]]).sum(0)  # about the records' worth that a wrong link misplaces

    inside = np.flatnonzero(is_open & (link < 0) & ends.among_best(np.where(link < 0, chance, -1), (1, 1)))
    positions = np.append(between, inside)
    stake = np.append(stake, 2 / sizes.clip(2)[things[0, inside]])
    return Doubts(positions, np.append(linkage, chance[inside]), stake, things[:, positions], positions[:0])
