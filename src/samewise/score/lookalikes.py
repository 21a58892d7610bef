"""Look-alikes, such as relatives at one address, differ in two fields at once far more often than two slips coincide.

People who moved do so too, but only look-alikes also turn up as the beaten rivals of better pairs.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.compare.comparing import EQUAL, MISSING, NEAR, Levels
from samewise.compare.features import Compared, Features
from samewise.compare.fellegi_sunter import FieldLevels
from samewise.core.halves import singles
from samewise.core.pairs import Floats, Mask
from samewise.profile.types.base import Comparing

MOST_FIELDS = 14
PAIRS_AT_ONCE = 2048  # whose weights float32 adds up exactly
SLIGHT = 0.2  # an excess, as a log ratio, that is not worth looking up
NAMES = "excess", "witnessed", "excess with a name", "witnessed with a name", "cannot be ruled out"


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """Fields by fields."""

    excess: Floats  # the log of how much oftener seeming matches differ in both than independent slips explain
    witnessed: Floats  # from 0 to 1: how often beaten rivals do, for each such match
    share: Floats  # of the seeming matches that differ in the first field, those that are the look-alikes of both

    @classmethod
    def among(cls, fields: FieldLevels, belief: Floats, beaten: Mask) -> Lookalikes:
        levels = fields.levels[:MOST_FIELDS]
        believed = np.flatnonzero((belief > 0.05) & ~beaten)
        weight = np.rint(64 * belief[believed])  # whole numbers, so that the order of a sum leaves no trace
        both, only, neither = _together(levels.take(believed, 1), weight) / 64
        excess = np.log((both + 1) * (neither + 1) / ((only + 1) * (only.T + 1) + neither + 1)).clip(0)
        alone = np.maximum(only, only.T)
        excess *= (1 - 2 * alone / (neither + alone + 1)).clip(0)  # a field that often differs tells nothing
        is_name = _is_name(fields)
        excess[is_name[:, None] & is_name] = 0  # the forms of one name differ together
        share = both * (1 - np.exp(-excess)) / (both + only + 1)
        differs, agrees = _states(levels := levels.compress(beaten, 1))
        witnesses = _together(levels, differs.sum(0) <= np.maximum(2, agrees.sum(0) / 2))[0]
        return cls(np.triu(excess, 1), np.sqrt((witnesses / (both + 5)).clip(0, 1)), share)

    def features(self, fields: FieldLevels) -> Features:
        levels, is_name = fields.levels[:MOST_FIELDS], _is_name(fields)
        found = np.zeros((len(NAMES), levels.shape[1]), np.float32)
        differs, missing = levels > NEAR, levels == MISSING
        for a, b in zip(*np.nonzero(self.excess > SLIGHT), strict=True):
            signs = self.excess[a, b] * np.array([1, self.witnessed[a, b]])
            suspects = np.flatnonzero(differs[a] & differs[b])
            found[:4, suspects] = np.maximum(
                found[:4, suspects], np.append(signs, signs * (is_name[a] | is_name[b]))[:, None]
            )
            unproven = np.flatnonzero((differs[a] & missing[b]) | (missing[a] & differs[b]))
            found[4, unproven] = np.maximum(found[4, unproven], signs[1])
        return {f"look-alikes: {name}": np.log1p(values) for name, values in zip(NAMES, found, strict=True)}

    def genuine(self, compared: Compared) -> Floats:
        """For each pair, the share of the pairs like it that slips explain.

        The scorer cannot tell look-alikes from duplicates where they outnumber the slips. Their number can, if they
        have other names.
        """
        levels, is_name = compared.fields.levels[:MOST_FIELDS], _is_name(compared.fields)
        found = np.ones(levels.shape[1], np.float32)
        excess, has_other_word = self.excess + self.excess.T, singles(compared.features["names: other word"]) > 0
        for name, other in zip(*np.nonzero((excess > SLIGHT) & is_name[:, None]), strict=True):
            suspects = np.flatnonzero((levels[name] > NEAR) & has_other_word)
            cases = [levels[other, suspects] > NEAR, levels[other, suspects] == MISSING]
            explained = np.select(cases, [np.exp(-excess[name, other]), 1 - self.share[name, other]], 1)
            found[suspects] = np.minimum(found[suspects], explained)
        return found


def _states(levels: Levels) -> tuple[Mask, Mask]:
    return levels > NEAR, (levels >= EQUAL) & (levels <= NEAR)


def _together(levels: Levels, weight: Floats | Mask) -> Floats:
    """Fields by fields: the weight of the pairs that differ in both, in the first alone, and in neither."""
    sums = np.zeros((3, len(levels), len(levels)))
    for start in range(0, len(weight), PAIRS_AT_ONCE):
        some = slice(start, start + PAIRS_AT_ONCE)
        differs, agrees = np.array(_states(levels[:, some]), np.float32)
        sums += [(a * weight[some]) @ b.T for a, b in ((differs, differs), (differs, agrees), (agrees, agrees))]
    return sums


def _is_name(fields: FieldLevels) -> Mask:
    return np.array([profile.comparing is Comparing.NAME for profile in fields.profiles[:MOST_FIELDS]], bool)
