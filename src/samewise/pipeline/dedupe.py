"""`dedupe`, and the Clusters that it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.core.progress import Progress, silent
from samewise.decide.cardinality import Cardinality
from samewise.io.readers import check_names, read_whole, without
from samewise.io.readers.table import column_names
from samewise.io.verdicts import read_verdicts
from samewise.io.verdicts.renaming import with_current_ids
from samewise.io.writers import write_table
from samewise.pipeline.clustering import Found, Settled, find_clusters
from samewise.pipeline.clustering.linkage import connected
from samewise.pipeline.clustering.records import flattened
from samewise.pipeline.options import listed
from samewise.pipeline.prior import prior_knowledge
from samewise.profile.labels import labels_of


class Clusters:
    """The clusters of one run. `records` and `duplicates` are Polars frames, and `str()` gives the closing summary."""

    def __init__(self, source: Graph, found: Found, warnings: tuple[str, ...], inputs: Inputs) -> None:
        self._source, self._has_two_origins, self._warnings = source, found.has_two_origins, warnings
        self.inputs, order = inputs, found.records.select(pl.arg_sort_by("cluster", "id")).to_series()
        self.records = self._as_text = _side_by_side(found.records, _own_columns(source, typed=False))[order]
        if source.table and source.table.typed is not None:
            typed = found.records.with_columns(
                source.typed_ids(ids) for ids in found.records["id", "cluster", "review"]
            )
            self.records = _side_by_side(typed, _own_columns(source, typed=True))[order]

    @property
    def duplicates(self) -> pl.DataFrame:
        """The records that share their cluster with another."""
        return self.records.filter(pl.col("cluster_size") > 1)

    def write(self, path: FilePath | None = None) -> None:
        """Write the records in the format that the extension names; without a path, as TSV to standard output."""
        self.inputs.protect(path)
        write_table(self._as_text, path, self.records)

    def __str__(self) -> str:
        records, duplicates, source = self.records, self.duplicates, self._source
        things = records["cluster"].n_unique()
        lines = [f"{source.title}. Records: {records.height:,}. Distinct things: {things:,}.", *source.notes]
        if duplicates.height:
            lines.append(
                f"Clusters of duplicates: {duplicates['cluster'].n_unique():,}, the largest of "
                f"{records['cluster_size'].to_numpy().max():,}. They hold {duplicates.height:,} records, of which "
                f"about {(1 - duplicates['confidence']).sum():,.1f} are expected to be wrong."
            )
        else:
            lines.append("No duplicates were found.")
        if to_review := records["review"].count():
            lines.append(f"Records that may belong to the cluster in the column 'review': {to_review:,}.")
        if self._has_two_origins:
            lines.append("The records are written in two ways, and were aligned as two sources are.")
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self._warnings)])

    def __repr__(self) -> str:
        return f"Clusters({self._source.name!r}: {self.duplicates.height:,} of {self.records.height:,} are duplicates)"


def dedupe(
    source: Any,
    *,
    decisions: Any = None,
    source_id: str | None = None,
    ignore: str | Sequence[str] = (),
    encoding: str | None = None,
    progress: Progress = silent,
) -> Clusters:
    """Find which records of one source are the same.

    `source` is a path, a Graph, or a pandas or Polars frame, and `decisions` a path or a frame. The other arguments
    are the options of `samewise dedupe`. A fault in the input raises InputError.
    """
    progress("Reading", 0, 1)
    whole = read_whole(source, "source", source_id, listed(ignore), encoding)
    check_names([whole], listed(ignore), "--ignore")
    graph = flattened(without(whole, listed(ignore)))
    settled, warnings = _settled(graph, decisions)
    progress("Reading", 1, 1)
    return Clusters(whole, find_clusters(graph, settled, progress), warnings, Inputs.of(whole, decisions))


def _settled(graph: Graph, decisions: Any) -> tuple[Settled, tuple[str, ...]]:
    verdicts = None if decisions is None else with_current_ids(read_verdicts(decisions, unordered=True), graph, graph)
    prior = prior_knowledge((graph, graph), None, verdicts, Cardinality.MANY_TO_MANY)
    clusters = connected(prior.same)
    clashes = prior.different[clusters[prior.different.left] == clusters[prior.different.right]]
    if verdicts and len(clashes):
        left, right = graph.ids[int(clashes.left[0])], graph.ids[int(clashes.right[0])]
        cause = f"{left!r} and {right!r} are called different, but other verdicts make them the same"
        place = f"line {verdicts.pairs.filter(left=left, right=right)['line'].item()}"
        raise InputError(cause, "Add an `undo` for the wrong verdict.", file=verdicts.file, place=place)
    unsure = prior.unsure[clusters[prior.unsure.left] != clusters[prior.unsure.right]]
    return Settled(clusters, prior.different, unsure), prior.warnings


def _own_columns(source: Graph, *, typed: bool) -> list[pl.Series]:
    """A table's own columns, without which rows that have no id could not be found again; a graph's labels."""
    table = source.table
    if table is None or (cells := table.typed if typed else table.cells) is None:
        return [labels_of(source).filter(source.alignable)]
    if not typed:
        cells = cells.with_columns(pl.selectors.list().list.join(", "))
    shown = set(table.columns) - {table.id_column}
    return [column for column in cells if column.name in shown]


def _side_by_side(found: pl.DataFrame, own: list[pl.Series]) -> pl.DataFrame:
    columns = [*found, *own]
    return pl.DataFrame(dict(zip(column_names(column.name for column in columns), columns, strict=True)))
