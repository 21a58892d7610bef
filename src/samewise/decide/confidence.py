"""Confidence without labels: a pair's share in the assignment, times the trust in a pair of its strength."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samewise.decide.assignment import LARGEST_LOG_ODDS, Assignment, assign
from samewise.decide.cardinality import Cardinality
from samewise.decide.trust import GRID, Decoys, fit_trust
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.rivals import best_in_groups, best_rival

NO_PARTNER_SCORE = 0.1
TEMPERATURE = 0.15  # the difference in score that makes a pair e times as likely
WEAKEST_RIVAL = 0.1
TAKEN = 0.3  # from this share on, a pair counts as one of the best
NEARLY_BEST = 0.75  # where both sides repeat, a pair must reach this share of one of its entities' best score
TWIN = 0.96  # of the partner's score
CROWD = 6
CHOICES = 5  # of an entity whose partner is taken away
STRETCH = 1.5  # the first of a crowd leads the second by more than the second leads the third


@dataclass(frozen=True, eq=False)
class Belief:
    share: Floats
    trust: Floats

    @property
    def confidence(self) -> Floats:
        return self.share * self.trust


def believe(pairs: Pairs, score: Floats, known: Mask, cardinality: Cardinality, counts: tuple[int, int]) -> Belief:
    """`known` pairs are certain. `counts` are the entities to be aligned on each side."""
    log_odds = (score - NO_PARTNER_SCORE) / TEMPERATURE
    ends = [(pairs.left, pairs.shape[0]), (pairs.right, pairs.shape[1])]
    if cardinality is Cardinality.MANY_TO_MANY:
        best = np.minimum(*(best_in_groups(groups, score, count, 1)[1][groups, 0] for groups, count in ends))
        log_odds = np.minimum(log_odds, (score - NEARLY_BEST * best) / TEMPERATURE)
    assignment = assign(pairs, np.where(known, LARGEST_LOG_ODDS, log_odds), cardinality)
    taken = (assignment.share > TAKEN) & ~known
    contest = _Contest(pairs, score, log_odds, assignment, cardinality)
    open_counts = (counts[0] - int(known.sum()), counts[1] - int(known.sum()))
    curve = fit_trust(contest.strength[taken], assignment.share[taken], contest.decoys(taken), open_counts)
    share = assignment.share
    for groups, count in cardinality.exclusive_ends(pairs):
        # Of a crowd of equals only some are candidates, and who is left over among those says nothing.
        crowded = (best_in_groups(groups, score, count, CROWD)[1][groups, -1] >= score) & (share > 1 / CROWD)
        share = np.where(crowded & (best_rival(groups, score, count, 0) == score), 1 / CROWD, share)
    return Belief(np.where(known, 1, share), np.where(known, 1, np.interp(contest.strength, GRID, curve)))


class _Contest:
    """How each pair stands against its rivals. Its strength is its score plus its mean lead over them."""

    def __init__(
        self, pairs: Pairs, score: Floats, log_odds: Floats, assignment: Assignment, cardinality: Cardinality
    ) -> None:
        self.score, self.log_odds = score, log_odds
        many = cardinality is Cardinality.MANY_TO_MANY
        # An entity that may have several partners has no rivals to speak of, unless that holds for both ends.
        self.ends = {
            is_left: (groups, count, other_free)
            for is_left, groups, count, other_free, several in (
                (True, pairs.left, pairs.shape[0], assignment.right_free, cardinality.right_repeats),
                (False, pairs.right, pairs.shape[1], assignment.left_free, cardinality.left_repeats),
            )
            if many or not several
        }
        self.as_rival = np.where(assignment.share > TAKEN, -np.inf, score) if many else score
        self.leads = {
            is_left: score - best_rival(groups, self.as_rival, count, WEAKEST_RIVAL)
            for is_left, (groups, count, _) in self.ends.items()
        }
        # A lead over many rivals says more than a lead over few.
        self.lead_weights = [pairs.shape[is_left] + 1 for is_left in self.ends]
        self.strength = score + np.average(list(self.leads.values()), axis=0, weights=self.lead_weights)

    def decoys(self, taken: Mask) -> list[Decoys]:
        return [decoys for is_left in self.ends for decoys in self._widows(is_left, taken)]

    def _widows(self, is_left: bool, taken: Mask) -> Iterator[Decoys]:
        """Take away the partner of each entity at this end, and see which free entity it would turn to."""
        groups, count, other_free = self.ends[is_left]
        appeal = np.where(taken, -np.inf, self.log_odds + np.log(other_free + 1e-300))
        choices, appeals = (array[groups[taken]] for array in best_in_groups(groups, appeal, count, CHOICES))
        hidden = np.flatnonzero(choices[:, 0] >= 0)
        decoy, first = choices[hidden, 0], appeals[hidden, 0]
        others = np.logaddexp.reduce(appeals[hidden, 1:], axis=1, initial=0)
        remaining = np.where(taken, -np.inf, self.as_rival)
        own_lead = (self.score - best_rival(groups, remaining, count, WEAKEST_RIVAL))[decoy]
        leads = [own_lead if end == is_left else lead[decoy] for end, lead in self.leads.items()]
        strength = self.score[decoy] + np.average(leads, axis=0, weights=self.lead_weights)
        gap = (first - others).clip(0) * TEMPERATURE
        # A twin of a real partner costs the pair its share already, and says nothing of how alike strangers get.
        twin = self.score[decoy] >= TWIN * self.score[taken][hidden]
        for second_best, lift in ((False, 0), (True, STRETCH * gap)):
            share = 1 / (1 + np.exp((others - first - lift / TEMPERATURE).clip(max=50)))
            weight = np.where((share > TAKEN) & (second_best | ~twin), share, 0)
            yield Decoys(hidden, strength + 2 * lift, weight, is_left, second_best)
