"""Pairs: a sparse set of (left entity, right entity)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.core import pair_kernels as kernels
from samewise.core.blocks import SLICE, each, itemwise
from samewise.core.columns.numbers import starts_of
from samewise.core.graph import Index

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Distinct pairs of entity numbers, sorted by left and then right. Values for them are arrays in that order."""

    left: Index
    right: Index
    shape: tuple[int, int]  # the number of entities on each side

    @classmethod
    def of(cls, left: NDArray[np.integer[Any]], right: NDArray[np.integer[Any]], shape: tuple[int, int]) -> Pairs:
        keys = left.astype(np.int64) << 32 | right
        keys.sort()
        return cls(*kernels.distinct_pairs(keys), shape)

    @classmethod
    def none(cls, shape: tuple[int, int]) -> Pairs:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), shape)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Mask | NDArray[np.integer[Any]]) -> Pairs:
        """A subset, by a mask or by ascending positions."""
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Pairs(itemwise(self.left.take, positions), itemwise(self.right.take, positions), self.shape)

    def sample(self, most: int) -> Pairs:
        """At most so many pairs, evenly spaced."""
        return self[np.arange(0, len(self), len(self) // most + 1)]

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        return self.left.astype(np.int64) * self.shape[1] + self.right

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each left entity's pairs begin."""
        return starts_of(np.bincount(self.left, minlength=self.shape[0]))

    def union(self, *others: Pairs) -> Pairs:
        if not any(map(len, others)):
            return self
        every = self, *others
        bounds = np.linspace(0, self.shape[0], sum(map(len, every)) // SLICE + 2).astype(np.int32)
        cuts = np.array([pairs.left.searchsorted(bounds) for pairs in every]).T

        def united(ends: tuple[NDArray[np.intp], NDArray[np.intp]]) -> Pairs:
            parts = [(pairs.left[a:b], pairs.right[a:b]) for pairs, a, b in zip(every, *ends, strict=True)]
            left, right = map(np.concatenate, zip(*parts, strict=True))
            return Pairs.of(left, right, self.shape)

        blocks = each(united, pairwise(cuts))
        left, right = each(np.concatenate, ([block.left for block in blocks], [block.right for block in blocks]))
        return Pairs(left, right, self.shape)

    def find(self, left: NDArray[np.integer[Any]], right: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
        """Where each of the given pairs, which may come in any order, stands among these; or -1."""
        if not (len(self) and len(left)):
            return np.full(len(left), -1, np.int64)
        own, left, right = (np.ascontiguousarray(numbers, np.int32) for numbers in (self.right, left, right))
        return itemwise(partial(kernels.find_in_rows, self.starts, own), left, right)

    def positions_in(self, other: Pairs) -> NDArray[np.int64]:
        """Where each of these pairs stands in `other`, or -1."""
        return other.find(self.left, self.right)

    def within(self, other: Pairs) -> Mask:
        return self.positions_in(other) >= 0


def unordered(first: NDArray[np.integer[Any]], second: NDArray[np.integer[Any]], count: int) -> Pairs:
    """Pairs within one source: the lower number is on the left, and nothing is paired with itself."""
    two = first != second
    return Pairs.of(np.minimum(first, second)[two], np.maximum(first, second)[two], (count, count))
