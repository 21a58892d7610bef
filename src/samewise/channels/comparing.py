"""Comparing two entities on one field, into levels from equal to different."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from samewise.channels.fields import Field
from samewise.channels.places import degrees
from samewise.channels.values import Holdings, Values
from samewise.channels.vectors import rarity, scale_columns, unit_rows
from samewise.graph import Index
from samewise.search.pairs import Floats
from samewise.search.sparse import Matrix, matrix_of, sparse_dots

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
MOST_VALUES = 4  # of one entity in one field
STRANGERS = 3000
EARTH_RADIUS_KM = 6371


@dataclass(frozen=True, eq=False)
class Cells:
    """One side of a field. A cell is one value, or an entity's values in several attributes taken together."""

    starts: Index  # where each entity's cells begin
    parts: Matrix  # cells by values
    value: Index  # the first of each cell's values
    text: pl.Series

    @classmethod
    def of(cls, values: Values, side: Holdings, attributes: tuple[str, ...], *, joined: bool) -> Cells:
        chosen = np.isin(side.attributes, attributes)[side.attribute]
        held = pl.DataFrame({"entity": side.entity[chosen], "value": side.value[chosen]})
        if len(attributes) > 1:
            held = held.with_columns(cell=pl.col("entity").rle_id())
        else:
            held = held.filter(pl.int_range(pl.len()).over("entity") < MOST_VALUES).with_row_index("cell")
        held = held.with_columns(text=values.plain.gather(held["value"]))
        cells = held.unique("cell", keep="first", maintain_order=True)
        text = cells["text"]
        if joined:  # the order of the parts is unknown, so words are sorted
            text = held.group_by("cell", maintain_order=True).agg(pl.col("text").str.join(" "))["text"]
            text = text.str.split(" ").list.sort().list.join(" ")
        starts = np.searchsorted(cells["entity"].to_numpy(), np.arange(side.entity_count + 1)).astype(np.int32)
        parts = matrix_of(held["cell"].to_numpy(), held["value"].to_numpy(), (cells.height, len(values)))
        return cls(starts, parts, cells["value"].to_numpy(), text.str.replace_all(" ", "", literal=True))


