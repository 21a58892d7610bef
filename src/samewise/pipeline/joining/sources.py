"""One side of a join, whose entities can be had as rows or as statements."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, short_name
from samewise.io.readers import read_rows
from samewise.io.readers.complete_links import file_name
from samewise.io.readers.names import RDF_TYPE
from samewise.io.readers.records import table_graph
from samewise.io.readers.table import MAX_CELLS, Table, column_names
from samewise.io.writers.iris import Side


@dataclass(frozen=True, eq=False)
class Source:
    graph: Graph
    cells: pl.DataFrame | None = None  # a table's rows as they were read, in the order of the graph's ids

    @classmethod
    def read(cls, source: Any, side: Side, id_column: str | None, encoding: str | None) -> Source:
        read = read_rows(source, side=side, id_column=id_column, encoding=encoding)
        if isinstance(read, Graph):
            return cls(read)
        cells, ids = read
        table = Table(file_name(source) or side, cells, pl.int_range(1, len(ids) + 1, eager=True))
        return cls(table_graph(table, side, id_column), cells[ids.arg_sort()])

    def rows(self, entities: pl.Series) -> pl.DataFrame:
        """A row for each position in `entities`, and an empty one for each null."""
        if self.cells is None:
            return _flattened(self.graph, entities)
        return pl.DataFrame([column.alias("cell").gather(entities).alias(column.name) for column in self.cells])


def _flattened(graph: Graph, entities: pl.Series) -> pl.DataFrame:
    """A column for each property. It holds lists if some entity has several values."""
    values = _values(graph).filter(pl.col("entity").is_in(entities.drop_nulls().implode()))
    id_column, titles = _header(graph, values["attribute"].unique().to_list())
    if len(entities) * len(titles) > MAX_CELLS:
        cause = f"as a table it has {len(entities):,} rows of {len(titles):,} columns; the limit is {MAX_CELLS:,} cells"
        raise InputError(cause, "Write the merged graph instead, as .nt or .ttl.", file=graph.name)
    cells = values.group_by("attribute", "entity").agg(pl.col("value").unique().sort())
    by_attribute = cells.partition_by("attribute", as_dict=True)
    wanted = entities.to_frame("entity")

    def column(name: str) -> pl.Series:
        if name == id_column:
            return graph.ids.gather(entities)
        found = by_attribute.get((name,), cells.clear())
        if (found["value"].list.len() == 1).all():
            found = found.with_columns(pl.col("value").list.first())
        return wanted.join(found, on="entity", how="left", maintain_order="left")["value"]

    names = column_names(titles.values())
    return pl.DataFrame([column(name).rename(title) for name, title in zip(titles, names, strict=True)])


def _header(graph: Graph, properties: list[str]) -> tuple[str | None, dict[str, str]]:
    """Which column holds the id, and each column's title: a property's short name, unless another has it too."""
    if graph.table:
        return graph.table.id_column, {name: name for name in graph.table.columns}
    ordered = sorted((short_name(name), name) for name in properties)
    uses = Counter(["id", *(short for short, _ in ordered)])
    return "", {"": "id"} | {name: short if uses[short] == 1 else name for short, name in ordered}


def _values(graph: Graph) -> pl.DataFrame:
    """All that is said of each entity, as text: values, the ids of neighbours, and types."""
    return pl.concat(
        [
            graph.attributes.select("entity", "attribute", "value"),
            graph.relations.select(
                entity="head", attribute="relation", value=graph.ids.gather(graph.relations["tail"])
            ),
            graph.types.select("entity", attribute=pl.lit(RDF_TYPE), value="type"),
        ]
    )
