"""Comparing two entities on one field, into levels from equal to different."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samewise.compare.places import degrees
from samewise.compare.vectors import rarity
from samewise.core.blocks import over_blocks
from samewise.core.columns.numbers import runs, starts_of
from samewise.core.graph import Index
from samewise.core.pairs import Floats
from samewise.core.sparse import SMALLEST_BLOCK, Matrix, holders, product, sparse_dots, unit_rows
from samewise.profile import text_kernels as kernels
from samewise.profile.cells import Cells
from samewise.profile.fields import Field
from samewise.profile.values import Values

Levels = NDArray[np.int8]

MISSING, EQUAL, DIFFERENT = -1, 0, 6
NEAR = 2  # up to this level, two values differ by a slip or two
UNLIKE = 5  # from this level on, two values have next to nothing in common
TEXT_STEPS = [0.85, 0.7, 0.55, 0.35, 0.15]  # similarities at which levels 1 to 5 end
CLOSENESS_STEPS = [0.002, 0.01, 0.04, 0.12, 0.35]  # shares of strangers that lie as close
KILOMETRE_STEPS = [0.05, 0.3, 1.5, 5, 20, 100]
LONGEST_EDITED = 64  # longer texts are compared by their words
LEAST_EDIT_SIMILARITY = 0.55  # unrelated words reach this much by chance
LEAST_GRAM_SIMILARITY = 0.35
STRANGERS = 3000
EARTH_RADIUS_KM = 6371


class Comparison:
    """The levels of one field, and how often strangers reach each.

    With `like`, what counts as rare or close is taken from there, so that a pair's level depends on the pair alone.
    """

    def __init__(self, values: Values, field: Field, like: Comparison | None = None) -> None:
        self.values, self.field = values, field
        self.joined = len(field.left) + len(field.right) > 2
        self.left = Cells.of(values, values.left, field.left, joined=self.joined)
        self.right = Cells.of(values, values.right, field.right, joined=self.joined)
        if field.is_place:
            return
        # Grams are for texts of a few words, where an abbreviation or a lost blank hides what they share.
        held = np.concatenate([self.left.parts.indices, self.right.parts.indices])
        short = held[(values.cutter.plain[held].lengths <= 2 * LONGEST_EDITED) & np.isnan(values.magnitudes[held])]
        words, grams = (self._counts(features) for features in (values.words, values.grams(short)))
        if like:
            known = like.values.vocabulary.numbering.find(values.vocabulary.numbering.texts)
            self._rarities: list[Floats] = [like._rarities[0][known], like._rarities[1]]
        else:  # the last is that of an unknown word
            cells = len(self.left.value) + len(self.right.value)
            self._rarities = [rarity(np.append(holders(a) + holders(b), 1), cells) for a, b in (words, grams)]
        self._words, self._grams = (
            (unit_rows(a, weights), unit_rows(b, weights))
            for (a, b), weights in zip((words, grams), self._rarities, strict=True)
        )
        self._gap_steps: Floats = like._gap_steps if like else self._steps_of_strangers()

    def levels(self, left: Index, right: Index) -> Levels:
        """The best level among the values of each pair of entities; MISSING where either has none."""
        counts_left, counts_right = self.left.counts.take(left), self.right.counts.take(right)
        levels = np.full(len(left), MISSING, np.int8)
        present = np.flatnonzero((counts_left > 0) & (counts_right > 0))
        if not len(present):
            return levels
        if self.field.is_place:
            levels[present] = self._place_levels(left[present], right[present])
            return levels
        counts_right = counts_right[present].astype(np.int32)
        sizes = counts_left[present] * counts_right
        pair, step = runs(np.zeros_like(sizes), sizes)
        step_left, step_right = np.divmod(step, counts_right.take(pair))
        left, right = left[present].take(pair), right[present].take(pair)
        a, b = self.left.starts.take(left) + step_left, self.right.starts.take(right) + step_right
        found = self._cell_levels(a, b)
        # Each record may have the other's value elsewhere, as when given name and surname were swapped.
        moved = np.flatnonzero(found > NEAR)
        moved = moved[self.values.right.holds(right[moved], self.left.value[a[moved]])]
        moved = moved[self.values.left.holds(left[moved], self.right.value[b[moved]])]
        found[moved] = NEAR
        levels[present] = np.minimum.reduceat(found, starts_of(sizes)[:-1]) if len(found) > len(present) else found
        return levels

    @cached_property
    def last_similar(self) -> int:
        """The last level at which a reader would call two values similar. Many strangers have numbers fairly close."""
        if self.field.is_place:
            return NEAR + 1
        numeric = ~np.isnan(self.values.magnitudes[self.left.value])
        return NEAR if 2 * numeric.sum() > len(numeric) else UNLIKE - 1

    @property
    def is_name(self) -> bool:
        left, right = self.values.left.names, self.values.right.names
        return len(left) == len(right) == 1 and left[0] in self.field.left and right[0] in self.field.right

    @cached_property
    def is_prose(self) -> bool:
        lengths = (cells.text.lengths for cells in (self.left, self.right))
        return any(length.sum() > LONGEST_EDITED * len(length) for length in lengths)

    def disagree(self, left: Index, right: Index) -> NDArray[np.bool_]:
        return self.levels(left, right) > (NEAR if self.field.is_place else EQUAL)

    @cached_property
    def stranger_rates(self) -> Floats:
        filled = [np.flatnonzero(cells.counts).astype(np.int32) for cells in (self.left, self.right)]
        if not all(map(len, filled)):
            return np.full(DIFFERENT + 1, 1 / (DIFFERENT + 1))
        a, b = _random_pairs(len(filled[0]), len(filled[1]))
        levels = self.levels(filled[0][a], filled[1][b])
        counts = np.bincount(levels[levels >= 0], minlength=DIFFERENT + 1) + 1.0
        rates: Floats = counts / counts.sum()
        return rates

    def _cell_levels(self, a: Index, b: Index) -> Levels:
        letters = sparse_dots(*self._grams, a, b)
        similarity = np.maximum(sparse_dots(*self._words, a, b), letters * (letters > LEAST_GRAM_SIMILARITY))
        lengths = self.left.text[a].lengths, self.right.text[b].lengths
        shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
        edited = np.flatnonzero((longer <= LONGEST_EDITED) & (shorter >= np.maximum(1, LEAST_EDIT_SIMILARITY * longer)))
        shared = self.left.text.spans, self.right.text.spans, a[edited], b[edited]
        distances = np.concatenate(over_blocks(kernels.edit_distances, len(edited), *shared, smallest=SMALLEST_BLOCK))
        edits = (1 - distances / longer[edited]).astype(np.float32)
        similarity[edited] = np.maximum(similarity[edited], edits * (edits >= LEAST_EDIT_SIMILARITY))
        levels = np.ones(len(a), np.int8)
        for step in TEXT_STEPS:
            levels += similarity < np.float64(step)
        levels[edited[distances == 0]] = EQUAL
        if self.joined:
            return levels

        first, second = self.left.value.take(a), self.right.value.take(b)
        both = np.flatnonzero(~np.isnan(self.values.magnitudes.take(first) + self.values.magnitudes.take(second)))
        levels[both] = self._quantity_levels(first[both], second[both], levels[both], shorter[both])
        levels[first == second] = EQUAL
        return levels

    def _quantity_levels(self, first: Index, second: Index, by_letters: Levels, length: NDArray[np.int64]) -> Levels:
        """Of values that are numbers or dates."""
        x, y = self.values.numbers[first], self.values.numbers[second]
        # One digit changed is a slip in a code of some length, but another amount in a price or a measure.
        are_codes = (x == np.floor(x)) & (y == np.floor(y)) & (length > 3)
        levels = np.where(np.isnan(x + y), by_letters, np.where(are_codes, by_letters.clip(EQUAL + 1), DIFFERENT))
        levels = np.minimum(levels, 1 + np.searchsorted(self._gap_steps, self._gaps(first, second), "right"))
        years = np.floor(self.values.dates[first] / 10000), np.floor(self.values.dates[second] / 10000)
        return np.where((x == years[1]) | (years[0] == y), EQUAL + 1, levels).astype(np.int8)

    def _counts(self, features: Matrix) -> tuple[Matrix, Matrix]:
        return product(self.left.parts, features), product(self.right.parts, features)

    def _gaps(self, first: Index, second: Index) -> Floats:
        """The relative difference of two numbers or of two dates' days, else NaN."""
        x, y = self.values.magnitudes[first], self.values.magnitudes[second]
        gaps: Floats = np.abs(x - y) / (np.abs(x) + np.abs(y) + 1e-300)
        return gaps

    def _steps_of_strangers(self) -> Floats:
        a, b = _random_pairs(len(self.left.value), len(self.right.value))
        gaps = self._gaps(self.left.value[a], self.right.value[b])
        gaps = gaps[gaps > 0]
        return np.quantile(gaps, CLOSENESS_STEPS) if len(gaps) else np.zeros(len(CLOSENESS_STEPS))

    def _place_levels(self, left: Index, right: Index) -> Levels:
        lat_a, lon_a = (np.radians(degrees(self.values, self.values.left, name)[left]) for name in self.field.left)
        lat_b, lon_b = (np.radians(degrees(self.values, self.values.right, name)[right]) for name in self.field.right)
        haversine = np.sin((lat_a - lat_b) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_a - lon_b) / 2) ** 2
        kilometres = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine.clip(0, 1)))
        return np.where(np.isnan(kilometres), MISSING, np.digitize(kilometres, KILOMETRE_STEPS)).astype(np.int8)


def _random_pairs(left_count: int, right_count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """All pairs where they are few, else a seeded sample."""
    if left_count * right_count <= STRANGERS:
        return np.divmod(np.arange(left_count * right_count), max(right_count, 1))
    generator = np.random.default_rng(0)
    return generator.integers(left_count, size=STRANGERS), generator.integers(right_count, size=STRANGERS)
