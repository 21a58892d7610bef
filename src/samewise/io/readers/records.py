"""A Table into a Graph: every row an entity with an id, every cell an attribute."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, TableLayout
from samewise.io.readers.content_ids import content_ids
from samewise.io.readers.names import unknown_name
from samewise.io.readers.table import Table, fold_name

_ID_NAMES = [  # the surest first, matched against a name's words joined by _
    re.compile(pattern)
    for pattern in (
        r"id",
        r"(rec|record|row|unique|entity)_?id",
        r"identifier|uri|iri|uid|uuid|guid|pk|key|primary_key",
        r".+_id|id_.+",
        r"sku|.+_key|.+_uuid",
        r"column_1|unnamed_0",  # how pandas saves its index
    )
]


def table_graph(table: Table, side: str, id_column: str | None = None, ignore: Sequence[str] = ()) -> Graph:
    """With every column. `id_column` None finds the column of ids, and "" says that there is none.

    `ignore` bears on the ids alone: it excuses a faulty column `id`, and does not count in ids from the content.
    """
    if table.cells.is_empty():
        raise InputError("the table has no rows", "Check the path, or export it again.", file=table.name)
    key = _id_column(table, side, id_column, ignore)
    ids = table.cells[key] if key else content_ids(table.cells, set(filter(None, map(table.column, ignore))))
    layout = TableLayout(tuple(table.cells.columns), key, table.sheet, table.cells, table.typed)
    return replace(_graph(table.name, layout, ids), notes=table.notes)


def with_ids(graph: Graph, ids: pl.Series) -> Graph:
    """A table's graph under other ids, which come in the order of its own."""
    assert graph.table
    return replace(_graph(graph.name, graph.table, ids), inputs=graph.inputs, notes=graph.notes)


def _graph(name: str, layout: TableLayout, ids: pl.Series) -> Graph:
    assert layout.cells is not None
    ids = ids.rename("id")
    order = ids.arg_sort()
    in_order = replace(layout, cells=layout.cells[order], typed=None if layout.typed is None else layout.typed[order])
    assert in_order.cells is not None
    nothing = Graph.from_triples(name, table=in_order)
    attributes = _attributes(in_order.cells, layout.id_column)
    return replace(nothing, ids=ids[order], attributes=attributes, alignable=np.ones(len(ids), bool))


def _attributes(cells: pl.DataFrame, key: str | None) -> pl.DataFrame:
    """As a Graph has them. The texts stay where they are in the cells."""
    names = sorted(name for name in cells.columns if name != key)
    entities, values = [np.empty(0, np.int32)], [pl.Series("value", dtype=pl.String)]
    for column in (cells.get_column(name).rename("value") for name in names):  # Polars takes `*` for a pattern
        entity = np.arange(len(column), dtype=np.int32)
        if column.dtype != pl.String:
            column = column.list.unique().list.sort()
            entity, column = entity.repeat(column.list.len().fill_null(1).clip(1)), column.explode()
        entities.append(entity[column.is_not_null().to_numpy()])
        values.append(column.drop_nulls())
    entity = np.concatenate(entities)
    attribute = np.arange(len(names), dtype=np.int32).repeat([len(each) for each in values[1:]])
    order, none = np.argsort(entity, kind="stable"), pl.lit(None, pl.String)
    columns = {
        "entity": entity[order],
        "attribute": pl.Series(names, dtype=pl.String).gather(attribute[order]),
        "value": pl.concat(values).rechunk().gather(order),
    }
    return pl.DataFrame(columns).with_columns(datatype=none, language=none)


def _id_column(table: Table, side: str, named: str | None, ignore: Sequence[str]) -> str | None:
    if named is not None and not named.strip():
        return None
    key = table.column(named or "id")
    if key is None and named:
        raise unknown_name(named, table.cells.columns, f"--{side}-id", table.name)
    if key is None:
        return _likely_id_column(table)
    if _can_identify(table.cells[key]):
        return key
    if not named and "id" in map(fold_name, ignore):
        return None
    raise _faulty_id(table, key, side)


def _likely_id_column(table: Table) -> str | None:
    words = {name: _words(name) for name in table.cells.columns}
    likely = (name for pattern in _ID_NAMES for name in words if pattern.fullmatch(words[name]))
    found = next((name for name in likely if _can_identify(table.cells[name])), None)
    # Without a header, the first column is as likely to hold names.
    return (
        found if not found or table.has_header or table.cells[found].str.contains(r"^[\w-]*\d[\w-]*$").all() else None
    )


def _words(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _can_identify(column: pl.Series) -> bool:
    return column.dtype == pl.String and not column.has_nulls() and column.n_unique() == len(column)


def _faulty_id(table: Table, key: str, side: str) -> InputError:
    ids = table.cells[key].rename("id")
    if ids.dtype != pl.String:
        rows, cause = (ids.list.len() > 1).arg_true(), f"the id column {key!r} holds several values"
    elif ids.has_nulls():
        rows, cause = ids.is_null().arg_true(), f"the id column {key!r} is empty"
    else:
        repeated = ids.filter(~ids.is_first_distinct())[0]
        rows, cause = (ids == repeated).arg_true(), f"the id {repeated[:80]!r} is repeated in the column {key!r}"
    remedy = (
        f"Give every row an id of its own, name another column with --{side}-id COLUMN, "
        f"or pass --{side}-id '' to make ids from the rows' content."
    )
    place = table.place(*rows.head(5)) if len(rows) else None
    return InputError(
        cause + (f" ({len(rows):,} rows in all)" if len(rows) > 5 else ""), remedy, file=table.name, place=place
    )
