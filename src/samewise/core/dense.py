"""Exact search among dense vectors, a block of rows at a time. It needs NumPy alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Rows = NDArray[np.integer[Any]]

BLOCK_CELLS = 4_000_000
PAIRS_AT_ONCE = 4096
GROUP = 16


class Similarity(Protocol):
    """A score for every pair of a left and a right item, higher being better, that is never held whole."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def block(self, rows: Rows) -> Vectors:
        """The scores of these left items against all right ones, as a new array."""

    def of(self, left: Rows, right: Rows) -> Vectors:
        """The scores of the listed pairs."""

    def among(self, left: Rows, right: Rows) -> Similarity:
        """The same scores for these items only, numbered anew."""

    def flipped(self) -> Similarity:
        """The same scores with the sides exchanged."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """Vectors of both sides, compared by inner product or, with `euclidean`, by negated distance."""

    left: Vectors
    right: Vectors
    euclidean: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @cached_property
    def factors(self) -> tuple[Vectors, Vectors]:
        """Two matrices whose product orders the pairs as their scores do."""
        if not self.euclidean:
            return self.left, self.right
        centre = self.right.sum(axis=0) / max(
            len(self.right), 1
        )  # short vectors lose fewer digits in |a|² + |b|² - 2ab
        left, right = self.left - centre, self.right - centre
        return (
            np.column_stack([2 * left, -np.vecdot(left, left), np.ones(len(left), np.float32)]),
            np.column_stack([right, np.ones(len(right), np.float32), -np.vecdot(right, right)]),
        )

    def block(self, rows: Rows) -> Vectors:
        left, right = self.factors
        scores: Vectors = left[rows] @ right.T
        if self.euclidean:
            np.negative(np.sqrt(np.abs(scores, out=scores), out=scores), out=scores)
        return scores

    def of(self, left: Rows, right: Rows) -> Vectors:
        scores = np.empty(len(left), np.float32)
        for start in range(0, len(left), PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            a, b = self.left[left[part]], self.right[right[part]]
            scores[part] = -np.linalg.norm(a - b, axis=1) if self.euclidean else np.vecdot(a, b)
        return scores

    def among(self, left: Rows, right: Rows) -> Embedding:
        return Embedding(self.left[left], self.right[right], self.euclidean)

    def flipped(self) -> Embedding:
        return Embedding(self.right, self.left, self.euclidean)


@dataclass(frozen=True, eq=False)
class Mixture:
    """A weighted sum of similarities, each less its own offset."""

    parts: Sequence[Similarity]
    weights: Sequence[float]
    offsets: Sequence[float]

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts[0].shape

    def block(self, rows: Rows) -> Vectors:
        total = np.full((len(rows), self.shape[1]), -np.dot(self.weights, self.offsets), np.float32)
        for part, weight in zip(self.parts, self.weights, strict=True):
            scores = part.block(rows)
            total += np.multiply(scores, np.float32(weight), out=scores)
        return total

    def terms(self, left: Rows, right: Rows) -> Vectors:
        """What each part, a row, adds to the score of each listed pair."""
        scaled = zip(self.parts, self.weights, self.offsets, strict=True)
        return np.array([(part.of(left, right) - offset) * weight for part, weight, offset in scaled], np.float32)

    def of(self, left: Rows, right: Rows) -> Vectors:
        total: Vectors = self.terms(left, right).sum(axis=0)
        return total

    def among(self, left: Rows, right: Rows) -> Mixture:
        return Mixture([part.among(left, right) for part in self.parts], self.weights, self.offsets)

    def flipped(self) -> Mixture:
        return Mixture([part.flipped() for part in self.parts], self.weights, self.offsets)


def unit(vectors: Vectors) -> Vectors:
    """Rows of length 1, whose inner product is the cosine. A row of zeros stays one."""
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return scaled


def blocks(similarity: Similarity) -> Iterator[tuple[Rows, Vectors]]:
    """Every left item's scores, with the rows that they belong to."""
    height, width = similarity.shape
    step = max(BLOCK_CELLS // max(width, 1), 64)
    for start in range(0, height, step):
        rows = np.arange(start, min(start + step, height))
        yield rows, similarity.block(rows)


def best(similarity: Similarity, k: int) -> NDArray[np.intp]:
    """For each left item its `k` best right ones, best first; all of them where there are fewer."""
    found = np.empty((similarity.shape[0], min(k, similarity.shape[1])), np.intp)
    if found.size:
        for rows, scores in blocks(similarity):
            found[rows] = _best_columns(scores, found.shape[1])
    return found


def best_both_ways(similarity: Similarity, k: int) -> tuple[Rows, Rows]:
    """The left and right ends of each item's `k` best pairs. A pair that both ends choose comes twice."""
    rights, lefts = best(similarity, k), best(similarity.flipped(), k)
    return (
        np.concatenate([np.repeat(np.arange(len(rights)), rights.shape[1]), lefts.ravel()]),
        np.concatenate([rights.ravel(), np.repeat(np.arange(len(lefts)), lefts.shape[1])]),
    )


def _best_columns(scores: Vectors, k: int) -> NDArray[np.intp]:
    height, width = scores.shape
    groups = width // GROUP
    if groups <= k:
        return np.argsort(-scores, axis=1, kind="stable")[:, :k]
    # The best k lie in the k groups with the highest maxima, and a maximum costs far less than a selection.
    peaks = scores[:, : groups * GROUP].reshape(height, GROUP, groups).max(axis=1)
    chosen = np.argpartition(peaks, -k, axis=1)[:, -k:]
    members = (chosen[:, None, :] + groups * np.arange(GROUP)[:, None]).reshape(height, -1)
    ungrouped = np.broadcast_to(np.arange(groups * GROUP, width), (height, width - groups * GROUP))
    columns = np.hstack([members, ungrouped])
    kept = np.argpartition(np.take_along_axis(scores, columns, axis=1), -k, axis=1)[:, -k:]
    columns = np.sort(np.take_along_axis(columns, kept, axis=1), axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
