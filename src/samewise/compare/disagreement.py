"""The Fellegi-Sunter model: what each level of agreement on each field says about a pair."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from samewise.compare.comparing import DIFFERENT, MISSING, NEAR, UNLIKE, Comparison, Levels
from samewise.core.blocks import each
from samewise.core.pairs import Floats, Mask

PRIOR_RATES = np.array([0.55, 0.2, 0.1, 0.06, 0.04, 0.03, 0.02])  # of each level among matches
PRIOR_PLACE_RATES = np.array([0.4, 0.25, 0.2, 0.1, 0.04, 0.008, 0.002])
PRIOR_PROSE_RATES = np.array([0.2, 0.1, 0.1, 0.1, 0.1, 0.2, 0.2])  # two writers describe one thing in other words
PRIOR_MATCHES = 15  # how many matches the prior counts for
FIRM_PRIOR_MATCHES = 60  # for names and places, which hardly ever differ in a real match
RATIO_WEIGHT = 0.015  # per unit of log likelihood ratio; low, as the cosines have counted agreement already
SURPRISE_WEIGHT = 0.05
VETO = -3  # the log ratio under which a pair's confidence falls
FEW_ROWS = 30

TELLING = 0.25  # the least share of strangers that a field must tell apart
DEPENDABLE = 0.3  # a field on which at most this share of matches differs
EXCESS, GLARING_EXCESS = 4, 10  # times as often as independent slips explain
SEEN_AMONG_RIVALS = 0.1


@dataclass(frozen=True, eq=False)
class FieldEvidence:
    """Sums over each pair's fields. A missing value adds nothing."""

    ratio: Floats  # the log ratio of matches to strangers at the pair's level
    surprise: Floats  # the log share of matches that agree as badly or worse

    @classmethod
    def learned(cls, comparisons: Sequence[Comparison], levels: Sequence[Levels], belief: Floats) -> FieldEvidence:
        """The rates among matches come from `belief`, and from a weak prior."""
        believed = np.flatnonzero(belief > 0.001)
        weight = belief[believed]

        def among_matches(comparison: Comparison, level: Levels) -> Floats:
            return _match_rates(comparison, level[believed], weight)

        def summed(tables: list[Floats]) -> Floats:
            total = np.zeros(len(belief), np.float32)
            for by_level, level in zip(tables, levels, strict=True):
                total += by_level.take(level)
            return total

        rates = each(lambda field: among_matches(*field), zip(comparisons, levels, strict=True))
        ratios = [_falling_ratios(own, field.stranger_rates) for own, field in zip(rates, comparisons, strict=True)]
        surprises = [np.append(np.log(np.cumsum(own[::-1])[::-1]), 0).astype(np.float32) for own in rates]
        return cls(*each(summed, (ratios, surprises)))

    @property
    def score(self) -> Floats:
        return RATIO_WEIGHT * self.ratio + SURPRISE_WEIGHT * self.surprise

    def probability(self, prior_odds: float) -> Floats:
        probability: Floats = 1 / (1 + np.exp(-self.ratio.clip(-50)) / prior_odds)
        return probability

    def plausibility(self, rows: int | None) -> Floats:
        """1, unless the fields alone find a pair likelier among strangers: no lead or neighbour outweighs that.

        Tables of few `rows` yield no decoys worth the name, so there the fields must also make up for the prior odds.
        """
        strictness = 0 if rows is None else 1 / (1 + (rows / FEW_ROWS) ** 2)
        least = VETO + strictness * (np.log(rows or 1) / 2 - VETO)
        against = np.where(self.ratio == 0, 0, least - self.ratio)
        return np.asarray(2 / (1 + np.exp(against.clip(0, 50))))


def level_ratios(comparison: Comparison, level: Levels, belief: Floats) -> Floats:
    """The log ratio of matches to strangers at each level, and last a 0 for a missing value."""
    return _falling_ratios(_match_rates(comparison, level, belief), comparison.stranger_rates)


def agreeing_share(comparisons: Sequence[Comparison], levels: Sequence[Levels], count: int) -> Floats:
    """Of the fields that both entities have, the share that nearly agree; a field counts by how seldom strangers do."""
    agreeing, present = np.zeros(count), np.full(count, 1e-9)
    for comparison, level in zip(comparisons, levels, strict=True):
        information = -np.log(comparison.stranger_rates[: NEAR + 1].sum())
        present += information * (level >= 0)
        agreeing += information * ((level >= 0) & (level <= NEAR))
    return np.asarray(agreeing / present)


