"""What a decisions file settles within one source."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from samewise.clustering.judge import unordered
from samewise.clustering.linkage import connected
from samewise.errors import InputError
from samewise.files import FilePath
from samewise.graph import Graph, Index
from samewise.search.pairs import Pairs
from samewise.verdicts import read_verdicts


@dataclass(frozen=True, eq=False)
class Settled:
    clusters: Index  # that `same` makes
    different: Pairs
    unsure: Pairs  # kept apart too, unless `same` joins them
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, graph: Graph, decisions: FilePath | None) -> Settled:
        none = Pairs.none((len(graph), len(graph)))
        if decisions is None:
            return cls(connected(none), none, none)
        verdicts = read_verdicts(decisions, unordered=True)
        every = verdicts.pairs.sort("line")
        every = every.with_columns(a=graph.positions(every["left"]), b=graph.positions(every["right"]))
        # Verdicts outlive the records that they are about, so an unknown id is no fault.
        rows, stale = every.filter(found := pl.min_horizontal("a", "b") >= 0), every.filter(~found)
        same, different, unsure = (
            unordered(chosen["a"].to_numpy(), chosen["b"].to_numpy(), len(graph))
            for chosen in (rows.filter(verdict=verdict) for verdict in ("same", "different", "unsure"))
        )
        clusters = connected(same)
        joined = pl.Series(clusters[rows["a"].to_numpy()] == clusters[rows["b"].to_numpy()])
        for left, right, line in rows.filter(joined, verdict="different").select("left", "right", "line").iter_rows():
            cause = f"{left!r} and {right!r} are called different, but other verdicts make them the same"
            raise InputError(cause, "Add an `undo` for the wrong verdict.", file=verdicts.file, place=f"line {line}")
        warnings = list(verdicts.warnings)
        if stale.height:
            warnings.append(
                f"{verdicts.file}: {stale.height:,} of {every.height:,} verdicts name a record that is not in the "
                f"source and were left out, the first on line {stale['line'][0]}."
            )
        return cls(clusters, different, unsure[clusters[unsure.left] != clusters[unsure.right]], tuple(warnings))