class Comparison:
    """The levels of one field, and how often strangers reach each."""

    def __init__(self, values: Values, field: Field) -> None:
        self.values, self.field = values, field
        self.joined = len(field.left) + len(field.right) > 2
        self.left = Cells.of(values, values.left, field.left, joined=self.joined)
        self.right = Cells.of(values, values.right, field.right, joined=self.joined)

    def levels(self, left: Index, right: Index) -> Levels:
        """The best level among the values of each pair of entities; MISSING where either has none."""
        counts_left, counts_right = np.diff(self.left.starts)[left], np.diff(self.right.starts)[right]
        levels = np.full(len(left), MISSING, np.int8)
        present = np.flatnonzero(counts_left * counts_right)
        if not len(present):
            return levels
        if self.field.is_place:
            levels[present] = self._place_levels(left[present], right[present])
            return levels
        sizes = counts_left[present] * counts_right[present]
        firsts = np.cumsum(sizes) - sizes
        pair = np.repeat(present, sizes)
        step_left, step_right = np.divmod(np.arange(len(pair)) - np.repeat(firsts, sizes), counts_right[pair])
        a = (self.left.starts[left[pair]] + step_left).astype(np.int32)
        b = (self.right.starts[right[pair]] + step_right).astype(np.int32)
        found = self._cell_levels(a, b)
        # Each record may have the other's value elsewhere, as when given name and surname were swapped.
        unlike = np.flatnonzero(found > NEAR)
        moved = self.values.right.holds(right[pair[unlike]], self.left.value[a[unlike]])
        moved &= self.values.left.holds(left[pair[unlike]], self.right.value[b[unlike]])
        found[unlike[moved]] = NEAR
        levels[present] = np.minimum.reduceat(found, firsts)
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

    @property
    def is_prose(self) -> bool:
        lengths = (cells.text.str.len_bytes().to_numpy() for cells in (self.left, self.right))
        return any(length.sum() > LONGEST_EDITED * len(length) for length in lengths)

    def disagree(self, left: Index, right: Index) -> NDArray[np.bool_]:
        return self.levels(left, right) > (NEAR if self.field.is_place else EQUAL)

    @cached_property
    def stranger_rates(self) -> Floats:
        holders = [np.flatnonzero(np.diff(cells.starts)).astype(np.int32) for cells in (self.left, self.right)]
        if not all(map(len, holders)):
            return np.full(DIFFERENT + 1, 1 / (DIFFERENT + 1))
        a, b = _random_pairs(len(holders[0]), len(holders[1]))
        levels = self.levels(holders[0][a], holders[1][b])
        counts = np.bincount(levels[levels >= 0], minlength=DIFFERENT + 1) + 1.0
        rates: Floats = counts / counts.sum()
        return rates

    def _cell_levels(self, a: Index, b: Index) -> Levels:
        first, second = self.left.value[a], self.right.value[b]
        letters = sparse_dots(*self._grams, a, b)
        similarity = np.maximum(sparse_dots(*self._words, a, b), letters * (letters > LEAST_GRAM_SIMILARITY))
        texts = self.left.text, self.right.text
        lengths = texts[0].str.len_bytes().to_numpy()[a], texts[1].str.len_bytes().to_numpy()[b]
        shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
        edited = np.flatnonzero((longer <= LONGEST_EDITED) & (shorter >= np.maximum(1, LEAST_EDIT_SIMILARITY * longer)))
        edits = cpdist(
            self._strings[0][a[edited]],
            self._strings[1][b[edited]],
            scorer=OSA.normalized_similarity,
            score_cutoff=LEAST_EDIT_SIMILARITY,
        )
        similarity[edited] = np.maximum(similarity[edited], edits)
        levels = (1 + np.digitize(similarity, TEXT_STEPS)).astype(np.int8)
        if self.joined:
            levels[edited[edits == 1]] = EQUAL
            return levels

        numbers, years = self.values.numbers, self.values.dates // 10000
        both_numbers = ~np.isnan(numbers[first] + numbers[second])
        # One digit changed is a slip in a code of some length, but another amount in a price or a measure.
        levels[both_numbers & ~((numbers[first] % 1 == 0) & (numbers[second] % 1 == 0) & (shorter > 3))] = DIFFERENT
        levels[edited[(edits == 1) & ~both_numbers[edited]]] = EQUAL
        gaps = self._gaps(first, second)
        near = np.flatnonzero(~np.isnan(gaps))
        levels[near] = np.minimum(levels[near], 1 + np.searchsorted(self._gap_steps, gaps[near], "right"))
        levels[(numbers[first] == years[second]) | (years[first] == numbers[second])] = EQUAL + 1
        levels[first == second] = EQUAL
        return levels

    @cached_property
    def _strings(self) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
        return self.left.text.str.head(LONGEST_EDITED).to_numpy(), self.right.text.str.head(LONGEST_EDITED).to_numpy()

    @cached_property
    def _words(self) -> tuple[Matrix, Matrix]:
        return self._vectors(self.values.words)

    @cached_property
    def _grams(self) -> tuple[Matrix, Matrix]:
        """Of the texts of a few words, where an abbreviation or a lost blank hides what they share."""
        held = np.unique(np.concatenate([self.left.parts.indices, self.right.parts.indices]))
        lengths = self.values.plain.gather(held).str.len_bytes().to_numpy()
        return self._vectors(
            self.values.grams(held[(lengths <= 2 * LONGEST_EDITED) & np.isnan(self.values.magnitudes[held])])
        )

    def _vectors(self, features: Matrix) -> tuple[Matrix, Matrix]:
        left, right = self.left.parts @ features, self.right.parts @ features
        holders = np.bincount(np.concatenate([left.indices, right.indices]), minlength=features.shape[1])
        weights = rarity(holders, left.shape[0] + right.shape[0])
        return unit_rows(scale_columns(left, weights)), unit_rows(scale_columns(right, weights))

    def _gaps(self, first: Index, second: Index) -> Floats:
        """The relative difference of two numbers or of two dates' days, else NaN."""
        x, y = self.values.magnitudes[first], self.values.magnitudes[second]
        gaps: Floats = np.abs(x - y) / (np.abs(x) + np.abs(y) + 1e-300)
        return gaps

    @cached_property
    def _gap_steps(self) -> Floats:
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
        return np.divmod(np.arange(left_count * right_count), right_count)
    generator = np.random.default_rng(0)
    return generator.integers(left_count, size=STRANGERS), generator.integers(right_count, size=STRANGERS)
