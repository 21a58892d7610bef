"""One side of a join as rows."""

from __future__ import annotations

from collections import Counter

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, short_name
from samewise.io.readers.names import RDF_TYPE
from samewise.io.readers.table import MAX_CELLS, column_names, numbered


def rows_of(graph: Graph, entities: pl.Series, *, typed: bool) -> list[pl.Series]:
    """The columns of a row for each position in `entities`, and of an empty one for each null."""
    table = graph.table
    if table is None or table.cells is None:
        return _flattened(graph, entities).get_columns()
    cells, shown = table.typed if typed and table.typed is not None else table.cells, set(table.columns)
    rows = numbered(cells).select(pl.all().gather(entities))
    return [column.alias(name) for column, name in zip(rows, cells.columns, strict=True) if name in shown]


def _flattened(graph: Graph, entities: pl.Series) -> pl.DataFrame:
    """A column for each property. It holds lists if some entity has several values."""
    values = _values(graph).filter(pl.col("entity").is_in(entities.drop_nulls().implode()))
    titles = _titles(values["attribute"].unique().to_list())
    if len(entities) * len(titles) > MAX_CELLS:
        cause = f"as a table it has {len(entities):,} rows of {len(titles):,} columns; the limit is {MAX_CELLS:,} cells"
        raise InputError(cause, "Write the merged graph instead, as .nt or .ttl.", file=graph.name)
    cells = values.group_by("attribute", "entity").agg(pl.col("value").unique().sort())
    by_attribute = cells.partition_by("attribute", as_dict=True)
    wanted = entities.to_frame("entity")

    def column(name: str) -> pl.Series:
        if not name:
            return graph.ids.gather(entities)
        found = by_attribute.get((name,), cells.clear())
        if (found["value"].list.len() == 1).all():
            found = found.with_columns(pl.col("value").list.first())
        return wanted.join(found, on="entity", how="left", maintain_order="left")["value"]

    names = column_names(titles.values())
    return pl.DataFrame([column(name).rename(title) for name, title in zip(titles, names, strict=True)])


def _titles(properties: list[str]) -> dict[str, str]:
    """Each column's title: a property's short name, unless another has it too. The id's column comes first."""
    ordered = sorted((short_name(name), name) for name in properties)
    uses = Counter(["id", *(short for short, _ in ordered)])
    return {"": "id"} | {name: short if uses[short] == 1 else name for short, name in ordered}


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