def stranger_likeness(comparisons: Sequence[Comparison], levels: Sequence[Levels], matches: Mask) -> dict[str, float]:
    """For each field that can tell strangers apart, how often the matches differ on it over how often strangers do."""
    likeness = {}
    for comparison, level in zip(comparisons, levels, strict=True):
        present, by_chance = level[matches & (level >= 0)], comparison.stranger_rates[UNLIKE:].sum()
        if len(present) and by_chance > TELLING:
            likeness[comparison.field.name] = float(
                np.mean(present == DIFFERENT) / comparison.stranger_rates[DIFFERENT]
            )
    return likeness


def lookalikes(
    levels: Sequence[Levels], score: Floats, belief: Floats, beaten: Mask, names: Collection[int], *, in_tables: bool
) -> tuple[Floats, list[tuple[int, int]]]:
    """The chance that each pair is no look-alike, and the two fields that give each kind of look-alike away.

    Relatives at one address differ in given name and birth date at once, far more often than two slips coincide. People
    who moved also differ in several fields at once, but only look-alikes turn up as `beaten` rivals of better matches.

    `names` are the places of the fields that name an entity. A table's are the parts of one name, and a glaring excess
    in one of them needs no such witness. A graph's are forms of one name, which a translation changes all at once.
    """
    chance, telltales = np.ones(len(score)), []
    believed = np.flatnonzero(belief > 0.5)
    for (a, first), (b, second) in combinations(enumerate(level[believed] for level in levels), 2):
        if a in names and b in names and not in_tables:
            continue
        present = (first >= 0) & (second >= 0)
        neither, only_b, only_a, both = np.bincount(2 * (first[present] > NEAR) + (second[present] > NEAR), minlength=4)
        expected = (only_a + 1) * (only_b + 1) / (neither + 1)
        if both < EXCESS * (expected + 0.5) or max(only_a, only_b) > DEPENDABLE * (neither + max(only_a, only_b)):
            continue
        suspects = (levels[a] > NEAR) & (levels[b] > NEAR)
        as_strong = score >= np.median(score[believed][suspects[believed]])
        witnessed = np.count_nonzero(suspects & beaten & as_strong) >= SEEN_AMONG_RIVALS * both / 2
        if witnessed or (in_tables and (a in names or b in names) and both >= GLARING_EXCESS * (expected + 0.5)):
            chance[suspects] = np.minimum(chance[suspects], expected / both)
            # In a graph most entities lack most attributes, so there a missing one is no sign.
            for differing, missing, alone in ((a, b, only_a), (b, a, only_b)) if in_tables else ():
                unproven = (levels[differing] > NEAR) & (levels[missing] == MISSING)
                chance[unproven] = np.minimum(chance[unproven], (alone + expected) / (alone + both))
            telltales.append((a, b))
    return chance, telltales


def _match_rates(comparison: Comparison, level: Levels, belief: Floats) -> Floats:
    counts: Floats = np.bincount(level + 1, belief, DIFFERENT + 2)[1:] + _prior(comparison)
    rates: Floats = counts / counts.sum()
    return rates


def _falling_ratios(matches: Floats, strangers: Floats) -> Floats:
    """Worse agreement never says more for a pair: levels that would are pooled with their neighbours."""
    sums = np.append(0, matches).cumsum(), np.append(0, strangers).cumsum()

    def pooled(first: int, last: int) -> float:
        return float((sums[0][last + 1] - sums[0][first]) / (sums[1][last + 1] - sums[1][first]))

    count = len(matches)
    ratios = [min(max(pooled(a, b) for b in range(at, count)) for a in range(at + 1)) for at in range(count)]
    return np.log([*ratios, 1], dtype=np.float32)


def _prior(comparison: Comparison) -> Floats:
    rates: Floats = PRIOR_RATES
    if comparison.field.is_place:
        rates = PRIOR_PLACE_RATES
    elif comparison.is_prose and not comparison.is_name:
        rates = PRIOR_PROSE_RATES
    return rates * (FIRM_PRIOR_MATCHES if comparison.field.is_place or comparison.is_name else PRIOR_MATCHES)
