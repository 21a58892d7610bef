"""Sources whose columns have types: Parquet, Arrow, folders of Parquet files, and tables in databases."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from samewise.core.databases import Address, connected
from samewise.core.errors import InputError
from samewise.core.files import FilePath, is_standard, parquet_parts
from samewise.io.readers.streams import COMPRESSIONS, empty_file, read_bytes
from samewise.io.readers.table import check_shape

ARROW_SUFFIXES = (".arrow", ".arrows", ".feather", ".ipc")

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def parquet_frame(path: FilePath) -> pl.DataFrame:
    content = _content(path)
    with damage(path, "a Parquet file"):
        scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        check_shape(path, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return scan.collect()


def arrow_frame(path: FilePath) -> pl.DataFrame:
    """Of Arrow's file format, which is also called Feather, or of its streaming format."""
    if not (raw := read_bytes(path)):
        raise empty_file(path)
    with damage(path, "an Arrow file"):
        return pl.read_ipc(raw) if raw.startswith(b"ARROW1") else pl.read_ipc_stream(raw)


def parquet_folder_frame(folder: FilePath) -> pl.DataFrame:
    """All parts as one table."""
    frames, rows, keys = [], 0, folder_keys(folder, parts := parquet_parts(folder))
    for number, part in enumerate(parts):
        frame = parquet_frame(part)
        frame = frame.hstack(
            [key.new_from_index(number, frame.height) for key in keys if key.name not in frame.columns]
        )
        check_shape(folder, rows := rows + frame.height, frame.width)
        frames.append(frame)
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = f"its files give one column types that do not go together ({str(error).splitlines()[0]})"
        raise InputError(cause, "Keep only the parts of one table in the folder.", file=folder) from error


def folder_keys(folder: FilePath, parts: list[Path]) -> pl.DataFrame:
    """A row for each part. A folder on the way to it that is named `key=value` gives a column."""
    if any(any(Path(folder).glob(log)) for log in _TABLE_LOGS):
        cause = "is a Delta, Hudi or Iceberg table, whose Parquet files also hold deleted rows"
        raise InputError(cause, "Export the table as plain Parquet.", file=folder)
    keys: dict[str, list[str | None]] = {}
    for number, part in enumerate(parts):
        for key, equals, value in (unquote(step).partition("=") for step in part.relative_to(folder).parts[:-1]):
            if equals:
                keys.setdefault(key, [None] * len(parts))[number] = None if value == _NO_PARTITION else value
    return pl.DataFrame({key: _whole_numbers(pl.Series(values, dtype=pl.String)) for key, values in keys.items()})


def database_frame(address: Address) -> pl.DataFrame:
    with connected(address) as database:
        check_shape(str(address), *database.shape(source := database.source()))
        return database.read(source)


def _whole_numbers(text: pl.Series) -> pl.Series:
    """Unless a value would change, as the postcode 00501 would."""
    numbers = text.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(text) else text


def _content(path: FilePath) -> Path | io.BytesIO:
    file = Path(path)
    if not is_standard(path) and file.suffix.lower() not in COMPRESSIONS and file.is_file() and file.stat().st_size:
        return file.resolve()
    if not (raw := read_bytes(path)):
        raise empty_file(path)
    return io.BytesIO(raw)


@contextmanager
def damage(path: FilePath, kind: str) -> Iterator[None]:
    """Within this, a failure of Polars to read the file is the user's to mend."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"is cut off, unreadable or not {kind}", "Export it again.", file=path) from error
