"""Appending to a decisions file that other threads and processes append to as well."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock

import polars as pl
from filelock import FileLock, Timeout

from samewise.core.errors import InputError
from samewise.core.files import FilePath, replacing
from samewise.io.readers.streams import COMPRESSIONS, read_bytes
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
        if self.path.suffix.lower() in COMPRESSIONS or (real.exists() and not real.is_file()):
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
        with self.locked():
            self._refresh()
            old, layout = self._verdicts, self._layout
            cells = {"left": _spelled(left, old.rows["left"]), "right": _spelled(right, old.rows["right"])}
            cells |= {"verdict": verdict, "by": _spelled(by, old.rows["by"].clear()) if self.has_authors else ""}
            row = pl.DataFrame([cells | {"line": layout.lines + 1}], old.rows.schema)
            check(new := replace(old, rows=pl.concat([old.rows, row], rechunk=True)))

            if self._mended is not None:
                self._rewrite(self._mended)
            text = io.StringIO()
            cells["at"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            csv.writer(text, delimiter=layout.delimiter).writerow(cells.get(name, "") for name in layout.columns)
            self._write(line := text.getvalue().removesuffix("\r\n") + self._newline)
            self._verdicts, self._layout = new, layout._replace(lines=layout.lines + line.count("\n"))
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


def _spelled(text: str, column: pl.Series) -> str:
    """Guarded against spreadsheets, unless this column was written without guards and would not be read back."""
    guarded: str = pl.DataFrame({"text": [text]}).select(guard(pl.col("text"))).item()
    if guarded == text:
        return text
    cells = pl.DataFrame({"text": [*column, guarded]})
    return guarded if cells.select(unguard(pl.col("text"))).item(-1, 0) == text else text
