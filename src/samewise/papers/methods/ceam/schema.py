"""Schema: the relations between a record and its artifacts."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

ARTIFACTS = pl.Schema({"record": pl.Int32(), "relation": pl.String(), "value": pl.String()})
"""One side's records, with a row for each artifact."""


@dataclass(frozen=True)
class Schema:
    relations: tuple[str, ...]
    profiling: tuple[str, ...]  # those that identify a record
    opaque: tuple[str, ...] = ()  # those whose values are ids, so that similar spelling means nothing

    @property
    def ratio(self) -> float:
        """The paper's rho."""
        return len(self.profiling) / len(self.relations)

    def profiling_share(self, epsilon: float | None) -> float:
        """The attention that the profiling relations get together: rho + epsilon."""
        room = 1 - self.ratio
        if epsilon is not None and room and not 0 <= epsilon < room:
            raise ValueError(f"epsilon is {epsilon}, and must lie from 0 to below {room:.3f}")
        return min(self.ratio + (room / 3 if epsilon is None else epsilon), 1)

    def only_profiling(self) -> Schema:
        return Schema(self.profiling, self.profiling, tuple(name for name in self.opaque if name in self.profiling))
