"""Names: what flaws and products are also called. `naming` learns them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from samewise.vulns.ranking.ragged import Array, Ragged

SCHEMA = pl.Schema({"key": pl.UInt64(), "meaning": pl.String(), "votes": pl.Float64()})


@dataclass(frozen=True, eq=False)
class Names:
    """For each name, by its term's key: the CVEs or the products that it stands for, and how often that is said."""

    table: pl.DataFrame  # as SCHEMA, sorted

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        return cls(rows.select(SCHEMA.names()).cast(SCHEMA).group_by("key", "meaning").sum().sort("key", "meaning"))

    def found_in(self, names: Ragged) -> Iterator[tuple[int, int, str, float]]:
        """Of each known name among some documents': the document, the name's place, a meaning, and its votes."""
        keys: Array = self.table["key"].to_numpy()
        first, last = (np.searchsorted(keys, names.values, side) for side in ("left", "right"))
        rows = names.rows
        for at in np.flatnonzero(last > first).tolist():
            for row in range(first[at], last[at]):
                yield int(rows[at]), at, self.table["meaning"][row], self.table["votes"][row]
