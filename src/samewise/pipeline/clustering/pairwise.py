"""The odds that two records of one origin are the same thing.

No record need have a duplicate and any may have many, so pairs do not compete as in `align`. Their fields alone decide,
by the Fellegi-Sunter model, less a share for look-alikes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from samewise.compare.comparing import DIFFERENT, EQUAL, NEAR, Comparison, Levels
from samewise.compare.disagreement import level_ratios
from samewise.compare.places import coordinate_attributes
from samewise.core.blocks import each
from samewise.core.pairs import Floats, Pairs
from samewise.pipeline.clustering.judge import unordered
from samewise.pipeline.clustering.lookalikes import AGREES, DIFFERS, UNKNOWN, Lookalikes, Symptoms
from samewise.pipeline.clustering.names import CONTRARY, RESPELLED, Names
from samewise.profile.fields import Field
from samewise.profile.values import Values

MOST_FIELDS = 24
REFITS = 8
FIRST_GUESS = 0.05  # pairs of duplicates for each record
TEMPERING = 0.8  # the words of a name do not come together by chance alone
MOST_BY_NAME = 4  # the log ratio that a name may have beyond singling out one record
CORROBORATED = 3  # the log ratio of the other fields from which a name does not stand alone
RANDOM_PAIRS = 3000
MOSTLY, CROWDED = 0.65, 0.01  # the share of fields on which such a pair is near, and the share of such pairs
BY_CHANCE = 0.1  # values that this share of strangers comes as close to do not agree


@dataclass(frozen=True, eq=False)
class _Seen:
    levels: list[Levels]
    name_difference: Levels
    name_information: Floats


class PairModel:
    def __init__(self, values: Values, names: Names, candidates: Pairs) -> None:
        self._count, self._candidates, self._names = values.left.entity_count, candidates, names
        self._comparisons = each(lambda field: Comparison(values, field), _fields(values))
        self._is_name = [comparison.field.left[0] in values.left.names for comparison in self._comparisons]
        self._leave_crowds_out()
        seen = self._see(candidates)
        belief, expected = np.zeros(len(candidates)), FIRST_GUESS * self._count + 0.5
        for _ in range(REFITS):
            self._ratios = [level_ratios(*field, belief) for field in zip(self._comparisons, seen.levels, strict=True)]
            self._prior = np.log(expected / max(self._count * (self._count - 1) / 2 - expected, 1))
            by_fields, symptoms = self._weigh(seen)
            self._lookalikes = Lookalikes.among(symptoms, _once_a_record(candidates, expit(by_fields)))
            belief = expit(by_fields) * self._lookalikes.genuine(symptoms)
            expected = belief.sum() + 0.5
        self._known = self._judge(seen)

    def log_odds(self, pairs: Pairs) -> Floats:
        at = pairs.positions_in(self._candidates)
        odds = np.append(self._known, 0)[at]
        if (at < 0).any():
            odds[at < 0] = self._judge(self._see(pairs[at < 0]))
        return odds

    def _leave_crowds_out(self) -> None:
        """Where one thing has a good part of the records, many random pairs are no strangers."""
        ends = np.random.default_rng(0).integers(self._count, size=(2, RANDOM_PAIRS), dtype=np.int32)
        seen = self._see(unordered(ends[0], ends[1], self._count))
        present = sum(level >= EQUAL for level in seen.levels)
        near = sum((level >= EQUAL) & (level <= NEAR) for level in seen.levels)
        alike = np.asarray(near > MOSTLY * present)
        if np.count_nonzero(alike & (seen.name_difference != CONTRARY)) > CROWDED * len(alike):
            for comparison, level in zip(self._comparisons, seen.levels, strict=True):
                counts = np.bincount(level[~alike] + 1, minlength=DIFFERENT + 2)[1:] + 1
                comparison.stranger_rates = counts / counts.sum()

    def _see(self, pairs: Pairs) -> _Seen:
        levels = each(lambda comparison: comparison.levels(pairs.left, pairs.right), self._comparisons)
        difference = self._names.difference(pairs)
        return _Seen(levels, difference, self._names.shared_information(pairs, difference))

    def _judge(self, seen: _Seen) -> Floats:
        by_fields, symptoms = self._weigh(seen)
        genuine = self._lookalikes.genuine(symptoms)
        return np.where(genuine < 1, logit(expit(by_fields) * genuine), by_fields)

    def _weigh(self, seen: _Seen) -> tuple[Floats, Symptoms]:
        by_name, by_others = np.zeros((2, len(seen.name_difference)))
        names_near, agreements = (seen.name_difference == RESPELLED), []
        for at, level in enumerate(seen.levels):
            if self._is_name[at]:
                by_name += self._ratios[at][level]
                names_near |= (level >= EQUAL) & (level <= NEAR)
            else:
                by_others += self._ratios[at][level]
                agreements.append(_agreement(self._comparisons[at])[level])
        # A sample of strangers is too small to show how rare a long name is.
        by_words = np.minimum(TEMPERING * seen.name_information, np.log(self._count) + MOST_BY_NAME)
        by_name = np.where(names_near, np.maximum(by_name, by_words), by_name)
        symptoms = Symptoms(seen.name_difference, agreements, by_name_alone=by_others < CORROBORATED)
        return self._prior + by_name + by_others, symptoms


def _once_a_record(pairs: Pairs, seeming: Floats) -> Floats:
    """One odd record in a large cluster makes many odd pairs, which must not pass for a pattern."""
    partners = np.bincount(np.append(pairs.left, pairs.right), np.tile(seeming, 2), pairs.shape[0]).clip(1)
    return np.asarray(seeming / np.maximum(partners[pairs.left], partners[pairs.right]))


def _agreement(comparison: Comparison) -> Levels:
    """What each level counts as, and last what a missing value does."""
    last = min(comparison.last_similar, int(np.sum(np.cumsum(comparison.stranger_rates[1:]) < BY_CHANCE)))
    return np.append(np.where(np.arange(DIFFERENT + 1) <= last, AGREES, DIFFERS), UNKNOWN).astype(np.int8)


def _fields(values: Values) -> list[Field]:
    """Each attribute against itself: the names, then those that most records have."""
    side = values.left
    place = coordinate_attributes(side.attributes)
    by_cover = np.argsort(-np.bincount(side.attribute, minlength=len(side.attributes)), kind="stable")
    names = dict.fromkeys([*side.names, *(side.attributes[at] for at in by_cover)])
    fields = [Field((name,), (name,)) for name in names if name not in place][:MOST_FIELDS]
    return [*fields, Field(place, place, is_place=True)] if place else fields
