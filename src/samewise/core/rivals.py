"""The best pairs of each entity."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.core import pair_kernels as kernels
from samewise.core.blocks import each
from samewise.core.columns.numbers import starts_of
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs


def best_in_groups(groups: Index, values: Floats, count: int, k: int) -> tuple[Index, NDArray[np.float32]]:
    """The positions and values of each group's k highest items, best first; -1 and -inf where a group has fewer."""
    return kernels.best_in_groups(groups, np.ascontiguousarray(values, np.float32), count, k)


def among_best(pairs: Pairs, score: Floats, k: int | tuple[NDArray[np.integer[Any]], NDArray[np.integer[Any]]]) -> Mask:
    """Whether a pair is one of the k best of either of its entities. `k` may give each entity its own number."""
    values = np.ascontiguousarray(score, np.float32)
    places = k if isinstance(k, tuple) else (np.full(count, k) for count in pairs.shape)
    ends = zip((pairs.left, pairs.right), places, strict=True)
    left, right = each(lambda end: kernels.among_best(end[0], values, starts_of(end[1])), ends)
    return left | right


def best_rival(groups: Index, score: Floats, count: int, floor: float) -> Floats:
    """For each pair, the best score among the other pairs of its entity in `groups`, and at least `floor`."""
    return kernels.best_rival(groups, np.ascontiguousarray(score, np.float32), count, floor)
