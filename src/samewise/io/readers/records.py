"""A Table into a Graph: every row an entity with an id, every cell an attribute."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from samewise.core.errors import InputError
from samewise.core.graph import Graph, TableLayout
from samewise.io.readers.names import unknown_name
from samewise.io.readers.table import Table, fold_name, numbered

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
    key, ids = row_ids(table, side, id_column, ignore)
    layout = TableLayout(tuple(table.cells.columns), key)
    return Graph.from_triples(table.name, _values(table.cells, ids, key), ids=ids, table=layout)


def row_ids(table: Table, side: str, id_column: str | None, ignore: Sequence[str]) -> tuple[str | None, pl.Series]:
    """The id column, if there is one, and each row's id.

    `id_column` None finds the column, and "" says that there is none. `ignore` only excuses a faulty column `id`.
    """
    if table.cells.is_empty():
        raise InputError("the table has no rows", "Check the path, or export it again.", file=table.name)
    key = _id_column(table, side, id_column, ignore)
    return key, table.cells[key].rename("id") if key else _content_ids(table.cells)


def _values(cells: pl.DataFrame, ids: pl.Series, key: str | None) -> pl.DataFrame | None:
    names = {str(n): name for n, name in enumerate(cells.columns) if name != key}
    cells = numbered(cells).select(list(names))
    parts = []
    for kind in (cs.string(), cs.list()):
        if (columns := cells.select(kind)).width:
            part = columns.with_columns(entity=ids).unpivot(index="entity", variable_name="attribute").drop_nulls()
            parts.append(part if part["value"].dtype == pl.String else part.explode("value"))
    return pl.concat(parts).with_columns(pl.col("attribute").replace_strict(names)) if parts else None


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
    return next((name for name in likely if _can_identify(table.cells[name])), None)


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


def _content_ids(cells: pl.DataFrame) -> pl.Series:
    """Users keep these ids in their decisions files, so the recipe must never change."""
    parts = []
    for name, position in sorted((fold_name(name), n) for n, name in enumerate(cells.columns)):
        text = pl.nth(position)
        text = text if cells.to_series(position).dtype == pl.String else text.list.sort().list.join("\x1d")
        parts.append(pl.lit(name + "\x1f") + text)
    joined = pl.concat_str(parts, separator="\x1e", ignore_nulls=True)
    contents = numbered(cells).select(joined.str.replace_all("\r\n", "\n").str.normalize("NFC")).to_series()
    seen: Counter[str] = Counter()
    ids = []
    for content in contents:
        digest = hashlib.sha256(content.encode()).hexdigest()[:16]
        seen[digest] += 1
        ids.append(f"row-{digest}" if seen[digest] == 1 else f"row-{digest}-{seen[digest]}")
    return pl.Series(ids, dtype=pl.String)
