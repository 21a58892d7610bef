"""Appending to a decisions file that other threads and processes append to as well."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from threading import RLock

import polars as pl
from filelock import FileLock, Timeout

from samewise.core.errors import InputError
from samewise.core.files import FilePath, is_standard, replacing
from samewise.io.readers.streams import COMPRESSIONS, read_bytes
from samewise.io.readers.tables import is_binary_table
from samewise.io.verdicts.reading import Layout, Verdicts, is_utf8, lines_of, parse
from samewise.io.writers.spreadsheet import guard, unguard

HEADER = "left\tright\tverdict\tby\tat\n"
PATIENCE = 10  # seconds to wait for another process


class Journal:
    """A row goes out in one write, under a lock, and is synced before `append` returns."""

    _verdicts: Verdicts
    _layout: Layout
    _newline: str
    _mended: str | None  # what the file must become before a row can be added

    def __init__(self, path: FilePath) -> None:
        self.path, real = Path(path), Path(path).resolve()
        is_plain = not (is_binary_table(path) or is_standard(path) or self.path.suffix.lower() in COMPRESSIONS)
        if not is_plain or (real.exists() and not real.is_file()):
            raise InputError("verdicts cannot be appended here", "Name a plain file, such as decisions.tsv.", file=path)
        if not real.parent.is_dir():
            raise InputError(f"the folder {self.path.parent} does not exist", "Create it first.", file=path)
        self._threads, self._processes = RLock(), FileLock(real.with_name(f".{real.name}.lock"), timeout=PATIENCE)
        self._stamp: tuple[int, int, int] | None = None
        with self.locked():
            with self.path.open("ab") as file:
                is_new = file.tell() == 0
            if is_new:
                self._rewrite(HEADER)
            self._refresh()

    @property
    def has_authors(self) -> bool:
        return "by" in self._layout.columns

    def verdicts(self) -> Verdicts:
        """What the file holds now. It is the same object for as long as the file stays the same."""
        with self.locked():
            self._refresh()
            return self._verdicts

    def append(self, left: str, right: str, verdict: str, by: str, check: Callable[[Verdicts], object]) -> Verdicts:
        """`check` sees the verdicts as they would be, and may refuse them by raising."""
        return self.extend([(left, right, verdict)], by, check)

    def extend(self, rows: Sequence[tuple[str, str, str]], by: str, check: Callable[[Verdicts], object]) -> Verdicts:
        """Like `append`, for several rows of left, right and verdict. They go out in one write, or not at all."""
        with self.locked():
            self._refresh()
            old, layout = self._verdicts, self._layout
            if not rows:
                return old
            added = pl.DataFrame(rows, old.rows.drop("line", "by").schema, orient="row")
            added = added.with_columns(
                *(_spelled(added[end], old.rows[end]) for end in ("left", "right")),
                by=pl.lit(_spelled(pl.Series([by]), old.rows["by"].clear())[0] if self.has_authors else ""),
            )
            lines, now = [], {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
            for cells in added.iter_rows(named=True):
                text = io.StringIO()
                csv.writer(text, delimiter=layout.delimiter).writerow((cells | now).get(n, "") for n in layout.columns)
                lines.append(text.getvalue().removesuffix("\r\n") + self._newline)
            *starts, end = accumulate((line.count("\n") for line in lines), initial=layout.lines + 1)
            added = added.with_columns(line=pl.Series(starts)).select(old.rows.columns)
            check(new := replace(old, rows=pl.concat([old.rows, added], rechunk=True)))

            if self._mended is not None:
                self._rewrite(self._mended)
            self._write("".join(lines))
            self._verdicts, self._layout = new, layout._replace(lines=end - 1)
            return new

    def _refresh(self) -> None:
        if (stamp := _stamp(self.path.stat())) == self._stamp:
            return
        raw = read_bytes(self.path)
        lines = lines_of(raw, self.path)
        self._verdicts, self._layout = parse(lines, self.path)
        self._newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
        # A row behind half a line, or in another encoding than the rest, could not be read again.
        is_sound = is_utf8(raw) and raw.endswith((b"\n", b"\r"))
        self._mended = None if is_sound else "".join(lines[: self._layout.lines]).rstrip("\r\n") + self._newline
        self._stamp = stamp

    def _write(self, line: str) -> None:
        known, self._stamp = self._stamp, None
        with self.path.open("ab") as file:
            untouched = _stamp(os.fstat(file.fileno())) == known  # an editor takes no lock
            file.write(line.encode())
            file.flush()
            os.fsync(file.fileno())
            self._stamp = _stamp(os.fstat(file.fileno())) if untouched else None

    def _rewrite(self, text: str) -> None:
        with replacing(self.path) as draft, draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other writers out. Hold it around a reading and the `append` that rests on it."""
        try:
            with self._threads, self._processes:
                yield
        except Timeout as error:
            raise InputError("another process keeps it locked", "Try again, or end it.", file=self.path) from error
        except OSError as error:
            cause = f"cannot be written: {error.strerror}"
            raise InputError(
                cause, "See that it exists and is writable, on a disk with room.", file=self.path
            ) from error


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _spelled(texts: pl.Series, column: pl.Series) -> pl.Series:
    """Guarded against spreadsheets, unless this column was written without guards and would not be read back."""
    guarded = texts.to_frame("text").select(guard(pl.col("text"))).to_series()
    if guarded.equals(texts):
        return texts
    cells = pl.concat([column, guarded]).to_frame("text").select(unguard(pl.col("text"))).to_series()
    return guarded.alias(texts.name) if cells.tail(len(texts)).equals(texts) else texts
