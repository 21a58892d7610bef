"""Comparing two records on one field, into levels from equal to different."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samewise.compare.records import Records
from samewise.compare.words import Phrases, edit_similarities
from samewise.core.columns.numbers import runs, starts_of
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask
from samewise.core.sparse import product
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
TEXT_STEPS = [0.85, 0.7, 0.55, 0.35, 0.15]  # similarities at which levels 1 to 5 end
CLOSENESS_STEPS = [0.002, 0.01, 0.04, 0.12, 0.35]  # shares of strangers that lie as close
KILOMETRE_STEPS = [0.05, 0.3, 1.5, 5, 20, 100]
LEAST_EDIT_SIMILARITY = 0.55  # unrelated words reach this much by chance
CONTRARY = 0.54  # the similarity at most of two texts that each have a number, or a given name, that the other lacks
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
        counts_left, counts_right = self.left.counts.take(left), self.right.counts.take(right)
        result = Agreement(np.full(len(left), MISSING, np.int8), np.zeros(len(left), np.float32))
        present = np.flatnonzero((counts_left > 0) & (counts_right > 0))
        if not len(present):
            return result
        left, right = left.take(present), right.take(present)
        if self.field.is_place:
            distances = kilometres(self.values, (self.field.left, self.field.right), left, right)
            result.levels[present] = np.where(np.isnan(distances), MISSING, np.digitize(distances, KILOMETRE_STEPS))
            return result
        a, b = self.left.starts.take(left), self.right.starts.take(right)
        counts_right = counts_right.take(present).astype(np.int32)
        sizes = counts_left.take(present) * counts_right
        if several := sizes.max() > 1:
            pair, step = runs(np.zeros_like(sizes), sizes)
            step_left, step_right = np.divmod(step, counts_right.take(pair))
            left, right, a, b = left.take(pair), right.take(pair), a.take(pair) + step_left, b.take(pair) + step_right
        levels, information = self._cell_levels(a, b, informed)
        # Each record may have the other's value elsewhere, as when given name and surname were swapped.
        moved = np.flatnonzero(levels > NEAR)
        moved = moved[self.values.right.holds(right[moved], self.left.value[a[moved]])]
        moved = moved[self.values.left.holds(left[moved], self.right.value[b[moved]])]
        levels[moved] = NEAR
        firsts = starts_of(sizes)[:-1]
        result.levels[present] = np.minimum.reduceat(levels, firsts) if several else levels
        result.information[present] = np.maximum.reduceat(information, firsts) if several else information
        return result

    def _cell_levels(self, a: Index, b: Index, informed: bool) -> tuple[Levels, Floats]:
        first, second = self.left.value.take(a), self.right.value.take(b)
        levels, information = np.full(len(a), EQUAL, np.int8), np.zeros(len(a), np.float32)
        other = np.arange(len(a)) if self.joined else np.flatnonzero(first != second)
        levels[other], information[other] = self._text_levels(a.take(other), b.take(other))
        if self.joined:
            return levels, information
        magnitudes = self.values.magnitudes
        both = other[~np.isnan(magnitudes.take(first[other]) + magnitudes.take(second[other]))]
        levels[both] = self._quantity_levels(a[both], b[both])
        if informed:
            information = np.where(levels == EQUAL, self.records.value_information.take(first), information)
        return levels, information

    def _text_levels(self, a: Index, b: Index) -> tuple[Levels, Floats]:
        words = self.records.words.aligned(*self.phrases, a, b)
        edits = edit_similarities(self.left.text, self.right.text, a, b)
        similarity = np.maximum(np.sqrt(words.matched.prod(0)), edits * (edits >= LEAST_EDIT_SIMILARITY))
        if self.comparing is not Comparing.CODE:
            contrary = words.numerals.all(0) | words.given_names.all(0)
            similarity = np.where(contrary, np.minimum(similarity, CONTRARY), similarity)
        levels = np.ones(len(a), np.int8)
        for step in TEXT_STEPS:
            levels += similarity < np.float64(step)
        if EMAIL.name not in self._types:  # elsewhere, punctuation says nothing
            levels[edits == 1] = EQUAL
        return levels, words.information

    def _quantity_levels(self, a: Index, b: Index) -> Levels:
        """Of cells that hold different numbers or dates."""
        first, second = self.left.value.take(a), self.right.value.take(b)
        x, y = self.values.numbers[first], self.values.numbers[second]
        levels = 1 + np.searchsorted(self._gap_steps, self._gaps(first, second), "right")
        # One digit changed is a slip in a date or a code of some length, but another amount in a price or a measure.
        lengths = np.maximum(self.left.text[a].lengths, self.right.text[b].lengths)
        edits = (1 - edit_similarities(self.left.text, self.right.text, a, b)) * lengths
        slipped = (edits < 1.5) & (lengths > 3) & ~(x % 1 > 0) & ~(y % 1 > 0) & ~(x * y < 0)
        levels = np.where(slipped, np.minimum(levels, np.where(lengths > 4, NEAR, NEAR + 1)), levels)
        levels[self.values.has_unit[first] & self.values.has_unit[second] & (x == y)] = DIFFERENT  # as $5 and €5
        years = np.floor(self.values.dates[first] / 10000), np.floor(self.values.dates[second] / 10000)
        return np.where((x == years[1]) | (years[0] == y), EQUAL + 1, levels).astype(np.int8)

    @cached_property
    def phrases(self) -> tuple[Phrases, Phrases]:
        left = Phrases(product(self.left.parts, self.values.words), self.left.text)
        same = self.right is self.left
        return left, left if same else Phrases(product(self.right.parts, self.values.words), self.right.text)

    def _gaps(self, first: Index, second: Index) -> Floats:
        """The relative difference of two numbers or of two dates' days, else NaN."""
        x, y = self.values.magnitudes[first], self.values.magnitudes[second]
        gaps: Floats = np.abs(x - y) / (np.abs(x) + np.abs(y) + 1e-300)
        return gaps

    @cached_property
    def _gap_steps(self) -> Floats:
        a, b = _random_pairs(len(self.left.value), len(self.right.value), within=False)
        gaps = self._gaps(self.left.value[a], self.right.value[b])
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
