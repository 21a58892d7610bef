"""Pairs: a sparse set of (left entity, right entity)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.graph import Index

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
        return cls._from_keys(left.astype(np.int64) * shape[1] + right, shape)

    @classmethod
    def none(cls, shape: tuple[int, int]) -> Pairs:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), shape)

    @classmethod
    def _from_keys(cls, keys: NDArray[np.int64], shape: tuple[int, int]) -> Pairs:
        keys = np.sort(keys)
        left, right = np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(shape[1], 1))
        return cls(left.astype(np.int32), right.astype(np.int32), shape)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Mask | NDArray[np.integer[Any]]) -> Pairs:
        """A subset, by a mask or by ascending positions."""
        return Pairs(self.left[chosen], self.right[chosen], self.shape)

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        return self.left.astype(np.int64) * self.shape[1] + self.right

    def union(self, *others: Pairs) -> Pairs:
        return self._from_keys(np.concatenate([self.keys, *(other.keys for other in others)]), self.shape)

    def positions_in(self, other: Pairs) -> NDArray[np.intp]:
        """Where each of these pairs stands in `other`, or -1."""
        if not len(other):
            return np.full(len(self), -1, np.intp)
        found = np.minimum(np.searchsorted(other.keys, self.keys), len(other) - 1)
        return np.where(other.keys[found] == self.keys, found, -1)

    def within(self, other: Pairs) -> Mask:
        return self.positions_in(other) >= 0
