"""Reading a decisions file, as samewise writes it and as editors save it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.cells import frame_table, is_frame
from samewise.io.readers.streams import decode, read_bytes
from samewise.io.readers.table import Table
from samewise.io.readers.tables import is_binary_table, read_table
from samewise.io.writers.spreadsheet import guard_table, unguard_table

VERDICTS = ("same", "different", "unsure", "undo")

_COLUMNS = ("left", "right", "verdict")
_SCHEMA = pl.Schema({**dict.fromkeys(_COLUMNS, pl.String()), "line": pl.Int64(), "by": pl.String()})
_CUT_UTF8_LETTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
_FAULTS_SHOWN = 5
_REMEDY = "A row holds a left id, a right id and one of same, different, unsure or undo, with tabs between them."


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A decisions file in memory."""

    rows: pl.DataFrame  # left, right, verdict, line and by, as they stand in the file
    file: str
    warnings: tuple[str, ...] = ()  # of a half-written last line, and of unanswered rows
    unordered: bool = False

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The verdicts that hold: left, right, verdict (same, different or unsure) and line, sorted by pair."""
        rows = unguard_table(self.rows.drop("by"))
        if self.unordered:
            rows = rows.with_columns(left=pl.min_horizontal("left", "right"), right=pl.max_horizontal("left", "right"))
        return rows.unique(["left", "right"], keep="last").filter(pl.col("verdict") != "undo").sort("left", "right")


class Layout(NamedTuple):
    columns: list[str]
    delimiter: str
    lines: int  # without a half-written one


def read_verdicts(source: Any, encoding: str | None = None, *, unordered: bool = False) -> Verdicts:
    """A pair's last row holds, and `undo` leaves it without a verdict. A half-written last line is only a warning.

    `source` is a path or a frame. With `unordered`, as within one source, (a, b) and (b, a) are one pair.
    """
    return replace(_read(source, encoding, strict=True), unordered=unordered)


def answered_rows(path: FilePath) -> pl.DataFrame:
    """The pairs for which anything stands under `verdict`, even a word that is none."""
    return unguard_table(_read(path, None, strict=False).rows.select("left", "right"))


def _read(source: Any, encoding: str | None, *, strict: bool) -> Verdicts:
    if is_frame(source):
        return _of_table(frame_table(source, "the frame of verdicts"), strict=strict)
    if not isinstance(source, str | PathLike):
        remedy = "Pass a path, or a data frame with the columns left, right and verdict."
        raise InputError(f"the decisions are of the type {type(source).__name__}", remedy)
    if is_binary_table(source):
        return _of_table(read_table(source), strict=strict)
    return parse(lines_of(read_bytes(source), source, encoding), source, strict=strict)[0]


def lines_of(raw: bytes, path: FilePath, encoding: str | None = None) -> list[str]:
    # Half a letter at the end would make the whole file look like another encoding.
    raw = _CUT_UTF8_LETTER.sub(b"?", raw)
    return io.StringIO(decode(raw, path, encoding), newline="").readlines()


def is_utf8(raw: bytes) -> bool:
    return b"\0" not in raw[:2] and raw.decode(errors="ignore").encode() == raw


def parse(lines: list[str], path: FilePath, *, strict: bool = True) -> tuple[Verdicts, Layout]:
    unfinished_line = len(lines) if lines and not lines[-1].endswith(("\n", "\r")) else None
    first = next((line for line in lines if line.strip()), "")
    delimiter = "\t" if "\t" in first else next((mark for mark in first if mark in ",;"), "\t")
    records = _records(lines, delimiter, unfinished_line, path)
    rows = _Rows(_header(*next(records, (1, [])), path), strict)
    warnings = []
    for line, cells in records:
        if line == unfinished_line and rows.is_cut(cells):
            warnings.append(f"{path}, line {line}: the last line is half-written and was left out: {lines[-1][:200]!r}")
        else:
            rows.add(line, cells)
    return rows.verdicts(path, "line", warnings), Layout(rows.columns, delimiter, len(lines) - len(warnings))


def _of_table(table: Table, *, strict: bool) -> Verdicts:
    rows = _Rows(_header(None, table.cells.columns, table.name), strict)
    cells = table.cells.with_columns(pl.selectors.list().list.join(", ")).fill_null("")
    for line, row in zip(table.lines, cells.iter_rows(), strict=True):
        rows.add(line, row)
    verdicts = rows.verdicts(table.name, table.unit, table.notes)
    return replace(verdicts, rows=guard_table(verdicts.rows))


class _Rows:
    """Sorts rows into verdicts, questions that nobody has answered, and faults. Unless `strict`, any word will do."""

    def __init__(self, columns: list[str], strict: bool) -> None:
        self.columns, self._strict, self._open = columns, strict, 0
        self._rows: list[tuple[str, str, str, int, str]] = []
        self._faults: list[tuple[int, str]] = []

    def is_cut(self, cells: Sequence[str]) -> bool:
        """Whether a row stops before the end of its verdict."""
        verdict = self._named(cells).get("verdict", "").lower()
        stops = len(cells) <= self.columns.index("verdict") + 1
        return stops and any(word != verdict and word.startswith(verdict) for word in VERDICTS)

    def add(self, line: int, cells: Sequence[str]) -> None:
        named = self._named(cells)
        left, right, verdict = named.get("left", ""), named.get("right", ""), named.get("verdict", "").lower()
        if (left.lower(), right.lower(), verdict) == _COLUMNS:  # files put end to end repeat their header
            self.columns = [cell.lower() for cell in cells]
        elif left and right and (verdict in VERDICTS or (verdict and not self._strict)):
            self._rows.append((left, right, verdict, line, named.get("by", "")))
        elif left and right and named.get("verdict") == "":
            self._open += 1
        elif self._strict:
            self._faults.append((line, _fault(left, right, verdict)))

    def verdicts(self, path: FilePath, unit: str, warnings: Sequence[str]) -> Verdicts:
        if self._faults:
            raise _bad_rows([(f"{unit} {line}", fault) for line, fault in self._faults], path)
        unanswered = [f"{path}: rows without a verdict, which were left out: {self._open:,}."] * bool(self._open)
        return Verdicts(pl.DataFrame(self._rows, _SCHEMA, orient="row"), str(path), (*warnings, *unanswered))

    def _named(self, cells: Sequence[str]) -> dict[str, str]:
        return dict(reversed(list(zip(self.columns, cells, strict=False))))


def _header(line: int | None, cells: list[str], path: FilePath) -> list[str]:
    names = [name.lower() for name in cells]
    if missing := [name for name in _COLUMNS if name not in names]:
        cause = f"the header lacks {', '.join(missing)}" if cells else "the file is empty"
        remedy = "Start it with the header left, right, verdict, with tabs between them."
        raise InputError(cause, remedy, file=path, place=f"line {line}" if line else None)
    return names


def _records(
    lines: list[str], delimiter: str, unfinished_line: int | None, path: FilePath
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it starts."""
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    start = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield start, [cell.strip() for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        if start != unfinished_line:
            remedy = 'Close the quote that opens a cell, and write a quote inside it as "".'
            raise InputError(f"the row cannot be read ({error})", remedy, file=path, place=f"line {start}") from error
        yield start, []


def _fault(left: str, right: str, verdict: str) -> str:
    if not (left and right):
        return f"the {'right' if left else 'left'} id is missing"
    return f"{verdict[:40]!r} is no verdict" if verdict else "the verdict is missing"


def _bad_rows(faults: list[tuple[str, str]], path: FilePath) -> InputError:
    (first_place, first), *others = faults[:_FAULTS_SHOWN]
    cause = "; ".join([first, *(f"{place}: {fault}" for place, fault in others)])
    if len(faults) > _FAULTS_SHOWN:
        cause += f" ({len(faults):,} bad rows in all)"
    return InputError(cause, _REMEDY, file=path, place=first_place)
