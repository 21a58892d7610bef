"""Comparing two records on one field, into levels from equal to different."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samewise.compare import kernels
from samewise.compare.records import Records
from samewise.compare.words import Phrases, for_pairs
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask
from samewise.profile.cells import Cells
from samewise.profile.fields import Field
from samewise.profile.places import kilometres
from samewise.profile.types import TYPES
from samewise.profile.types.base import Comparing
from samewise.profile.types.email import EMAIL

Levels = NDArray[np.int8]

MISSING, EQUAL, DIFFERENT = -1, 0, 6
NEAR = 2  # up to this level, two values differ by a slip or two
UNLIKE = 5  # from this level on, two values have next to nothing in common
CLOSENESS_STEPS = [0.002, 0.01, 0.04, 0.12, 0.35]  # shares of strangers that lie as close
KILOMETRE_STEPS = [0.05, 0.3, 1.5, 5, 20, 100]
STRANGERS = 3000


@dataclass(frozen=True, eq=False)
class FieldProfile:
    """What is measured of a field, and kept to compare new records in the same way."""

    field: Field
    comparing: Comparing
    filled: float  # the share of the records that have it
    gap_steps: Floats  # the relative differences at which the levels of numbers and dates end
    u: Floats  # the probability of each level among strangers


@dataclass(frozen=True, eq=False)
class Agreement:
    """For each pair of records."""

    levels: Levels  # the best among their values; MISSING where either has none
    information: Floats  # minus the log of the chance that a stranger has what these two share


class Comparison:
    """With `like`, that says what counts as rare or close, so that a pair's level depends on the pair alone."""

    def __init__(self, records: Records, field: Field, like: FieldProfile | None = None) -> None:
        self.records, self.values, self.field = records, (values := records.values), field
        self.joined = len(field.left) + len(field.right) > 2 and not field.is_either
        self.left = self.right = Cells.of(values, values.left, field.left, joined=self.joined)
        if not (values.is_one_source and field.left == field.right):
            self.right = Cells.of(values, values.right, field.right, joined=self.joined)
        self.phrases = Phrases(self.left.words, self.left.text), Phrases(self.right.words, self.right.text)
        if like:
            vars(self).update(profile=like, comparing=like.comparing, _gap_steps=like.gap_steps)

    @cached_property
    def profile(self) -> FieldProfile:
        filled = [np.flatnonzero(cells.counts).astype(np.int32) for cells in (self.left, self.right)]
        a, b = _random_pairs(len(filled[0]), len(filled[1]), within=self.left is self.right)
        levels = self.levels(filled[0][a], filled[1][b])
        counts = np.bincount(levels[levels >= 0], minlength=DIFFERENT + 1) + 0.5
        share = max(sum(map(len, filled)), 1) / sum(self.values.shape)
        return FieldProfile(self.field, self.comparing, share, self._gap_steps, counts / counts.sum())

    @cached_property
    def comparing(self) -> Comparing:
        """Where the types of the field's attributes differ, the way that assumes least."""
        if self.field.is_place:
            return Comparing.PLACE
        if set(self.field.left) & set(self.values.left.names) and set(self.field.right) & set(self.values.right.names):
            return Comparing.NAME
        ways = {TYPES[name].comparing for name in self._types}
        order = Comparing.PROSE, Comparing.ADDRESS, Comparing.TEXT, Comparing.DATE, Comparing.NUMBER, Comparing.CODE
        return next((way for way in order if way in ways), Comparing.TEXT)

    @cached_property
    def _types(self) -> set[str]:
        sides = zip(self.values.sides, (self.field.left, self.field.right), strict=True)
        return {
            kind for side, own in sides for name, kind in zip(side.attributes, side.types, strict=True) if name in own
        }

    def levels(self, left: Index, right: Index) -> Levels:
        return self.agreement(left, right, informed=False).levels

    def disagree(self, left: Index, right: Index) -> Mask:
        return self.levels(left, right) > (NEAR if self.field.is_place else EQUAL)

    @property
    def last_similar(self) -> int:
        """The last level at which a reader would call two values similar. Many strangers have numbers fairly close."""
        return NEAR + 1 if self.field.is_place else NEAR if self.comparing.is_numeric else UNLIKE - 1

    def agreement(self, left: Index, right: Index, *, informed: bool = True) -> Agreement:
        if self.field.is_place:
            return self._of_places(left, right)
        values, sides = self.values, zip((self.left, self.right), self.values.sides, strict=True)
        levels, information = for_pairs(
            kernels.agreements,
            left,
            right,
            self.records.words.arrays,
            *(phrases.arrays for phrases in self.phrases),
            *((cells.starts, cells.value, side.by_entity) for cells, side in sides),
            (values.magnitudes, values.numbers, values.dates, values.has_unit.view(np.uint8), self._gap_steps),
            (self.joined, self.comparing is Comparing.CODE, EMAIL.name in self._types),
            self.records.value_information if informed and not self.joined else None,
        )
        return Agreement(levels.astype(np.int8), information)

    def _of_places(self, left: Index, right: Index) -> Agreement:
        result = Agreement(np.full(len(left), MISSING, np.int8), np.zeros(len(left), np.float32))
        if len(present := np.flatnonzero((self.left.counts.take(left) > 0) & (self.right.counts.take(right) > 0))):
            distances = kilometres(self.values, (self.field.left, self.field.right), left[present], right[present])
            result.levels[present] = np.where(np.isnan(distances), MISSING, np.digitize(distances, KILOMETRE_STEPS))
        return result

    @cached_property
    def _gap_steps(self) -> Floats:
        a, b = _random_pairs(len(self.left.value), len(self.right.value), within=False)
        x, y = self.values.magnitudes[self.left.value[a]], self.values.magnitudes[self.right.value[b]]
        gaps = np.abs(x - y) / (np.abs(x) + np.abs(y) + 1e-300)
        gaps = gaps[gaps > 0]
        if not len(gaps):
            return np.zeros(len(CLOSENESS_STEPS))
        # Among a few strangers even the nearest lie far apart, so a share below one of them is scaled down.
        shares = np.array(CLOSENESS_STEPS)
        return np.asarray(np.quantile(gaps, shares) * np.minimum(1, shares * len(gaps)))


def _random_pairs(left_count: int, right_count: int, *, within: bool) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """All pairs where they are few, else a seeded sample."""
    if left_count * right_count <= STRANGERS:
        a, b = np.divmod(np.arange(left_count * right_count), max(right_count, 1))
    else:
        generator = np.random.default_rng(0)
        a, b = generator.integers(left_count, size=STRANGERS), generator.integers(right_count, size=STRANGERS)
    return (a[a != b], b[a != b]) if within else (a, b)
