"""The best pairs of each entity."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from samewise.graph import Index
from samewise.search import kernels
from samewise.search.pairs import Floats, Mask, Pairs


def best_in_groups(groups: Index, values: Floats, count: int, k: int) -> tuple[Index, NDArray[np.float32]]:
    """The positions and values of each group's k highest items, best first; -1 and -inf where a group has fewer."""
    best, scores = np.full((count, k), -1, np.int32), np.full((count, k), -np.inf, np.float32)
    kernels.best_in_groups(groups, np.ascontiguousarray(values, np.float32), best, scores)
    return best, scores


def among_best(pairs: Pairs, score: Floats, k: int) -> Mask:
    """Whether a pair is one of the k best of either of its entities."""
    chosen = np.zeros(len(pairs) + 1, bool)  # the spare place takes the -1s
    for groups, count in zip((pairs.left, pairs.right), pairs.shape, strict=True):
        chosen[best_in_groups(groups, score, count, k)[0]] = True
    return chosen[:-1]


def best_rival(groups: Index, score: Floats, count: int, floor: float) -> Floats:
    """For each pair, the best score among the other pairs of its entity in `groups`, and at least `floor`."""
    best, scores = best_in_groups(groups, score, count, 2)
    leads = best[groups, 0] == np.arange(len(groups))
    rivals: Floats = scores[groups, leads.astype(np.intp)].clip(floor)
    return rivals
