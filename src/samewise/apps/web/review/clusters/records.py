"""Records: what the page shows of each record, whatever cluster it is in."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import polars as pl

from samewise.apps.web.review.finder import Finder
from samewise.apps.web.review.subject import shortened_values
from samewise.core.graph import Index, short_name
from samewise.explain.evidence import Evidence
from samewise.explain.titles import titles_of
from samewise.pipeline.deduplication import Deduplication


class Records:
    def __init__(self, task: Deduplication, sources: pl.Series | None) -> None:
        """`sources` names the source of each record, where several are stacked."""
        self.graph, self._sources, problem = task.records, sources, task.problem
        labels = Evidence(problem, problem.seeds, ()).labels[0]
        titles = titles_of(problem.left, labels, problem.edges[0]).gather(task.copies.number)
        self.titles = titles.fill_null(self.graph.ids)
        self._values, table = self._all_values(task), task.source.table
        self._ignored = set(table.columns) - set(self.graph.attribute_names) if table else set()
        self._names = problem.values.left.names
        self._places = {name: place for place, name in enumerate(table.columns if table else ())}

    @cached_property
    def finder(self) -> Finder:
        values = self._values.select("entity", "value")
        if self._sources is not None:
            values = pl.concat([values, self._sources.to_frame("value").with_row_index("entity").cast(values.schema)])
        return Finder.of(self.graph, self.titles, values)

    def shown(self, numbers: Index) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The columns in which any of these has a value, and each record with its cells."""
        cells: dict[str, dict[int, list[str]]] = {}
        for entity, attribute, value in self._values.filter(pl.col("entity").is_in(numbers)).iter_rows():
            cells.setdefault(attribute, {}).setdefault(entity, []).append(value)

        def order(name: str) -> tuple[bool, bool, bool, int, str]:
            """Names come first, and what few of these records have comes last."""
            is_rare = 2 * len(cells[name]) < len(numbers)
            return is_rare, name not in self._names, name in self._ignored, self._places.get(name, 0), name

        names = sorted(cells, key=order)
        records = [
            {
                "id": self.graph.ids[number],
                "title": self.titles[number],
                "source": None if self._sources is None else self._sources[number],
                "cells": [shortened_values(cells[name].get(number, [])) for name in names],
            }
            for number in numbers.tolist()
        ]
        return [{"name": short_name(name), "ignored": name in self._ignored} for name in names], records

    def _all_values(self, task: Deduplication) -> pl.DataFrame:
        """Entity, attribute and value. They include a table's ignored columns, and a graph's classes and relations."""
        graph, table = self.graph, task.source.table
        values = [graph.attributes.select("entity", "attribute", "value")]
        if table and table.cells is not None:
            left_out = set(table.columns) - {table.id_column, *graph.attribute_names}
            values += [_as_values(column) for column in table.cells if column.name in left_out]
        classes = graph.types["type"].replace({iri: short_name(iri) for iri in graph.types["type"].unique()})
        values.append(graph.types.select("entity", attribute=pl.lit("class"), value=classes))
        for own, other, name in ("head", "tail", pl.col("relation")), ("tail", "head", pl.col("relation") + " of"):
            neighbours = self.titles.gather(graph.relations[other])
            values.append(graph.relations.select(entity=own, attribute=name, value=neighbours))
        return pl.concat(values, how="vertical_relaxed", rechunk=True)


def _as_values(column: pl.Series) -> pl.DataFrame:
    texts = column.list.join(", ") if column.dtype == pl.List else column
    values = texts.to_frame("value").select(
        entity=pl.int_range(pl.len(), dtype=pl.Int32), attribute=pl.lit(column.name), value="value"
    )
    return values.filter(pl.col("value") != "")
