"""`dedupe`, and the Clusters that it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.core.progress import Progress, silent
from samewise.explain.explanation import Explanation
from samewise.explain.facts import shortened
from samewise.explain.summary import ambiguous_readings, how_it_was_read
from samewise.io.readers.table import column_names
from samewise.io.writers import write_table
from samewise.pipeline.advice import advice
from samewise.pipeline.clustered import Clustered
from samewise.pipeline.deduplication import Deduplication
from samewise.pipeline.options import Options
from samewise.pipeline.result import entity_number
from samewise.pipeline.scale import running
from samewise.pipeline.scale.budget import outgrow_memory
from samewise.profile.labels import labels_of


class Clusters:
    """The clusters of one run. `records` and `duplicates` are Polars frames, and `str()` gives the closing summary."""

    def __init__(self, source: Graph, clustered: Clustered, inputs: Inputs, options: Options | None = None) -> None:
        """With the `options` of `dedupe`, the summary of an unsure run says how to ask for verdicts."""
        self.inputs, self._options, self._source, self._clustered = inputs, options, source, clustered

    @cached_property
    def records(self) -> pl.DataFrame:
        """A row for each record: id, cluster, confidence, cluster_size, review, and the source's own columns."""
        source, found = self._source, self._found
        if not (source.table and source.table.typed is not None):
            return self.as_text
        typed = found.with_columns(source.typed_ids(ids) for ids in found["id", "cluster", "review"])
        return _side_by_side(typed, _own_columns(source, typed=True))[self._order]

    @property
    def duplicates(self) -> pl.DataFrame:
        """The records that share their cluster with another."""
        return self.records.filter(pl.col("cluster_size") > 1)

    def write(self, path: FilePath | None = None) -> None:
        """Write the records in the format that the extension names; without a path, as TSV to standard output."""
        self.inputs.protect(path)
        write_table(self.as_text, path, self.records)

    def explain(self, record_id: object, other_id: object = None) -> Explanation:
        """Why this record goes with its likest one, or with `other_id`, and why not with the runner-up."""
        clustered = self._clustered
        records, copies = clustered.records, clustered.copies
        asked = [entity_number(records, each) for each in (record_id, other_id) if each is not None]
        numbers = copies.number[asked].tolist()
        explanation = clustered.outcome.explain(*dict.fromkeys(numbers))
        remarks = []
        for record in dict.fromkeys(asked):
            same = np.flatnonzero((copies.first == copies.first[record]) & (np.arange(len(records)) != record))
            if len(same):
                own, other = (shortened(records.ids[int(each)]) for each in (record, same[0]))
                more = f" and {len(same) - 1:,} more" * (len(same) > 1)
                remarks.append(f"{own} has the very same values as {other}{more}.")
        return replace(explanation, remarks=tuple(remarks))

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page about the run."""
        from samewise.explain.report import write_cluster_report

        self.inputs.protect(path)
        write_cluster_report(self._clustered.outcome, self.as_text, self._summary(), path)

    def __str__(self) -> str:
        errors, found, what = self.figures["errors"], self.figures["duplicates"], "records may be misplaced"
        last = advice(errors, int(found), what, [self._source], self._options) if self._options else []
        return "\n".join(self._summary() + last)

    def __repr__(self) -> str:
        figures = self.figures
        return f"Clusters({self._source.name!r}: {figures['duplicates']:,} of {figures['records']:,} are duplicates)"

    @cached_property
    def _found(self) -> pl.DataFrame:
        return self._clustered.frame

    @cached_property
    def _order(self) -> pl.Series:
        return self._found.select(pl.arg_sort_by("cluster", "id")).to_series()

    @cached_property
    def as_text(self) -> pl.DataFrame:
        """`records` without the source's types."""
        return _side_by_side(self._found, _own_columns(self._source, typed=False))[self._order]

    @cached_property
    def figures(self) -> dict[str, float]:
        """The summary's counts, by name."""
        found = self._found
        duplicates = found.filter(pl.col("cluster_size") > 1)
        return {
            "records": found.height,
            "entities": found["cluster"].n_unique(),
            "duplicates": duplicates.height,
            "clusters_of_duplicates": duplicates["cluster"].n_unique(),
            "expected_wrong": float((1 - duplicates["confidence"]).sum()),
            "to_review": found["review"].count(),
            "largest": int(found["cluster_size"].to_numpy().max(initial=0)),
            "errors": float((1 - self._clustered.confidence).sum()),
        }

    def _summary(self) -> list[str]:
        figures, source = self.figures, self._source
        lines = [f"{source.title}. Records: {figures['records']:,}. Distinct things: {figures['entities']:,}."]
        lines += source.notes
        if figures["duplicates"]:
            lines.append(
                f"Clusters of duplicates: {figures['clusters_of_duplicates']:,}, the largest of "
                f"{figures['largest']:,}. They hold {figures['duplicates']:,} records, of which "
                f"about {figures['expected_wrong']:,.1f} are expected to be wrong."
            )
        else:
            lines.append("No duplicates were found.")
        if to_review := figures["to_review"]:
            lines.append(f"Records that may belong to the cluster in the column 'review': {to_review:,}.")
        return lines + self._remarks()

    def _remarks(self) -> list[str]:
        return remarks_on(self._clustered)


def remarks_on(clustered: Clustered) -> list[str]:
    """For the summary: how the records were read and scored."""
    problem, scores = clustered.problem, clustered.scores
    warnings = *clustered.prior.warnings, *ambiguous_readings(problem), *scores.warnings
    lines = how_it_was_read(problem, scores.comparisons or ())
    return [*lines, *scores.notes, *(f"Warning: {warning}" for warning in warnings)]


def dedupe(
    source: Any,
    *,
    decisions: Any = None,
    source_id: str | None = None,
    precision: float | None = None,
    ignore: str | Sequence[str] = (),
    pair: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    type: str | Sequence[str] = (),
    encoding: str | None = None,
    model: FilePath | None = None,
    save_model: FilePath | None = None,
    ray: str | None = None,
    work: FilePath | None = None,
    progress: Progress = silent,
) -> Clusters:
    """Find which records of one source are the same.

    `source` is a path, a Graph, or a pandas or Polars frame, and `decisions` a path or a frame. The other arguments
    are the options of `samewise dedupe`. A fault in the input raises InputError.
    """
    given = {name: value for name, value in locals().items() if name in Options.__annotations__}
    options = Options(left_id=source_id, **given)
    if outgrow_memory([source]):
        from samewise.pipeline.scale.dedupe import PartitionedClusters

        options.check()
        with running(ray, None):
            return PartitionedClusters(source, options, work, progress)
    with running(None, work):
        task = Deduplication.pose(source, options, progress)
        return Clusters(task.source, task.solve(), Inputs.of(task.source, options), options)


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
