"""What the engines share: finding a table by its name, and replacing one in a transaction."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import polars as pl

from samewise.core.databases.address import Address
from samewise.core.errors import InputError

MARK = "Written by samewise"
"""Starts the comment of a table that samewise made. No other is ever replaced."""

_NAMES_SHOWN = 20


class Relation(NamedTuple):
    """A table or a view."""

    schema: str
    name: str
    is_visible: bool = True  # without its schema's name
    comment: str | None = None

    def __str__(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"


class Database(ABC):
    """A connection, and the table that an Address names in it."""

    errors: ClassVar[tuple[type[Exception], ...]]
    connection: Any  # as in the Python Database API, with transactions left to the statements
    empty: ClassVar[str] = "DELETE FROM"

    def __init__(self, address: Address, *, to_write: bool) -> None:
        self.address, self.connection = address, self.connect(address, to_write=to_write)

    @abstractmethod
    def connect(self, address: Address, *, to_write: bool) -> Any: ...

    @abstractmethod
    def relations(self) -> list[Relation]: ...

    @abstractmethod
    def read(self, source: Relation) -> pl.DataFrame: ...

    @abstractmethod
    def stored_in(self, source: Relation) -> set[Hashable]:
        """The tables that hold these rows, through any views. Each is the same however its database is named."""

    @abstractmethod
    def column_types(self, frame: pl.DataFrame) -> list[str]: ...

    @abstractmethod
    def insert(self, table: str, frame: pl.DataFrame) -> None: ...

    def create(self, table: str, columns: str, comment: str) -> None:
        self.connection.execute(f"CREATE TABLE {table} ({columns})")
        self.connection.execute(f"COMMENT ON TABLE {table} IS '{comment}'")

    def in_sql(self, relation: Relation) -> str:
        return ".".join(quoted(part) for part in (relation.schema, relation.name) if part)

    def new_relation(self, name: str) -> Relation:
        schema, dot, rest = name.partition(".")
        return Relation(schema, rest) if dot else Relation("", name)

    @cached_property
    def found(self) -> Relation | None:
        """The one that is spelled as in the address, or else in other letter case."""
        wanted = self.address.table
        alike = [(name, one) for name, one in self._by_name() if name.casefold() == wanted.casefold()]
        return min(alike, key=lambda pair: pair[0] != wanted)[1] if alike else None

    def source(self) -> Relation:
        if self.found:
            return self.found
        wanted, names = self.address.table, sorted(map(str, self.relations()))
        shown = list(dict.fromkeys([*get_close_matches(wanted, names), *names]))
        listed = ", ".join(shown[:_NAMES_SHOWN]) + (", ..." if len(shown) > _NAMES_SHOWN else "")
        remedy = f"End the name in # and one of: {listed}." if names else "The database has none."
        cause = f"there is no table {wanted!r}" if wanted else "no table is named"
        raise InputError(cause, remedy, file=self.address.database)

    def shape(self, source: Relation) -> tuple[int, int]:
        [(rows,)] = self.connection.execute(f"SELECT count(*) FROM {self.in_sql(source)}").fetchall()
        header = self.connection.execute(f"SELECT * FROM {self.in_sql(source)} LIMIT 0")
        header.fetchall()  # DuckDB takes no other query until then
        return rows, len(header.description)

    def target(self) -> Relation:
        if self.found and not (self.found.comment or "").startswith(MARK):
            remedy = "Choose another name for the output, or drop the table yourself."
            raise InputError("the table exists, and samewise did not make it", remedy, file=str(self.address))
        return self.found or self.new_relation(self.address.table)

    def write(self, frame: pl.DataFrame) -> None:
        """A table whose columns stay the same is only emptied, which keeps its indexes, grants and views."""
        typed = zip(frame.columns, self.column_types(frame), strict=True)
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in typed)
        comment = f"{MARK}, columns {hashlib.sha256(columns.encode()).hexdigest()[:12]}"
        target = self.target()
        table = self.in_sql(target)
        self.connection.execute("BEGIN")
        if target.comment == comment:
            self.connection.execute(f"{self.empty} {table}")
        else:
            if self.found:
                self.connection.execute(f"DROP TABLE {table}")
            self.create(table, columns, comment)
        self.insert(table, frame)
        self.connection.execute("COMMIT")

    def _by_name(self) -> Iterator[tuple[str, Relation]]:
        relations = self.relations()
        yield from ((one.name, one) for one in relations if one.is_visible)
        yield from ((f"{one.schema}.{one.name}", one) for one in relations if one.schema)


def quoted(name: str) -> str:
    """An identifier as the SQL standard writes it, which all three engines follow."""
    if "\0" in name:
        raise InputError(f"the name {name!r} holds a null character, which no database takes", "Rename it.")
    return '"' + name.replace('"', '""') + '"'
