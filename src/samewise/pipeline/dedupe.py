"""`dedupe`, and the Clusters that it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath, refuse_overwriting
from samewise.core.graph import Graph
from samewise.core.progress import Progress, silent
from samewise.decide.cardinality import Cardinality
from samewise.io.readers import check_names, read_graph, without
from samewise.io.readers.table import column_names
from samewise.io.verdicts import read_verdicts
from samewise.io.writers import write_table
from samewise.pipeline.clustering import Found, Settled, find_clusters
from samewise.pipeline.clustering.linkage import connected
from samewise.pipeline.clustering.records import flattened
from samewise.pipeline.options import listed
from samewise.pipeline.prior import prior_knowledge
from samewise.profile.labels import labels_of


class Clusters:
    """The clusters of one run. `records` and `duplicates` are Polars frames, and `str()` gives the closing summary."""

    def __init__(self, source: Graph, found: Found, warnings: tuple[str, ...]) -> None:
        self._source, self._has_two_origins, self._warnings = source, found.has_two_origins, warnings
        columns = [*found.records, *_shown_columns(source)]
        names = column_names(column.name for column in columns)
        self.records = pl.DataFrame(dict(zip(names, columns, strict=True))).sort("cluster", "id")

    @property
    def duplicates(self) -> pl.DataFrame:
        """The records that share their cluster with another."""
        return self.records.filter(pl.col("cluster_size") > 1)

    def write(self, path: FilePath | None = None) -> None:
        """Write the records in the format that the extension names; without a path, as TSV to standard output."""
        refuse_overwriting([self._source.name], [path])
        write_table(self.records, path)

    def __str__(self) -> str:
        records, duplicates, table = self.records, self.duplicates, self._source.table
        ids = f" (ids from {repr(table.id_column) if table.id_column else 'the content'})" if table else ""
        things = records["cluster"].n_unique()
        lines = [f"{self._source.name}{ids}. Records: {records.height:,}. Distinct things: {things:,}."]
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
    decisions: FilePath | None = None,
    source_id: str | None = None,
    ignore: str | Sequence[str] = (),
    encoding: str | None = None,
    progress: Progress = silent,
) -> Clusters:
    """Find which records of one source are the same.

    `source` is a path, a Graph, or a pandas or Polars frame. The other arguments are the options of `samewise dedupe`.
    A fault in the input raises InputError.
    """
    progress("Reading", 0, 1)
    whole = read_graph(source, side="source", id_column=source_id, encoding=encoding)
    check_names([whole], listed(ignore), "--ignore")
    graph = flattened(without(whole, listed(ignore)))
    settled, warnings = _settled(graph, decisions)
    progress("Reading", 1, 1)
    return Clusters(whole, find_clusters(graph, settled, progress), warnings)


def _settled(graph: Graph, decisions: FilePath | None) -> tuple[Settled, tuple[str, ...]]:
    verdicts = None if decisions is None else read_verdicts(decisions, unordered=True)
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


def _shown_columns(source: Graph) -> list[pl.Series]:
    """A table's own columns, without which rows that have no id could not be found again; a graph's labels."""
    if source.table is None:
        return [labels_of(source).filter(source.alignable)]
    cells = source.attributes.group_by("attribute", "entity", maintain_order=True).agg(pl.col("value").str.join(", "))
    held = cells.partition_by("attribute", as_dict=True)
    columns = []
    for name in source.table.columns:
        if name != source.table.id_column:
            own = held.get((name,), cells.clear())
            blank = pl.repeat(None, len(source), dtype=pl.String, eager=True)
            columns.append(blank.scatter(own["entity"], own["value"]).alias(name))
    return columns
