"""SQLite, in which a value has a type and its column only a preference."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Hashable, Sequence
from typing import Any

import polars as pl

from samewise.core.databases.address import Address
from samewise.core.databases.database import MARK, Database, Relation
from samewise.core.databases.values import as_json, parsed

_RELATIONS = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
_STORED = {int: pl.Int64(), float: pl.Float64(), str: pl.String(), bytes: pl.Binary()}
_DECLARED = {"BOOLEAN": pl.Boolean(), "DATE": pl.Date(), "TIME": pl.Time(), "TIMESTAMP": pl.Datetime()}
_DECLARED |= {"BOOL": pl.Boolean(), "DATETIME": pl.Datetime(), "TIMESTAMPTZ": pl.Datetime(time_zone="UTC")}
_ROWS_AT_ONCE = 50_000
_SECONDS_TO_WAIT = 30  # for another writer


class SQLite(Database):
    errors = (sqlite3.Error,)

    def connect(self, address: Address, *, to_write: bool) -> Any:
        assert address.file
        # Not read-only: the journal of a writer that was killed must be rolled back before anything can be read.
        return sqlite3.connect(address.file.absolute(), _SECONDS_TO_WAIT, isolation_level=None)

    def relations(self) -> list[Relation]:
        return [Relation("", name, True, _comment(text)) for name, text in self.connection.execute(_RELATIONS)]

    def new_relation(self, name: str) -> Relation:
        return Relation("", name)

    def read(self, source: Relation) -> pl.DataFrame:
        declared = dict(self.connection.execute("SELECT name, upper(type) FROM pragma_table_xinfo(?)", [source.name]))
        cursor = self.connection.execute(f"SELECT * FROM {self.in_sql(source)}")
        values: dict[str, list[object]] = {name: [] for name, *_ in cursor.description}
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            for column, more in zip(values.values(), zip(*rows, strict=True), strict=True):
                column += more
        return pl.DataFrame({name: _column(values.pop(name), declared.get(name, "")) for name in list(values)})

    def stored_in(self, source: Relation) -> set[Hashable]:
        assert self.address.file
        status, names = self.address.file.stat(), set()

        def note(action: int, table: str, *_: object) -> int:
            if action == sqlite3.SQLITE_READ:
                names.add(table.casefold())
            return sqlite3.SQLITE_OK

        self.connection.set_authorizer(note)
        self.connection.execute(f"SELECT * FROM {self.in_sql(source)} LIMIT 0")
        self.connection.set_authorizer(None)
        return {(status.st_dev, status.st_ino, name) for name in names}

    def column_types(self, frame: pl.DataFrame) -> list[str]:
        return list(map(_type, frame))

    def create(self, table: str, columns: str, comment: str) -> None:
        self.connection.execute(f"CREATE TABLE {table} ({columns} /* {comment} */)")

    def insert(self, table: str, frame: pl.DataFrame) -> None:
        rows = pl.DataFrame(list(map(_storable, frame))).iter_rows()
        self.connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", rows)


def _comment(statement: str) -> str | None:
    """SQLite has no comments on tables, but keeps those in the statement that made one."""
    found = re.search(rf"/\* ({MARK}[\w, ]*) \*/", statement)
    return found[1] if found else None


def _column(values: Sequence[Any], declared: str) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float} and all(value is None or float(value) == value for value in values):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if len(kinds) > 1:
        texts = (value.hex() if isinstance(value, bytes) else None if value is None else str(value) for value in values)
        return pl.Series(texts, dtype=pl.String)
    column = pl.Series(values, dtype=_STORED[next(iter(kinds), str)])
    if declared in _DECLARED and kinds <= {int, str}:
        typed = parsed(column.cast(pl.String), _DECLARED[declared])
        return column if typed.dtype == pl.String else typed
    return column


def _type(column: pl.Series) -> str:
    """A decimal, or a whole number beyond 64 bits, is text, since SQLite would round it."""
    kind = column.dtype
    if kind.is_integer():
        return "INTEGER" if column.cast(pl.Int64, strict=False).count() == column.count() else "TEXT"
    if isinstance(kind, pl.Datetime):
        return "TIMESTAMPTZ" if kind.time_zone else "TIMESTAMP"
    named = (name for name, declared in _DECLARED.items() if kind == declared)
    return "REAL" if kind.is_float() else "BLOB" if kind == pl.Binary else next(named, "TEXT")


def _storable(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        return as_json(column)
    if column.dtype.is_temporal():
        return column.dt.to_string("iso")
    return column.cast(pl.String) if _type(column) == "TEXT" else column
