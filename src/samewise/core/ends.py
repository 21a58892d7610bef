"""Ends: the records at both ends of some pairs, whether of two sources or of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samewise.core import pair_kernels as kernels
from samewise.core.blocks import each
from samewise.core.columns.numbers import starts_of
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import among_best, best_in_groups, best_rival


@dataclass(frozen=True, eq=False)
class Ends:
    """What is worked out for ends has two rows, for the left and the right ends, and a column for each pair."""

    pairs: Pairs
    within: bool  # then a record is the same at whichever end it stands

    @cached_property
    def record(self) -> Index:
        """The records of two sources are numbered through."""
        return np.stack([self.pairs.left, self.pairs.right + np.int32(self.offset)], dtype=np.int32)

    @property
    def offset(self) -> int:
        return 0 if self.within else self.pairs.shape[0]

    @property
    def count(self) -> int:
        return self.offset + self.pairs.shape[1]

    @property
    def sides(self) -> tuple[slice, slice]:
        """The records of each side."""
        return slice(0, self.pairs.shape[0]), slice(self.offset, self.count)

    @cached_property
    def directed(self) -> tuple[Pairs, NDArray[np.intp], NDArray[np.intp]]:
        """The pairs as those of two sources, which within one takes both directions.

        With them, the pair that each stands for, and each pair's place as seen from its left and from its right end.
        """
        pairs, own = self.pairs, np.arange(len(self.pairs))
        if not self.within:
            return pairs, own, np.stack([own, own])
        both = pairs.union(Pairs.of(pairs.right, pairs.left, pairs.shape))
        places, source = (
            both.find(self.record.ravel(), self.record[::-1].ravel()).reshape(2, -1),
            np.empty(len(both), np.intp),
        )
        source[places] = own
        return both, source, places

    def totals(self, values: Floats | Mask) -> Floats:
        """For each record, the sum over its pairs."""
        return kernels.totals(self.record, np.ascontiguousarray(values, np.float64), self.count).astype(np.float32)

    def best(self, values: Floats, k: int) -> tuple[Index, Floats]:
        """For each record, the positions and values of its k best pairs; -1 and -inf where it has fewer."""
        if not self.within:  # then the sides do not meet, and each takes a thread
            sides = zip((self.pairs.left, self.pairs.right), self.pairs.shape, strict=True)
            left, right = each(lambda side: best_in_groups(side[0], values, side[1], k), sides)
            return np.vstack([left[0], right[0]]), np.vstack([left[1], right[1]])
        places, best = best_in_groups(self.record.ravel(), np.tile(values, 2), self.count, k)
        return np.where(places < 0, places, places % max(len(self.pairs), 1)), best

    def best_rival(self, values: Floats, floor: float) -> Floats:
        return best_rival(self.record.ravel(), np.tile(values, 2), self.count, floor).reshape(2, -1)

    def among_best(self, values: Floats, counts: Sequence[int]) -> Mask:
        """Whether each pair is among the best of either of its records, with a number of places for each side."""
        if not self.within:
            return among_best(
                self.pairs, values, (np.full(self.offset, counts[0]), np.full(self.pairs.shape[1], counts[1]))
            )
        places = np.full(self.count, counts[1])
        chosen = kernels.among_best(self.record.ravel(), np.tile(values, 2).astype(np.float32), starts_of(places))
        return np.asarray(chosen.reshape(2, -1).any(0))
