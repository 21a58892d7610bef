"""`dedupe`, and the Clusters that it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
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
from samewise.profile.labels import labels_of


class Clusters:
    """The clusters of one run. `records` and `duplicates` are Polars frames, and `str()` gives the closing summary."""

    def __init__(self, source: Graph, clustered: Clustered, inputs: Inputs, options: Options | None = None) -> None:
        """With the `options` of `dedupe`, the summary of an unsure run says how to ask for verdicts."""
        self._options = options
        self._source, self._clustered, found = source, clustered, clustered.frame
        self.inputs, order = inputs, found.select(pl.arg_sort_by("cluster", "id")).to_series()
        self.records = self._as_text = _side_by_side(found, _own_columns(source, typed=False))[order]
        if source.table and source.table.typed is not None:
            typed = found.with_columns(source.typed_ids(ids) for ids in found["id", "cluster", "review"])
            self.records = _side_by_side(typed, _own_columns(source, typed=True))[order]

    @property
    def duplicates(self) -> pl.DataFrame:
        """The records that share their cluster with another."""
        return self.records.filter(pl.col("cluster_size") > 1)

    def write(self, path: FilePath | None = None) -> None:
        """Write the records in the format that the extension names; without a path, as TSV to standard output."""
        self.inputs.protect(path)
        write_table(self._as_text, path, self.records)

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
        write_cluster_report(self._clustered.outcome, self._as_text, self._summary(), path)

    def __str__(self) -> str:
        errors, what = float((1 - self._clustered.confidence).sum()), "records may be misplaced"
        last = advice(errors, self.duplicates.height, what, [self._source], self._options) if self._options else []
        return "\n".join(self._summary() + last)

    def _summary(self) -> list[str]:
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
        problem, scores = self._clustered.problem, self._clustered.scores
        lines += how_it_was_read(problem, scores.comparisons or ())
        warnings = *self._clustered.prior.warnings, *ambiguous_readings(problem), *scores.warnings
        return [*lines, *scores.notes, *(f"Warning: {warning}" for warning in warnings)]

    def __repr__(self) -> str:
        return f"Clusters({self._source.name!r}: {self.duplicates.height:,} of {self.records.height:,} are duplicates)"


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
    work: FilePath | None = None,
    progress: Progress = silent,
) -> Clusters:
    """Find which records of one source are the same.

    `source` is a path, a Graph, or a pandas or Polars frame, and `decisions` a path or a frame. The other arguments
    are the options of `samewise dedupe`. A fault in the input raises InputError.
    """
    given = {name: value for name, value in locals().items() if name in Options.__annotations__}
    options = Options(left_id=source_id, **given)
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
