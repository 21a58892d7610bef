"""PostgreSQL, through psycopg. Rows come and go by COPY."""

from __future__ import annotations

import io
from collections.abc import Hashable, Iterator
from typing import Any

import polars as pl
import psycopg

from samewise.core.databases.address import Address
from samewise.core.databases.database import Database, Relation, quoted
from samewise.core.databases.values import as_json, parsed
from samewise.core.errors import InputError

_NAME_BYTES = 63
_RELATIONS = """
    SELECT nspname, relname, pg_table_is_visible(c.oid), obj_description(c.oid, 'pg_class')
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
"""
# One text for each value, and no rounding of floats, whatever the server's defaults.
_SETTINGS = "SET DateStyle = ISO; SET TimeZone = UTC; SET bytea_output = hex; SET extra_float_digits = 3"
_TYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "bool": pl.Boolean(),
    "int2": pl.Int16(),
    "int4": pl.Int32(),
    "int8": pl.Int64(),
    "float4": pl.Float32(),
    "float8": pl.Float64(),
    "date": pl.Date(),
    "time": pl.Time(),
    "timestamp": pl.Datetime(),
    "timestamptz": pl.Datetime(time_zone="UTC"),
    "bytea": pl.Binary(),
}
_OTHER_TYPES: dict[Any, str] = {pl.Int8: "int2", pl.UInt8: "int2", pl.UInt16: "int4", pl.UInt32: "int8"}
_OTHER_TYPES |= {pl.UInt64: "numeric", pl.Int128: "numeric", pl.Duration: "interval"}


class PostgreSQL(Database):
    errors = (psycopg.Error,)
    empty = "TRUNCATE"  # DELETE could cascade into other tables

    def connect(self, address: Address, *, to_write: bool) -> Any:
        settings: dict[str, Any] = {"client_encoding": "utf8", **dict(address.secrets)}
        connection = psycopg.connect(address.database, autocommit=True, prepare_threshold=None, **settings)
        connection.execute(_SETTINGS)
        return connection

    def relations(self) -> list[Relation]:
        return list(map(Relation._make, self.connection.execute(_RELATIONS)))

    def new_relation(self, name: str) -> Relation:
        if len((relation := super().new_relation(name)).name.encode()) > _NAME_BYTES:
            cause = f"the table's name is longer than {_NAME_BYTES} bytes, which is PostgreSQL's limit"
            raise InputError(cause, "Shorten it.", file=str(self.address))
        return relation

    def read(self, source: Relation) -> pl.DataFrame:
        described = self.connection.execute(f"SELECT * FROM {self.in_sql(source)} LIMIT 0").description
        kinds = {column.name: _kind(column) for column in described}
        chosen = (f"to_json({quoted(name)})" if kind.is_nested() else quoted(name) for name, kind in kinds.items())
        query = f"COPY (SELECT 0, {', '.join(chosen)} FROM {self.in_sql(source)}) TO STDOUT (FORMAT csv, HEADER)"
        with self.connection.cursor().copy(query) as rows:
            (text := io.BytesIO()).writelines(rows)
        _, *columns = pl.read_csv(
            text.getvalue(), new_columns=list(map(str, range(len(kinds) + 1))), infer_schema=False
        )
        return pl.DataFrame({name: parsed(own, kinds[name]) for name, own in zip(kinds, columns, strict=True)})

    def stored_in(self, source: Relation) -> set[Hashable]:
        server = self.connection.execute("SELECT pg_postmaster_start_time(), current_database()").fetchone()
        plan = self.connection.execute(f"EXPLAIN (VERBOSE, FORMAT JSON) SELECT * FROM {self.in_sql(source)}")
        return {(*server, *table) for table in (source[:2], *_scanned(plan.fetchone()[0][0]["Plan"]))}

    def column_types(self, frame: pl.DataFrame) -> list[str]:
        return list(map(_type, frame.dtypes))

    def insert(self, table: str, frame: pl.DataFrame) -> None:
        columns = [as_json(column) if _type(column.dtype) == "jsonb" else column for column in frame]
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as rows:
            for row in pl.DataFrame(columns).iter_rows():
                rows.write_row(row)


def _kind(column: psycopg.Column) -> pl.DataType:
    """Text for a type that Polars lacks, such as uuid, json or an enum."""
    if not (known := psycopg.postgres.types.get(column.type_code)):
        return pl.String()
    kind = _TYPES.get(known.name, pl.String())
    if column.type_code == known.array_oid:
        return pl.List(kind if kind.is_numeric() or kind in (pl.Boolean, pl.Date) else pl.String)
    if known.name == "numeric":
        precision, scale = column.precision or 38, column.scale or 0
        return pl.Decimal(precision, scale) if 0 <= scale <= precision <= 38 else pl.Decimal(38, 0)
    return kind


def _type(kind: Any) -> str:
    if isinstance(kind, pl.List | pl.Array) and not kind.inner.is_nested():
        return f"{_type(kind.inner)}[]"
    if isinstance(kind, pl.Decimal):
        return f"numeric({kind.precision}, {kind.scale})"
    if isinstance(kind, pl.Datetime):
        return "timestamptz" if kind.time_zone else "timestamp"
    named = (name for name, known in _TYPES.items() if kind == known)
    return "jsonb" if kind.is_nested() else next(named, _OTHER_TYPES.get(kind.base_type(), "text"))


def _scanned(plan: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if "Relation Name" in plan:
        yield plan["Schema"], plan["Relation Name"]
    for step in plan.get("Plans", ()):
        yield from _scanned(step)
