"""Entities: what `resolve` gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.explain.explanation import Explanation
from samewise.io.readers.cells import spell
from samewise.io.readers.table import column_names
from samewise.io.writers import GRAPH_FORMATS, TABLE_FORMATS, check_output, write_table
from samewise.pipeline.ask import USUAL, Questions, check_count, questions_on
from samewise.pipeline.dedupe import Clusters
from samewise.pipeline.options import Options, listed
from samewise.pipeline.resolving.golden import golden_records
from samewise.pipeline.resolving.layout import described
from samewise.pipeline.resolving.resolution import Resolution
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import KEY, graphs_of
from samewise.pipeline.resolving.summary import Summary
from samewise.pipeline.resolving.typed import entity_id, restored
from samewise.pipeline.resolving.updating import Update, Updated

GOLDEN_FORMATS = (*TABLE_FORMATS, *GRAPH_FORMATS)


class Entities:
    """The master list after one run. `records`, `changes` and `retired` are Polars frames; `str()` is the summary."""

    def __init__(self, update: Update, updated: Updated, inputs: Inputs) -> None:
        self._updated, self._state, self._verdicts = updated, updated.state, update.verdicts
        self.inputs = Inputs.of(inputs, *update.batch.values())
        self._settings = Settings.from_json(updated.state.settings)
        self.summary = Summary(
            self._settings, updated, update.batch, update.verdicts, bool(update.before.records.height)
        )

    @cached_property
    def records(self) -> pl.DataFrame:
        """A row for each record: source, id, entity, confidence, entity_size and review."""
        sources = self._settings.sources.values()
        ids = restored(self._as_text["id"], [source.dtypes.get(source.id_column or "") for source in sources])
        return self._as_text.with_columns(ids)

    @property
    def changes(self) -> pl.DataFrame:
        """What this run has done to entities, and to records."""
        return self._updated.changes.with_columns(entity_id(pl.col("entity", "former")))

    @property
    def retired(self) -> pl.DataFrame:
        """Each `entity` that has ever ended, and its `successor` today; null if none of its records is left."""
        return self._state.retired.select(entity_id(pl.all()))

    @property
    def figures(self) -> dict[str, Any]:
        """The summary's counts, by name."""
        return self.summary.figures

    def golden(self, prefer: str | Sequence[str] = ()) -> pl.DataFrame:
        """A row for each entity, in the paired columns. `prefer` is as the option `--prefer`."""
        return golden_records(self._settings, self._state.records, listed(prefer))[1]

    def write(self, path: FilePath | None = None) -> None:
        """Write the records in the format that the extension names; without a path, as TSV to standard output."""
        self.inputs.protect(path)
        write_table(self._as_text, path, self.records)

    def write_golden(self, path: FilePath, prefer: str | Sequence[str] = ()) -> None:
        """Write the golden records as a table, or all sources as one merged graph."""
        self.inputs.protect(path)
        if check_output(path, GOLDEN_FORMATS) not in GRAPH_FORMATS:
            as_text, typed = golden_records(self._settings, self._state.records, listed(prefer))
            return write_table(as_text, path, typed)
        if prefer:
            raise InputError("a merged graph keeps every value", "Leave out --prefer, or write a table.", file=path)
        from samewise.io.writers.rdf import write_graph
        from samewise.pipeline.resolving.fusing import fused_graph

        return write_graph(fused_graph(self._settings, self._state.records), path)

    def write_changes(self, path: FilePath) -> None:
        self.inputs.protect(path)
        write_table(self.changes, path)

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page, with a picture of how the sources overlap."""
        from samewise.explain.overlap import write_overlap_report

        self.inputs.protect(path)
        columns = {column.name: column.parts for column in self._settings.layout.compared.columns}
        write_overlap_report(
            self._as_text, list(self._settings.sources), columns, self.changes, self.summary.lines, path
        )

    def explain(self, record: object, other: object = None) -> Explanation:
        """Why this record goes with its likest one, or with `other`. Each is `SOURCE:ID`, or a unique id."""
        keys = [_key_among(self._placed, str(spell(each))) for each in (record, other) if each is not None]
        explanation = self._clusters_around(keys).explain(*keys)
        entities = dict(self._placed.filter(pl.col("key").is_in(keys)).select("key", "entity").collect().rows())
        remarks = [f"{key} is in the entity {entities[key]}." for key in dict.fromkeys(keys)]
        return replace(explanation, remarks=(*remarks, *explanation.remarks))

    def ask(self, n: int = USUAL) -> Questions:
        """The `n` pairs whose verdicts would teach most."""
        check_count(n)
        task = self._posed()
        return questions_on(replace(task, source=replace(task.source, inputs=self.inputs)), n)

    def __str__(self) -> str:
        return "\n".join(self.summary.lines)

    def __repr__(self) -> str:
        figures = self.figures
        return (
            f"Entities({', '.join(self._settings.sources)}: {figures['entities']:,} of {figures['records']:,} records)"
        )

    @cached_property
    def _as_text(self) -> pl.DataFrame:
        order = pl.col("source").cast(pl.Enum(list(self._settings.sources)))
        rows = self._state.records.drop_nulls("entity").sort("entity", order, "id")
        size = pl.len().over("entity").cast(pl.Int64).alias("entity_size")
        found = rows.select(
            "source", "id", entity_id(pl.col("entity")), "confidence", size, entity_id(pl.col("review"))
        )
        return with_values(found, self._settings, lambda: graphs_of(self._settings.sources, self._state.records))

    @property
    def _placed(self) -> pl.LazyFrame:
        return self._state.records.lazy().drop_nulls("entity").select("id", KEY, entity_id(pl.col("entity")))

    def _clusters_around(self, keys: Sequence[str]) -> Clusters:
        return self._clusters

    @cached_property
    def _clusters(self) -> Clusters:
        task, scores = self._updated.task, self._updated.scores
        if not (task and scores):
            task = self._posed()
            scores = task.run().scores
        return Clusters(task.records, task.clustered_by(scores), self.inputs)

    def _posed(self) -> Resolution:
        records = self._state.records.with_columns(change=pl.lit(None, pl.String))
        return Update(self._state, self._settings, records, self._verdicts, Options()).posed()


def with_values(found: pl.DataFrame, settings: Settings, graphs: Callable[[], Mapping[str, Graph]]) -> pl.DataFrame:
    """Rows that have no id could not be found again without their values."""
    if not any(source.header and not source.id_column for source in settings.sources.values()):
        return found
    layout = settings.layout
    stack = layout.stacked(described(graphs()))
    wanted = pl.DataFrame({"entity": stack.positions(found.select(KEY).to_series())})
    cells = stack.attributes.group_by("attribute", "entity").agg(pl.col("value").str.join(", "))
    own = [
        wanted.join(cells.filter(attribute=name), on="entity", how="left", maintain_order="left")["value"]
        for name in layout.names
    ]
    return pl.DataFrame(dict(zip(column_names([*found.columns, *layout.names]), [*found, *own], strict=True)))


def _key_among(rows: pl.LazyFrame, name: str) -> str:
    """`SOURCE:ID` of the record that is called so. The rows have an `id` and a `key`."""
    found = rows.filter((pl.col("key") == name) | (pl.col("id") == name)).collect()
    found = found.filter(key=name) if name in found["key"] else found
    if found.height == 1:
        return str(found["key"].item())
    cause = f"several sources have a record {name!r}" if found.height else f"there is no record {name!r}"
    examples = (found if found.height else rows.head(1).collect())["key"].head(3)
    raise InputError(cause, f"Write SOURCE:ID, as in {' or '.join(examples)}." if len(examples) else "")
