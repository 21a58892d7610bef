"""Confidence without labels: a pair's share in the assignment, times the trust in a pair of its strength."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from samewise.core.blocks import each, itemwise
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups, best_rival
from samewise.decide.assignment import LARGEST_LOG_ODDS, Assignment, assign
from samewise.decide.cardinality import Cardinality
from samewise.decide.trust import Decoys, fit_trust, on_grid

NO_PARTNER_SCORE = 0.1
TEMPERATURE = 0.15  # the difference in score that makes a pair e times as likely
WEAKEST_RIVAL = 0.1
TAKEN = 0.3  # from this share on, a pair counts as one of the best
NEARLY_BEST = 0.75  # where both sides repeat, a pair must reach this share of one of its entities' best score
CROWD = 6
CHOICES = 5  # of an entity whose partner is taken away
STRETCH = 1.5  # the first of a crowd leads the second by more than the second leads the third
NEVER = np.float32(1e-37)

Places = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Belief:
    share: Floats
    trust: Floats
    curve: Floats = field(default_factory=lambda: np.zeros(0))  # of the trust, over strengths

    @property
    def confidence(self) -> Floats:
        return self.share * self.trust


def believe(
    pairs: Pairs,
    score: Floats,
    known: Mask,
    cardinality: Cardinality,
    counts: tuple[int, int],
    temperature: float = TEMPERATURE,
    curve: Floats | None = None,
) -> Belief:
    """`known` pairs are certain. `counts` are each side's entities to align. A `curve` is fitted unless given."""
    log_odds = (score - NO_PARTNER_SCORE) / temperature
    ends = [(pairs.left, pairs.shape[0]), (pairs.right, pairs.shape[1])]
    if cardinality is Cardinality.MANY_TO_MANY:
        best = np.minimum(*(best_in_groups(groups, score, count, 1)[1][groups, 0] for groups, count in ends))
        log_odds = np.minimum(log_odds, (score - NEARLY_BEST * best) / temperature)
    assignment = assign(pairs, np.where(known, LARGEST_LOG_ODDS, log_odds), cardinality)
    taken = np.flatnonzero((assignment.share > TAKEN) & ~known)
    contest = _Contest(pairs, score, log_odds, assignment, cardinality, temperature)
    open_counts = (counts[0] - int(known.sum()), counts[1] - int(known.sum()))
    if curve is None:
        curve = fit_trust(contest.strength[taken], assignment.share[taken], contest.decoys(taken), open_counts)
    share = assignment.share.copy()
    if cardinality is not Cardinality.MANY_TO_MANY:
        for is_left in contest.ends:  # Of a crowd of equals only some are candidates; who is left over says nothing.
            share[contest.in_crowds(is_left, share > 1 / CROWD)] = 1 / CROWD
    trust = itemwise(partial(on_grid, curve), contest.strength)
    share[known], trust[known] = 1, 1
    return Belief(share, trust, curve)


class _Contest:
    """How each pair stands against its rivals. Its strength is its score plus its mean lead over them."""

    def __init__(
        self,
        pairs: Pairs,
        score: Floats,
        log_odds: Floats,
        assignment: Assignment,
        cardinality: Cardinality,
        temperature: float,
    ) -> None:
        self.score, self.log_odds, self.temperature = score, log_odds, temperature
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
        rivals = each(lambda end: best_rival(end[0], self.as_rival, end[1], 0), self.ends.values())
        self.rivals = dict(zip(self.ends, rivals, strict=True))
        self.leads = {is_left: score - rival.clip(WEAKEST_RIVAL) for is_left, rival in self.rivals.items()}
        # A lead over many rivals says more than a lead over few.
        self.lead_weights = [pairs.shape[is_left] + 1 for is_left in self.ends]
        self.strength = self._strength(score, list(self.leads.values()))

    def in_crowds(self, is_left: bool, asked: Mask) -> Places:
        """Which of the pairs asked about are level with their best rival, and with a whole crowd."""
        groups, count, _ = self.ends[is_left]
        level = np.flatnonzero(asked & (self.rivals[is_left] == self.score))
        own = np.full(count, np.inf, self.score.dtype)
        own[groups[level]] = self.score[level]
        as_good = np.bincount(groups[self.score >= own.take(groups)], minlength=count)
        return level[as_good[groups[level]] >= CROWD]

    def decoys(self, taken: Places) -> list[Decoys]:
        return [
            decoys for found in each(lambda is_left: self._decoys_at(is_left, taken), self.ends) for decoys in found
        ]

    def _strength(self, score: Floats, leads: list[Floats]) -> Floats:
        shares = [weight / sum(self.lead_weights) for weight in self.lead_weights]
        return sum((share * lead for share, lead in zip(shares, leads, strict=True)), score)

    def _decoys_at(self, is_left: bool, taken: Places) -> list[Decoys]:
        """Take away the partner of each entity at this end, and see which free entity it would turn to."""
        groups, count, other_free = self.ends[is_left]
        appeal, remaining = self.log_odds + np.log(other_free.astype(np.float32) + NEVER), self.as_rival.copy()
        appeal[taken] = remaining[taken] = -np.inf
        choices, appeals = best_in_groups(groups, appeal, count, CHOICES)
        hidden = np.flatnonzero(choices[groups[taken], 0] >= 0)
        unpaired = groups[taken[hidden]]
        decoy, (first, *later) = choices[unpaired, 0], appeals.take(unpaired, axis=0).T
        highest = later[0].clip(0)
        others = highest + np.log(sum((np.exp(choice - highest) for choice in later), np.exp(-highest)))
        own_lead = self.score[decoy] - best_rival(groups, remaining, count, WEAKEST_RIVAL)[decoy]
        leads = [own_lead if end == is_left else lead[decoy] for end, lead in self.leads.items()]
        strength = self._strength(self.score[decoy], leads)
        gap = (first - others).clip(0) * self.temperature

        def decoys(second_best: bool, lift: Floats | float) -> Decoys:
            share = 1 / (1 + np.exp((others - first - lift / self.temperature).clip(max=50)))
            used = np.flatnonzero(share > TAKEN)
            return Decoys(hidden[used], (strength + 2 * lift)[used], share[used], is_left, second_best)

        return [decoys(False, 0), decoys(True, STRETCH * gap)]
