"""A batch of sources into the records that are kept: what is added, changed and removed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.io.readers.table import find_name
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import NO_CONTENT, Source

UNPLACED = 0  # the entity of a record that has none yet
MOST_REMOVED = 0.5  # of a source's records, unless the user confirms it

IS_GONE = pl.col("change").eq_missing("removed")
IS_FRESH = pl.col("change").is_in(["added", "updated"]).fill_null(False)


@dataclass(frozen=True, eq=False)
class Merged:
    settings: Settings
    records: pl.DataFrame  # as in the store, with a `change`: added, updated, removed or null


def merged(
    settings: Settings, records: pl.DataFrame, batch: Mapping[str, Graph], *, append: bool, allow_removal: bool
) -> Merged:
    """A change in an ignored column is kept, and does not count as one."""
    records = records.with_columns(change=pl.lit(None, pl.String))
    parts = [records.filter(~pl.col("source").is_in(list(batch)))]
    sources, last, run = dict(settings.sources), settings.last_record, settings.runs + 1
    for name, graph in batch.items():
        source, old = sources.get(name, Source(name)), records.filter(source=name)
        rows = pl.DataFrame(schema={"id": pl.String, "new": pl.String, "is_part": pl.Boolean})
        if len(graph):
            if append and old.height and (source.header is None) != (graph.table is None):
                cause = f"is no {'graph' if graph.table else 'table'}, as the source {name!r} has been"
                raise InputError(cause, "Give it another name, or leave out --append.", file=graph.name)
            source, rows = source.taking(graph, append=append)
            rows = rows.rename({"content": "new"})
        sources[name] = source
        added = rows.join(old, on="id", how="anti").sort("id")
        old = old.join(_appended(source, graph, rows, old) if append else rows, on="id", how="left")
        if not append:
            if not allow_removal:
                _refuse_mass_removal(name, graph, old.drop_nulls("entity"), added.height)
            old = old.with_columns(change=pl.when(pl.col("new").is_null()).then(pl.lit("removed")))
        parts.append(_updated(source, old, settings.rules.ignore, run))
        parts.append(
            added.select(
                "id",
                number=pl.int_range(pl.len()) + last + 1,
                source=pl.lit(name),
                content="new",
                run=pl.lit(run, pl.Int64),
                entity=pl.when(~pl.col("is_part")).then(pl.lit(UNPLACED, pl.Int64)),
                change=pl.lit("added"),
            )
        )
        last += added.height
    every = pl.concat(parts, how="diagonal").sort("number")
    return Merged(replace(settings, sources=sources, last_record=last), every)


def _appended(source: Source, graph: Graph, rows: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """A row keeps the columns that the file lacks, and a node that is only pointed at keeps all."""
    if not (table := graph.table):
        return rows.filter(pl.col("new") != NO_CONTENT)
    lacking = [column for column in source.header or () if not find_name(table.columns, column)]
    rows = rows.join(old.select("id", "content"), on="id")
    return rows.with_columns(new=source.completed(rows["new"], rows["content"], lacking)).drop("content")


def _updated(source: Source, rows: pl.DataFrame, ignored: Sequence[str], run: int) -> pl.DataFrame:
    differing = rows.filter(pl.col("new") != pl.col("content"))
    if differing.height and (idle := source.meant(ignored)):
        differing = differing.filter(
            source.narrowed(differing["new"], idle) != source.narrowed(differing["content"], idle)
        )
    changes_role = pl.col("is_part") != pl.col("entity").is_null()
    is_updated = pl.col("number").is_in(differing["number"].implode()) | changes_role.fill_null(False)
    return rows.with_columns(
        content=pl.coalesce("new", "content"),
        run=pl.when(is_updated).then(run).otherwise("run"),
        entity=pl.when(changes_role).then(pl.when(~pl.col("is_part")).then(UNPLACED)).otherwise("entity"),
        change=pl.when(is_updated).then(pl.lit("updated")).otherwise("change"),
    ).drop("new", "is_part")


def _refuse_mass_removal(name: str, graph: Graph, old: pl.DataFrame, added: int) -> None:
    if (removed := old["new"].null_count()) > MOST_REMOVED * old.height:
        cause = f"lacks {removed:,} of the {old.height:,} records of the source {name!r}, as an export would"
        cause += " whose ids have changed" if added >= removed else " that was cut off"
        remedy = "Nothing was changed. Give --append to add and update rows only, or --allow-removal to remove them."
        raise InputError(cause, remedy, file=graph.name)
