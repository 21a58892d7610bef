"""Pairs: a sparse set of (left entity, right entity)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.columns.numbers import starts_of
from samewise.graph import Index
from samewise.search import kernels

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
        return cls._from_keys(left.astype(np.int64) << 32 | right, shape)

    @classmethod
    def none(cls, shape: tuple[int, int]) -> Pairs:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), shape)

    @classmethod
    def _from_keys(cls, keys: NDArray[np.int64], shape: tuple[int, int]) -> Pairs:
        keys.sort()
        return cls(*kernels.distinct_pairs(keys), shape)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Mask | NDArray[np.integer[Any]]) -> Pairs:
        """A subset, by a mask or by ascending positions."""
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Pairs(self.left.take(positions), self.right.take(positions), self.shape)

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
        keys = np.concatenate([pairs.left for pairs in (self, *others)], dtype=np.int64)
        keys <<= 32
        keys |= np.concatenate([pairs.right for pairs in (self, *others)])
        return self._from_keys(keys, self.shape)

    def find(self, left: NDArray[np.integer[Any]], right: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
        """Where each of the given pairs, which may come in any order, stands among these; or -1."""
        if not (len(self) and len(left)):
            return np.full(len(left), -1, np.int64)
        return kernels.find_in_rows(
            self.starts, *(np.ascontiguousarray(numbers, np.int32) for numbers in (self.right, left, right))
        )

    def positions_in(self, other: Pairs) -> NDArray[np.int64]:
        """Where each of these pairs stands in `other`, or -1."""
        return other.find(self.left, self.right)

    def within(self, other: Pairs) -> Mask:
        return self.positions_in(other) >= 0
