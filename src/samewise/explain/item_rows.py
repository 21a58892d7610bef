"""Looking up the rows of entities, in place of a join."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samewise.core.columns.numbers import distinct_rows, members, starts_of
from samewise.core.graph import Index
from samewise.core.pairs import Pairs


class ItemRows:
    """Rows that give an entity an item, such as a value or a neighbour, sorted by entity."""

    def __init__(self, entity: Index, item: Index, entity_count: int) -> None:
        self.entity, self.item = entity, item
        self.counts = np.bincount(entity, minlength=entity_count)
        self._starts = starts_of(self.counts)

    def of(self, entities: Index) -> tuple[Index, Index]:
        """The rows of each entity, after its place in `entities`."""
        return members(self._starts, entities)

    def first(self, entities: Index, items: Index) -> NDArray[np.intp]:
        """The first row that gives each entity the item, or -1."""
        pairs, rows = self._distinct
        return rows[pairs.find(entities, items)]

    @cached_property
    def _distinct(self) -> tuple[Pairs, NDArray[np.intp]]:
        rows = distinct_rows(self.entity, self.item)
        return Pairs(self.entity.take(rows), self.item.take(rows), (len(self.counts), 2**31)), np.append(rows, -1)
