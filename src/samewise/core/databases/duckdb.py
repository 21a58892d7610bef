"""DuckDB, whose columns come and go as Arrow."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import Any

import duckdb
import polars as pl

from samewise.core.databases.address import Address
from samewise.core.databases.database import Database, Relation, quoted

_UNKNOWN_TO_POLARS = re.compile(r"\b(INTERVAL|BIT|BIGNUM|VARINT|UHUGEINT|UNION|VARIANT|GEOMETRY|TIME WITH)\b")
_RELATIONS = """
    SELECT schema_name, name, schema_name = current_schema(), comment FROM (
        SELECT database_name, schema_name, table_name AS name, comment FROM duckdb_tables()
        UNION ALL SELECT database_name, schema_name, view_name, NULL FROM duckdb_views() WHERE NOT internal
    ) WHERE database_name = current_database()
"""


class DuckDB(Database):
    errors = (duckdb.Error,)

    def connect(self, address: Address, *, to_write: bool) -> Any:
        assert address.file
        # A relative name such as md:x.duckdb would mean a service, and a missing extension would be downloaded.
        return duckdb.connect(address.file.absolute(), not to_write, {"autoinstall_known_extensions": False})

    def relations(self) -> list[Relation]:
        return list(map(Relation._make, self.connection.execute(_RELATIONS).fetchall()))

    def in_sql(self, relation: Relation) -> str:
        """With the catalogue's name, which is the file's, since a schema may have it too."""
        [(catalogue, schema)] = self.connection.execute("SELECT current_database(), current_schema()").fetchall()
        return ".".join(map(quoted, (catalogue, relation.schema or schema, relation.name)))

    def read(self, source: Relation) -> pl.DataFrame:
        rows = self.connection.sql(f"SELECT * FROM {self.in_sql(source)}")

        def readable(column: str, kind: Any) -> str:
            endless = f"{column}::VARCHAR LIKE '%infinity'"  # isinf does not take every kind of timestamp
            is_endless = kind.id.startswith(("date", "timestamp")) and rows.filter(endless).shape[0]
            return f"{column}::VARCHAR AS {column}" if is_endless or _UNKNOWN_TO_POLARS.search(str(kind)) else column

        frame: pl.DataFrame = rows.project(", ".join(map(readable, map(quoted, rows.columns), rows.types))).pl()
        # DuckDB gives instants in the machine's zone.
        return frame.with_columns(pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC"))

    def stored_in(self, source: Relation) -> set[Hashable]:
        assert self.address.file
        names = {name.casefold() for name in self.connection.get_table_names(f"FROM {self.in_sql(source)}")}
        # The names come without their schemas, so a view counts for every table that is called so.
        views = self.connection.execute("SELECT schema_name, view_name FROM duckdb_views()").fetchall()
        tables = [one for one in self.relations() if one.name.casefold() in names] if source[:2] in views else [source]
        status = self.address.file.stat()
        return {(status.st_dev, status.st_ino, one.schema, one.name) for one in tables}

    def column_types(self, frame: pl.DataFrame) -> list[str]:
        return list(map(str, self._rows(frame.clear()).types))

    def insert(self, table: str, frame: pl.DataFrame) -> None:
        self.connection.register("samewise_rows", self._rows(frame))
        self.connection.execute(f"INSERT INTO {table} FROM samewise_rows").fetchall()

    def _rows(self, frame: pl.DataFrame) -> Any:
        as_text = (
            pl.selectors.categorical() | pl.selectors.enum() | pl.selectors.by_dtype(pl.Null, pl.Int128, pl.UInt128)
        )
        columns = pl.DataFrame({str(number): column for number, column in enumerate(frame)})
        return self.connection.from_arrow(columns.with_columns(as_text.cast(pl.String)).to_arrow())
