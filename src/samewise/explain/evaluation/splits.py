"""Dividing gold links into seeds, validation links and test links."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from samewise.core.dense import Similarity
from samewise.core.pairs import Pairs
from samewise.explain.evaluation.ranking import pool_ranks

TRAIN_SHARE = 0.3
VALID_SHARE = 0.1

Order = NDArray[np.intp]
"""A number for each link, lowest first. Links that share an entity have the same number, and so stay together."""


@dataclass(frozen=True, eq=False)
class Split:
    train: Pairs
    valid: Pairs
    test: Pairs


def hold_out(links: Pairs, count: int, seed: int = 0) -> tuple[Pairs, Pairs]:
    """The links that stay, and about `count` others drawn at random."""
    drawn = _first(_together(links, np.random.default_rng(seed).permutation(len(links))), count)
    return links[~drawn], links[drawn]


def regular_split(links: Pairs, train: float = TRAIN_SHARE, valid: float = VALID_SHARE, seed: int = 0) -> Split:
    known, test = hold_out(links, round(len(links) * (1 - train - valid)), seed)
    return Split(*hold_out(known, round(len(links) * valid), seed), test)


def hard_split(
    links: Pairs, names: Similarity, train: float = TRAIN_SHARE, valid: float = VALID_SHARE, seed: int = 0
) -> Split:
    """AttrGNN's hard setting: test on the links that their names rank worst, and then on the least similar ones."""
    hardest_first = np.lexsort((names.of(links.left, links.right), -pool_ranks(names, links)))
    tested = _first(_together(links, np.argsort(hardest_first)), round(len(links) * (1 - train - valid)))
    return Split(*hold_out(links[~tested], round(len(links) * valid), seed), links[tested])


def _together(links: Pairs, places: Order) -> Order:
    """Each link takes the place of the first link of its cluster."""
    size = sum(links.shape)
    graph = sparse.csr_array((np.ones(len(links)), (links.left, links.right + links.shape[0])), shape=(size, size))
    clusters = sparse.csgraph.connected_components(graph, directed=False)[1][links.left]
    _, first, members = np.unique(clusters, return_index=True, return_inverse=True)
    return places[first][members]


def _first(order: Order, count: int) -> NDArray[np.bool_]:
    """The first `count` links, less a cluster that would be cut."""
    chosen: NDArray[np.bool_] = order < np.append(np.sort(order), len(order))[count]
    return chosen
