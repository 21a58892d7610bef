"""Layout: the paired columns, and all sources' records stacked under them as one table."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from samewise.core.graph import Graph, TableLayout, short_name
from samewise.io.readers import without
from samewise.io.readers.names import unknown_name
from samewise.io.readers.table import find_name
from samewise.pipeline.resolving.conventions import in_usual_convention
from samewise.pipeline.resolving.sources import SEPARATOR
from samewise.profile.flattening import flattened, with_neighbours_as_values
from samewise.profile.labels import labels_of

ID_COLUMN = f"source{SEPARATOR}id"


@dataclass(frozen=True)
class Column:
    name: str
    parts: Mapping[str, Sequence[str]]  # each source's attributes; several are read as one text
    is_compared: bool = True
    conventions: Mapping[str, str] = field(default_factory=dict)  # of the sources whose values are rewritten


@dataclass(frozen=True)
class Layout:
    columns: tuple[Column, ...] = ()

    @classmethod
    def from_json(cls, stored: Iterable[Mapping[str, Any]]) -> Layout:
        return cls(tuple(Column(**column) for column in stored))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def compared(self) -> Layout:
        return Layout(tuple(column for column in self.columns if column.is_compared))

    def attributes_of(self, source: str) -> set[str]:
        return {part for column in self.columns for part in column.parts.get(source, ())}

    @property
    def headers(self) -> dict[str, str]:
        """What each column may be called: by its own name, or by that in any source."""
        parts = [(part, column.name) for column in self.columns for own in column.parts.values() for part in own]
        short = [(short_name(part), name) for part, name in parts]
        return dict(reversed([*zip(self.names, self.names, strict=True), *parts, *short]))

    def meant(self, name: str, option: str) -> str:
        if found := find_name(self.headers, name.strip()):
            return self.headers[found]
        raise unknown_name(name.strip(), reversed(self.headers), option, "the sources")

    def stacked(self, graphs: Mapping[str, Graph]) -> Graph:
        """The `described` sources as one table, whose ids name the source. Relations are kept."""
        ids, values, relations, types = [pl.Series(dtype=pl.String)], [], [], []
        for source, graph in graphs.items():
            ids.append(keys := source + SEPARATOR + graph.ids)
            held = self._values(source, graph)
            values.append(held.with_columns(entity=keys.gather(held["entity"])))
            names = {part: column.name for column in self.columns for part in column.parts.get(source, ())}
            ends = {end: keys.gather(graph.relations[end]) for end in ("head", "tail")}
            relations.append(graph.relations.with_columns(pl.col("relation").replace(names), **ends))
            types.append(graph.types.with_columns(entity=keys.gather(graph.types["entity"])))
        return Graph.from_triples(
            ", ".join(graphs),
            *(pl.concat(frames) if frames else None for frames in (values, relations, types)),
            ids=pl.concat(ids),
            table=TableLayout((ID_COLUMN, *self.names), ID_COLUMN),
        )

    def _values(self, source: str, graph: Graph) -> pl.DataFrame:
        held = graph.attributes.select("entity", "attribute", "value")
        by_attribute, frames = held.partition_by("attribute", as_dict=True), [held.clear()]
        if graph.table and graph.table.id_column:  # which a column takes only if it is a key
            row = pl.int_range(len(graph), dtype=pl.Int32)
            by_attribute[graph.table.id_column,] = pl.select(entity=row, attribute=pl.lit(""), value=graph.ids)
        for column in self.columns:
            if not (parts := [by_attribute[part,] for part in column.parts.get(source, ()) if (part,) in by_attribute]):
                continue
            own = pl.concat(parts)
            if len(parts) > 1:
                own = own.group_by("entity").agg(pl.col("value").str.join(" "))
            value = in_usual_convention(own["value"], column.conventions.get(source))
            frames.append(own.select("entity", attribute=pl.lit(column.name), value=value))
        return pl.concat(frames)


def described(
    graphs: Mapping[str, Graph], ignored: Collection[str] = (), *, neighbours: bool = True
) -> dict[str, Graph]:
    """Each source's records with all that describes them; in a graph, that may include the `neighbours`' labels."""

    def records(graph: Graph) -> Graph:
        if graph.table:
            return graph
        graph = flattened(without(graph, list(ignored)))
        return with_neighbours_as_values(graph, labels_of(graph)) if neighbours else graph

    return {name: records(graph) for name, graph in graphs.items()}
