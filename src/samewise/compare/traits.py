"""The channel of traits: whether two entities are of one kind, whatever each source's way of saying so.

A trait is something that many entities have: a word, an attribute, a role or a hub for a neighbour. The matches show
which traits go together, such as `runtime` here and the word "film" there, by canonical correlation.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from threadpoolctl import threadpool_limits

from samewise.compare.dense import DenseChannel
from samewise.compare.vectors import Channel
from samewise.core.blocks import each
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, holders, matrix_of, row_sums, unit_rows, with_weights
from samewise.core.vectors import Directions, cross_product, directions
from samewise.profile.edges import Edges
from samewise.profile.values import Holdings, Values

MOST_TRAITS = 400  # of each side
LEAST_HOLDERS = 8  # among the matches
MATCHES_PER_TRAIT = 4  # with fewer, any matches would seem to correlate
LEAST_MATCHES, SAMPLED_MATCHES = 200, 20_000
SMOOTHINGS = 3
DIRECTIONS = 48
RIDGE = 1.0
SHARPNESS = 2  # the power of its correlation by which a direction counts
USUAL = 0.3  # the cosine that says nothing either way
DECIMALS = 5  # so that the number of threads in the linear algebra leaves no trace

Dense = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class HabitChannel:
    leaning: Floats  # of each entity, from -1 to 1

    def similarity(self, pairs: Pairs) -> Floats:
        return np.asarray(-(self.leaning.take(pairs.left) * self.leaning.take(pairs.right)).clip(0))


class Traits:
    def __init__(self, values: Values, left: Edges, right: Edges) -> None:
        sides = zip(values.sides, values.held_words, (left, right), strict=True)
        self.held = each(lambda side: _held(*side), sides)

    def learned(self, matches: Pairs) -> dict[str, Channel]:
        """Nothing where the matches are too few to learn from."""
        if len(matches) < LEAST_MATCHES:
            return {}
        with threadpool_limits(1, "blas"):  # on matrices so small, its threads only wait for each other
            return self._correlated(matches.sample(SAMPLED_MATCHES))

    def habits(self, matches: Pairs, edges: Edges) -> dict[str, Channel]:
        """Within one graph whose matches join entities that are written in other ways, as two catalogues' are.

        The channel holds back pairs that are written alike, as far as the matches, given in both directions, are not.
        """
        if len(matches) < LEAST_MATCHES:
            return {}
        with threadpool_limits(1, "blas"):
            left, right = (_Whitened(self.held[0], ends) for ends in (matches.left, matches.right))
            if not len(left.mean):
                return {}
            opposed = np.linalg.eigh(left.whitening @ _scatter(left, right) @ left.whitening.T)[1][:, 0]
        direction = (left.whitening.T @ opposed).round(DECIMALS)
        leaning, degree = left.everyone @ direction - left.mean @ direction, row_sums(edges.neighbours)
        for _ in range(SMOOTHINGS):  # neighbours were written by the same hand
            leaning = (leaning + edges.neighbours @ (leaning / np.sqrt(degree.clip(1)))) / np.sqrt(degree + 1)
        leaning = np.tanh(2 * leaning / (leaning.std() + 1e-9))
        strength = -2 * np.mean(np.sign(leaning[matches.left] * leaning[matches.right]))
        return (
            {"habits": HabitChannel((leaning * np.sqrt(min(strength, 1))).astype(np.float32))} if strength > 0 else {}
        )

    def _correlated(self, matches: Pairs) -> dict[str, Channel]:
        ends = zip(self.held, (matches.left, matches.right), strict=True)
        left, right = each(lambda side: _Whitened(*side), ends)
        if not (len(left.mean) and len(right.mean)):
            return {}
        across = left.whitening @ _scatter(left, right) @ right.whitening.T
        squares, axes = (part[..., -DIRECTIONS:] for part in np.linalg.eigh(across @ across.T))
        correlations = np.sqrt(squares.clip(1e-12))
        weighted = axes * correlations**SHARPNESS, across.T @ axes * correlations ** (SHARPNESS - 1)
        projected = each(lambda side: side[0].projected(side[1]), zip((left, right), weighted, strict=True))
        return {"traits": DenseChannel(projected[0], projected[1], USUAL)}


class _Whitened:
    """One side's commonest traits, and the map under which they are uncorrelated among the matched entities."""

    def __init__(self, held: Matrix, matched: NDArray[np.int32]) -> None:
        counts = holders(held[matched])
        most = min(MOST_TRAITS, len(matched) // MATCHES_PER_TRAIT)
        # Traits that are as common as each other stay or go together, whatever their order.
        cut = np.partition(counts, -most - 1)[-most - 1] if len(counts) > most else 0
        self.everyone = unit_rows(held[:, counts >= max(LEAST_HOLDERS, cut + 1)])
        self.matched = self.everyone[matched]
        self.mean = np.bincount(self.matched.indices, self.matched.data, self.matched.shape[1]) / len(matched)
        self.whitening = np.linalg.inv(np.linalg.cholesky(_scatter(self, self) + RIDGE * np.eye(len(self.mean))))

    def projected(self, axes: Dense) -> Directions:
        onto = np.zeros((len(self.mean), DIRECTIONS))
        onto[:, : axes.shape[1]] = (self.whitening.T @ axes).round(DECIMALS)
        centre = np.einsum("t,td->d", self.mean, onto).astype(np.float32)
        return directions([(self.everyone, onto.astype(np.float32))], centre)


def _scatter(first: _Whitened, second: _Whitened) -> Dense:
    return cross_product(first.matched, second.matched) - first.matched.shape[0] * np.outer(first.mean, second.mean)


def _held(side: Holdings, words: Matrix, edges: Edges) -> Matrix:
    attributes = matrix_of(side.entity, side.attribute, (side.entity_count, len(side.attributes)))
    roles = matrix_of(edges.entity, edges.role, (edges.entity_count, edges.role_count))
    kinds = words, attributes, roles, edges.neighbours
    common = [kind[:, holders(kind) >= LEAST_HOLDERS] for kind in kinds]
    held = hstack(common, format="csr")
    return with_weights(held, np.ones(held.nnz))
