"""The store of `resolve`: one SQLite file. A run reads it whole, and writes what differs in one transaction."""

from __future__ import annotations

import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath

FILE, VERSION = "store.sqlite", 1
APPLICATION = int.from_bytes(b"same")
PATIENCE = 10  # seconds to wait for another writer
ROWS_AT_ONCE = 10_000
LARGEST_BLOB = 2**26  # SQLite holds none above 1 GB

_INTEGER, _TEXT, _REAL = pl.Int64(), pl.String(), pl.Float64()
_SQL_TYPES = {_INTEGER: "INTEGER", _TEXT: "TEXT", _REAL: "REAL"}
SCHEMAS = {
    "records": pl.Schema(
        {
            "number": _INTEGER,
            "source": _TEXT,
            "id": _TEXT,
            "content": _TEXT,
            "run": _INTEGER,  # in which it came or last changed
            "entity": _INTEGER,  # null for a part of another record, such as a nested blank node
            "confidence": _REAL,
            "review": _INTEGER,  # another entity that it may belong to
        }
    ),
    "verdicts": pl.Schema({"left": _TEXT, "right": _TEXT, "verdict": _TEXT}),
    "retired": pl.Schema({"entity": _INTEGER, "successor": _INTEGER}),
}
_KEYS = {"records": ["number"], "verdicts": ["left", "right"], "retired": ["entity"]}


@dataclass(frozen=True, eq=False)
class State:
    settings: Mapping[str, Any] = field(default_factory=dict)  # each is kept as JSON
    records: pl.DataFrame = field(default_factory=SCHEMAS["records"].to_frame)
    verdicts: pl.DataFrame = field(default_factory=SCHEMAS["verdicts"].to_frame)
    retired: pl.DataFrame = field(default_factory=SCHEMAS["retired"].to_frame)
    arrays: Mapping[str, Any] = field(default_factory=dict)  # the model and the index


class Store:
    """Within one transaction."""

    def __init__(self, connection: sqlite3.Connection, folder: FilePath) -> None:
        self._sql = connection
        application, version = (self._one(f"PRAGMA {name}") for name in ("application_id", "user_version"))
        self.is_new = not self._one("SELECT count(*) FROM sqlite_master")
        if not self.is_new and application != APPLICATION:
            raise InputError(f"its {FILE} is no store of samewise", "Give --store another folder.", file=folder)
        if not self.is_new and version != VERSION:
            raise InputError(f"holds a store of format {version}, not {VERSION}", "Upgrade samewise.", file=folder)

    def settings(self) -> dict[str, Any]:
        rows = () if self.is_new else self._sql.execute("SELECT name, value FROM settings")
        return {name: json.loads(value) for name, value in rows}

    def read(self, *, arrays: bool = True) -> State:
        if self.is_new:
            return State()
        tables = {name: self._table(name) for name in SCHEMAS}
        return State(self.settings(), **tables, arrays=self._arrays() if arrays else {})

    def write(self, old: State, new: State) -> None:
        """`old` is what was read."""
        if self.is_new:
            self._create()
        changed = [(name, json.dumps(value)) for name, value in new.settings.items() if old.settings.get(name) != value]
        self._sql.executemany("REPLACE INTO settings VALUES (?, ?)", changed)
        for name in SCHEMAS:
            self._write_table(name, getattr(old, name), getattr(new, name))
        stale = [(name,) for name, array in old.arrays.items() if new.arrays.get(name) is not array]
        self._sql.executemany("DELETE FROM arrays WHERE name = ?", stale)
        for name, array in new.arrays.items():
            if old.arrays.get(name) is not array:
                np.save(whole := io.BytesIO(), array, allow_pickle=False)
                raw = whole.getbuffer()
                parts = ((name, at, raw[at : at + LARGEST_BLOB]) for at in range(0, len(raw), LARGEST_BLOB))
                self._sql.executemany("INSERT INTO arrays VALUES (?, ?, ?)", parts)

    def _create(self) -> None:
        self._sql.execute(f"PRAGMA application_id = {APPLICATION}")
        self._sql.execute(f"PRAGMA user_version = {VERSION}")
        self._sql.execute("CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT)")
        self._sql.execute("CREATE TABLE arrays (name TEXT, start INTEGER, bytes BLOB, PRIMARY KEY (name, start))")
        for name, schema in SCHEMAS.items():
            columns = ", ".join(f'"{column}" {_SQL_TYPES[kind]}' for column, kind in schema.items())
            self._sql.execute(f"CREATE TABLE {name} ({columns}, PRIMARY KEY ({_listed(_KEYS[name])}))")

    def _table(self, name: str) -> pl.DataFrame:
        """A block of rows comes as a JSON array for each column, which spares making an object of every cell."""
        schema = SCHEMAS[name]
        arrays = ", ".join(f'json_group_array("{column}")' for column in schema)
        block = f"SELECT rowid AS place, * FROM {name} WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_AT_ONCE}"
        parts, last = [schema.to_frame()], 0
        while (found := self._sql.execute(f"SELECT max(place), {arrays} FROM ({block})", [last]).fetchone())[0]:
            last, *columns = found
            cells = zip(schema.items(), columns, strict=True)
            parts.append(pl.DataFrame({own: _decoded(array, kind) for (own, kind), array in cells}))
        return pl.concat(parts).sort(_KEYS[name]).rechunk()

    def _write_table(self, name: str, old: pl.DataFrame, new: pl.DataFrame) -> None:
        keys, new = _KEYS[name], new.select(old.columns)
        gone = old.select(keys).join(new, on=keys, how="anti").sort(keys)
        self._sql.executemany(f"DELETE FROM {name} WHERE ({_listed(keys)}) = ({_marks(keys)})", gone.iter_rows())
        differing = new.join(old, on=old.columns, how="anti", nulls_equal=True).sort(keys)
        self._sql.executemany(f"REPLACE INTO {name} VALUES ({_marks(old.columns)})", differing.iter_rows())

    def _arrays(self) -> dict[str, Any]:
        rows = self._sql.execute("SELECT name, bytes FROM arrays ORDER BY name, start")
        return {
            name: np.load(io.BytesIO(b"".join(part for _, part in parts)), allow_pickle=False)
            for name, parts in groupby(rows, lambda row: row[0])
        }

    def _one(self, query: str) -> Any:
        return self._sql.execute(query).fetchone()[0]


