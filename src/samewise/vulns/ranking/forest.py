"""Forest: boosted trees as plain arrays, so that using them needs no learning library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from samewise.core.errors import InputError
from samewise.vulns.ranking import kernels
from samewise.vulns.ranking.ragged import Array


@dataclass(frozen=True, eq=False)
class Forest:
    """Complete binary trees, one a row, stored level by level. A value above the threshold goes right."""

    features: tuple[str, ...]
    splits: Array  # the feature that each inner node asks for
    thresholds: Array
    leaves: Array

    def __post_init__(self) -> None:
        trees, leaves = self.leaves.shape
        if leaves < 2 or leaves & (leaves - 1) or not self.splits.shape == self.thresholds.shape == (trees, leaves - 1):
            raise ValueError("a tree is not complete")
        if ((self.splits < 0) | (self.splits >= len(self.features))).any() or not np.isfinite(self.leaves).all():
            raise ValueError("a tree has an impossible node")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Forest:
        numbers = (np.array(stored[name], np.float32) for name in ("thresholds", "leaves"))
        return cls(tuple(map(str, stored["features"])), np.array(stored["splits"], np.int32), *numbers)

    def __getitem__(self, trees: slice) -> Forest:
        return Forest(self.features, self.splits[trees], self.thresholds[trees], self.leaves[trees])

    def predict(self, features: Mapping[str, Array], shape: tuple[int, ...]) -> Array:
        return self.sums(stacked(features, self.features, shape)).reshape(shape)

    def sums(self, matrix: Array) -> Array:
        """The prediction for each column of features that are already `stacked`."""
        return kernels.predict(matrix, self.splits, self.thresholds, self.leaves)

    def plus(self, other: Forest) -> Forest:
        """The forest whose prediction is the sum of these two, which are equally deep."""
        features = tuple(dict.fromkeys(self.features + other.features))
        renumbered = np.array([features.index(name) for name in other.features], np.int32)[other.splits]
        parts = (self.splits, renumbered), (self.thresholds, other.thresholds), (self.leaves, other.leaves)
        return Forest(features, *map(np.concatenate, parts))


def stacked(features: Mapping[str, Array], names: Sequence[str], shape: tuple[int, ...]) -> Array:
    """A row for each named feature, and a column for each pair."""
    matrix = np.empty((len(names), *shape), np.float32)
    for row, name in zip(matrix, names, strict=True):
        if name not in features:
            raise InputError(f"the ranker uses the unknown feature {name!r}", "Upgrade samewise, or train it again.")
        row[:] = features[name]
    return matrix.reshape(len(names), -1)
