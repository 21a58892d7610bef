"""The best pairs of each entity."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.graph import Index
from samewise.search import kernels
from samewise.search.blocks import each
from samewise.search.pairs import Floats, Mask, Pairs


def best_in_groups(groups: Index, values: Floats, count: int, k: int) -> tuple[Index, NDArray[np.float32]]:
    """The positions and values of each group's k highest items, best first; -1 and -inf where a group has fewer."""
    return kernels.best_in_groups(groups, np.ascontiguousarray(values, np.float32), count, k)


def among_best(pairs: Pairs, score: Floats, k: int | tuple[NDArray[np.integer[Any]], NDArray[np.integer[Any]]]) -> Mask:
    """Whether a pair is one of the k best of either of its entities. `k` may give each entity its own number."""

    def best_of(side: int) -> Index:
        groups, count = (pairs.left, pairs.right)[side], pairs.shape[side]
        if not isinstance(k, tuple):
            return best_in_groups(groups, score, count, k)[0]
        most = int(k[side].max(initial=1))
        return np.where(np.arange(most) < k[side][:, None], best_in_groups(groups, score, count, most)[0], -1)

    chosen = np.zeros(len(pairs) + 1, bool)  # the spare place takes the -1s
    for best in each(best_of, (0, 1)):
        chosen[best.astype(np.intp)] = True
    return chosen[:-1]


def best_rival(groups: Index, score: Floats, count: int, floor: float) -> Floats:
    """For each pair, the best score among the other pairs of its entity in `groups`, and at least `floor`."""
    best, scores = best_in_groups(groups, score, count, 2)
    scores = scores.clip(floor)
    rivals = np.append(scores[:, 0].take(groups), np.float32(0))  # the spare place takes the -1s
    rivals[best[:, 0]] = scores[:, 1]
    return rivals[:-1]