@contextmanager
def writing(folder: FilePath) -> Iterator[Store]:
    """Keeps other writers out. What was written counts only if the block ends without error."""
    try:
        Path(folder).mkdir(exist_ok=True)
    except OSError as error:
        remedy = "Give --store a folder, or a new name in a folder that exists."
        raise InputError(f"cannot hold a store: {error.strerror}", remedy, file=folder) from error
    with _connected(folder, "rwc") as connection:
        Store(connection, folder)  # another program's file is refused before anything is set in it
        # With a write-ahead log, readers see the last state meanwhile. Removed rows are overwritten.
        for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        connection.execute("BEGIN IMMEDIATE")
        yield Store(connection, folder)
        connection.execute("COMMIT")


@contextmanager
def reading(folder: FilePath) -> Iterator[Store]:
    missing = InputError("holds no store", "Make one with: samewise resolve SOURCE... --store DIR", file=folder)
    if not Path(folder, FILE).is_file():
        raise missing
    with _connected(folder, "rw") as connection:
        connection.execute("BEGIN")
        if (store := Store(connection, folder)).is_new:
            raise missing
        yield store


@contextmanager
def _connected(folder: FilePath, mode: str) -> Iterator[sqlite3.Connection]:
    address = f"{Path(folder, FILE).absolute().as_uri()}?mode={mode}"
    try:
        with closing(sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise InputError("another run is updating this store", "Try again when it ends.", file=folder) from error
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            remedy = "Restore it from a backup, or give --store another folder."
            raise InputError(f"its {FILE} is damaged, or no store", remedy, file=folder) from error
        remedy = "It is as it was before this run. See that it is writable, on a disk with room."
        raise InputError(f"the store cannot be used: {error}", remedy, file=folder) from error


def _decoded(array: str, kind: pl.DataType) -> pl.Series:
    return pl.Series([array]).str.json_decode(pl.List(kind))[0]  # type: ignore[no-any-return]


def _listed(columns: list[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _marks(columns: list[str]) -> str:
    return ", ".join("?" * len(columns))
