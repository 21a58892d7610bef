"""The channels of structure: how far two entities' neighbours are matches of each other."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.channels.edges import Edges, pair_roles
from samewise.channels.vectors import Channel, SparseChannel, rarity, scale_rows, with_weights
from samewise.graph import Index
from samewise.search import kernels
from samewise.search.blocks import each, in_blocks
from samewise.search.pairs import Floats, Pairs
from samewise.search.sparse import Matrix, matrix_of

UNMATCHED_WEIGHT = 0.25  # what a neighbour without an anchor adds to a vector's squared length
PROJECTION_WIDTH = 192
SURE = 0.55


@dataclass(frozen=True, eq=False)
class DenseChannel:
    left: NDArray[np.float32]
    right: NDArray[np.float32]

    def similarity(self, pairs: Pairs) -> Floats:
        dots = np.empty(len(pairs), np.float32)
        in_blocks(partial(kernels.dense_dots, self.left, self.right, pairs.left, pairs.right, dots), len(pairs))
        return dots

    def nearest(self, k: int) -> Pairs:
        """None: a search would compare all with all."""
        return Pairs.none((len(self.left), len(self.right)))


class Surroundings:
    """One side's entities by their neighbours, by their roles, and by ties, which are (role, neighbour)."""

    def __init__(self, edges: Edges, count: int) -> None:
        entity, role, neighbour = (column.to_numpy() for column in edges.frame)
        neighbours = matrix_of(entity, neighbour, (count, count))
        roles = matrix_of(entity, role, (count, edges.role_count))
        keys, tie = np.unique(neighbour.astype(np.int64) * edges.role_count + role, return_inverse=True)
        tie_neighbour, tie_role = (part.astype(np.int32) for part in np.divmod(keys, edges.role_count))
        self.edges = edges
        self.neighbours = with_weights(neighbours, np.ones(neighbours.nnz))
        self.roles = with_weights(roles, 1 + np.log(roles.data))
        self.ties = matrix_of(entity, tie, (count, len(keys)))
        self.tie_list = pl.DataFrame({"neighbour": tie_neighbour, "role": tie_role}).with_row_index("tie")


class StructureChannels:
    def __init__(self, left: Edges, right: Edges, shape: tuple[int, int]) -> None:
        self.left, self.right = each(lambda side: Surroundings(*side), zip((left, right), shape, strict=True))

    def anchored(self, anchors: Pairs, belief: Floats) -> dict[str, Channel]:
        """The channels under these anchors, each of which counts by the belief in it."""
        near, related = each(lambda build: build(anchors, belief), (self._by_neighbours, self._by_relations))
        return near | related

    def _by_neighbours(self, anchors: Pairs, belief: Floats) -> dict[str, Channel]:
        near = _linked(self.left.neighbours, self.right.neighbours, anchors.left, anchors.right, belief)
        signs = np.random.default_rng(0).integers(2, size=(len(anchors), PROJECTION_WIDTH), dtype=np.int8) * 2 - 1
        signs[belief < SURE] = 0  # else the noise of the projection would choose between twins
        directions = signs.astype(np.float32)

        def two_hops(side: Surroundings, vectors: Matrix) -> NDArray[np.float32]:
            summed: NDArray[np.float32] = side.neighbours @ (vectors @ directions)
            summed /= np.sqrt(np.einsum("ij,ij->i", summed, summed) + 1e-12)[:, None]
            return summed

        far = DenseChannel(two_hops(self.left, near.left), two_hops(self.right, near.right))
        return {"neighbours": near, "two hops": far}

    def _by_relations(self, anchors: Pairs, belief: Floats) -> dict[str, Channel]:
        roles, strength = pair_roles(self.left.edges, self.right.edges, anchors[belief >= SURE])
        strength = np.sqrt(strength)
        ties = (
            pl.DataFrame({"neighbour": anchors.left, "their_neighbour": anchors.right, "belief": belief})
            .join(self.left.tie_list, on="neighbour")
            .join(pl.DataFrame({"role": roles.left, "their_role": roles.right, "strength": strength}), on="role")
            .join(self.right.tie_list, left_on=["their_neighbour", "their_role"], right_on=["neighbour", "role"])
            .sort("tie", "tie_right")
            .select(pl.col("tie", "tie_right").cast(pl.Int32), pl.col("belief") * pl.col("strength"))
        )
        by_roles = _linked(self.left.roles, self.right.roles, roles.left, roles.right, strength)
        return {
            "relations": _linked(self.left.ties, self.right.ties, *(column.to_numpy() for column in ties)),
            "roles": replace(by_roles, searched=False),
        }


def _linked(left: Matrix, right: Matrix, left_columns: Index, right_columns: Index, strength: Floats) -> SparseChannel:
    """Unit vectors in which each link between a left and a right column is one feature, weighted by its rarity."""
    everyone = left.shape[0] + right.shape[0]
    holders = [np.bincount(side.indices, minlength=side.shape[1]) for side in (left, right)]
    weights = np.sqrt(strength) * rarity(holders[0][left_columns] + holders[1][right_columns], everyone)

    def vectors(side: Matrix, columns: Index, held: NDArray[np.intp]) -> Matrix:
        width = side.shape[1]
        unlinked = (1 - np.bincount(columns, strength, width)).clip(0)
        squares = (
            np.bincount(columns, weights**2, width) + UNMATCHED_WEIGHT * unlinked * rarity(2 * held, everyone) ** 2
        )
        features = side @ matrix_of(columns, np.arange(len(columns)), (width, len(columns)), weights)
        return scale_rows(features, 1 / np.sqrt(with_weights(side, side.data**2) @ squares + 1e-9))

    return SparseChannel(vectors(left, left_columns, holders[0]), vectors(right, right_columns, holders[1]))
