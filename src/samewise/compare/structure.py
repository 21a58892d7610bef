"""The channels of structure: how far two entities' neighbours are matches of each other."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from samewise.compare.dense import DenseChannel
from samewise.compare.linked import linked
from samewise.compare.vectors import Channel
from samewise.core.blocks import each
from samewise.core.columns.numbers import members
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, matrix_of
from samewise.core.vectors import Directions, Term, directions, times
from samewise.profile.edges import Edges, pair_roles

PROJECTION_WIDTH = 96
FAINT = 0.05  # added to each squared length, so that one distant anchor proves less than many
SURE = 0.55


class StructureChannels:
    def __init__(self, left: Edges, right: Edges) -> None:
        self.left, self.right = left, right

    def anchored(self, anchors: Pairs, belief: Floats) -> dict[str, Channel]:
        """The channels under these anchors, each of which counts by the belief in it."""
        near, related = each(lambda build: build(anchors, belief), (self._by_neighbours, self._by_relations))
        return near | related

    def _by_neighbours(self, anchors: Pairs, belief: Floats) -> dict[str, Channel]:
        near = linked(self.left.neighbours, self.right.neighbours, anchors, belief)
        bits = np.random.default_rng(0).integers(256, size=(len(anchors), PROJECTION_WIDTH // 8), dtype=np.uint8)
        signs = np.unpackbits(bits, axis=1).view(np.int8) * 2 - 1
        signs[belief < SURE] = 0  # else the noise of the projection would choose between twins
        sides = (self.left, near.left, anchors.left), (self.right, near.right, anchors.right)
        left, right = each(lambda side: _two_hops(*side, signs), sides)
        return {"neighbours": near, "two hops": DenseChannel(left, right)}

    def _by_relations(self, anchors: Pairs, belief: Floats) -> dict[str, Channel]:
        """A left and a right tie are linked if their neighbours are anchored and their roles paired."""
        roles, strength = pair_roles(self.left, self.right, anchors[belief >= SURE])
        anchor, tie = members(self.left.ties.starts, anchors.left)
        place, pairing = members(roles.starts, self.left.ties.right.take(tie))
        anchor, tie = anchor.take(place), tie.take(place)
        their_tie = self.right.ties.find(anchors.right.take(anchor), roles.right.take(pairing))
        found = np.flatnonzero(their_tie >= 0)
        links = Pairs(tie[found], their_tie[found].astype(np.int32), (len(self.left.ties), len(self.right.ties)))
        weight = belief.take(anchor[found]) * np.sqrt(strength).take(pairing[found])
        return {"relations": linked(self.left.by_ties, self.right.by_ties, links, weight)}


def _two_hops(edges: Edges, near: Matrix, anchored: Index, signs: NDArray[np.int8]) -> Directions:
    # The way there and back leads to an entity's own anchor, which must not vouch for itself.
    echoes = np.bincount(near.indices, near.data, len(anchored))
    without_echoes = matrix_of(anchored, np.arange(len(anchored)), near.shape, -echoes), signs
    terms: list[Term] = [(edges.neighbours, times(near, signs)), without_echoes]
    return directions(terms, np.zeros(PROJECTION_WIDTH, np.float32), FAINT * PROJECTION_WIDTH)
