"""The closing summary of `resolve`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from samewise.core.graph import Graph, short_name
from samewise.explain.facts import shortened
from samewise.explain.summary import ambiguous_readings
from samewise.io.verdicts import Verdicts
from samewise.pipeline.resolving.layout import Column
from samewise.pipeline.resolving.repeats import NEVER, RARELY
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import KEY
from samewise.pipeline.resolving.updating import Updated

SHOWN = 12  # columns


@dataclass(frozen=True, eq=False)
class Summary:
    settings: Settings
    updated: Updated
    batch: Mapping[str, Graph]
    verdicts: Verdicts
    had_records: bool

    @cached_property
    def figures(self) -> dict[str, Any]:
        found, changes = standing(self.updated.state.records, self.settings.sources), self.updated.changes

        def counted(own: pl.DataFrame, *kinds: str) -> dict[str, int]:
            return {kind: own.filter(change=kind).height for kind in kinds}

        return found | {
            "expected_wrong": round(found["expected_wrong"], 1),
            "changes": {
                "entities": counted(changes.filter(pl.col("id").is_null()), "made", "merged", "split", "removed"),
                "records": counted(changes.drop_nulls("id"), "added", "updated", "moved", "removed"),
            },
        }

    @cached_property
    def lines(self) -> list[str]:
        task, scores = self.updated.task, self.updated.scores
        lines = list(standing_lines(self.figures, self.settings, self.batch))
        lines += self._changes() if self.had_records else ()
        lines += [
            *self.updated.notes,
            *(column_lines(self.settings) if scores else ()),
            *(scores.notes if scores else ()),
        ]
        warnings = [*self.verdicts.warnings, *self._waiting(), *(scores.warnings if scores else ())]
        warnings += ambiguous_readings(task.problem) if task else ()
        return [*lines, *(f"Warning: {warning}" for warning in warnings)]

    def _changes(self) -> Iterator[str]:
        for kind, counts in self.figures["changes"].items():
            if told := ", ".join(f"{count:,} {change}" for change, count in counts.items() if count):
                yield f"Changes to {kind}: {told}."
        if self.updated.changes.is_empty():
            yield "No record or entity has changed."
        if rules := str(self.settings.rules):
            yield f"Options that the store keeps: {rules}"

    def _waiting(self) -> Iterator[str]:
        """A verdict outlives its records, but one that is given now may be mistyped."""
        given = self.verdicts.pairs.filter(pl.col("line") > 0)
        if given.height:
            keys = self.updated.state.records.select(KEY).to_series().implode()
            if (stale := given.filter(~pl.all_horizontal(pl.col("left", "right").is_in(keys)))).height:
                yield (
                    f"{self.verdicts.file}: {stale.height:,} of {given.height:,} verdicts name a record that is not in "
                    f"the sources, the first on line {stale['line'].min()!s}. A record is written as SOURCE:ID."
                )


def standing(records: pl.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    """The counts of records and entities, in all and in each of the sources with these names."""
    rows = records.drop_nulls("entity")
    counts = rows.group_by("source").agg(records=pl.len(), entities=pl.col("entity").n_unique())
    sources = counts.rows_by_key("source", named=True, unique=True)
    return {
        "records": rows.height,
        "entities": rows["entity"].n_unique(),
        "expected_wrong": float((1 - rows.filter(pl.col("entity").is_duplicated())["confidence"]).sum()),
        "to_review": rows["review"].count(),
        "sources": {name: sources.get(name, {"records": 0, "entities": 0}) for name in names},
    }


def standing_lines(figures: Mapping[str, Any], settings: Settings, batch: Mapping[str, Graph]) -> Iterator[str]:
    yield (
        f"Records: {figures['records']:,}. Entities: {figures['entities']:,}. "
        f"About {figures['expected_wrong']:,.1f} records are expected to be wrongly joined."
    )
    for name, counts in figures["sources"].items():
        odds, graph = settings.repeat_odds.get(name, 0), batch.get(name)
        repeats = f"{counts['records'] - counts['entities']:,} of them repeats"
        if counts["records"] == counts["entities"]:
            repeats = "no repeats" + (", as asked" if odds <= NEVER else "")
        elif NEVER < odds <= RARELY:
            repeats = f"only {repeats}"
        yield f"{name}{'' if graph is None else f', from {graph.title}'}: {counts['records']:,} records, {repeats}."
        yield from () if graph is None else graph.notes
    if figures["to_review"]:
        yield f"Records that may belong to the entity in the column 'review': {figures['to_review']:,}."


def column_lines(settings: Settings) -> Iterator[str]:
    columns = settings.layout.compared.columns
    least = min(len(settings.sources), 2)
    paired = [_spelled(column) for column in columns if len(column.parts) >= least]
    alone = [f"{shortened(column.name)} ({', '.join(column.parts)})" for column in columns if len(column.parts) < least]
    for title, own in (("Compared", paired), ("Paired with no other source's column", alone)):
        if own:
            yield f"{title}: {', '.join(own[:SHOWN])}{f' and {len(own) - SHOWN} more' * (len(own) > SHOWN)}."
    for column in columns:
        for source, convention in column.conventions.items():
            yield f"{source}: {shortened(column.name)} was read with {convention}."


def _spelled(column: Column) -> str:
    headers = ["+".join(map(short_name, parts)) for parts in column.parts.values()]
    distinct = list({header.casefold(): shortened(header) for header in [column.name, *headers]}.values())
    return "=".join(distinct[:4]) + "=..." * (len(distinct) > 4)
