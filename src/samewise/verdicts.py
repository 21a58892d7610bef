"""The decisions file: what people have said about pairs, one appended row a verdict."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from samewise.errors import InputError
from samewise.files import FilePath
from samewise.readers.streams import decode, read_bytes
from samewise.writers.spreadsheet import unguard_table

VERDICTS = ("same", "different", "unsure", "undo")

_COLUMNS = ("left", "right", "verdict")
_SCHEMA = pl.Schema({"left": pl.String(), "right": pl.String(), "verdict": pl.String(), "line": pl.Int64()})
_CUT_UTF8_LETTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
_FAULTS_SHOWN = 5
_REMEDY = "A row holds a left id, a right id and one of same, different, unsure or undo, with tabs between them."


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The verdicts that hold.

    `pairs` has the columns left, right, verdict (same, different or unsure) and line, and is sorted by pair.
    """

    pairs: pl.DataFrame
    file: str
    warnings: tuple[str, ...] = ()


def read_verdicts(path: FilePath, encoding: str | None = None) -> Verdicts:
    """A pair's last row holds, and `undo` leaves it without a verdict. A half-written last line is only a warning."""
    # Half a letter at the end would make the whole file look like another encoding.
    text = decode(_CUT_UTF8_LETTER.sub(b"?", read_bytes(path)), path, encoding)
    lines = io.StringIO(text, newline="").readlines()
    unfinished_line = None if text.endswith(("\n", "\r")) else len(lines)
    rows, faults, warnings = [], [], []
    for line, left, right, verdict in _records(lines, unfinished_line, path):
        if left and right and verdict in VERDICTS:
            rows.append((left, right, verdict, line))
        elif line == unfinished_line and any(word != verdict and word.startswith(verdict) for word in VERDICTS):
            warnings.append(f"{path}, line {line}: the last line is half-written and was left out. Mend or delete it.")
        else:
            faults.append((line, _fault(left, right, verdict)))
    if faults:
        raise _bad_rows(faults, path)
    pairs = unguard_table(pl.DataFrame(rows, _SCHEMA, orient="row")).unique(["left", "right"], keep="last")
    return Verdicts(pairs.filter(pl.col("verdict") != "undo").sort("left", "right"), str(path), tuple(warnings))


def _records(lines: list[str], unfinished_line: int | None, path: FilePath) -> Iterator[tuple[int, str, str, str]]:
    """Each row's line, ids and verdict."""
    rows = _rows(lines, unfinished_line, path)
    line, header = next(rows, (1, []))
    names = [name.lower() for name in header]
    if missing := [name for name in _COLUMNS if name not in names]:
        cause = f"the header lacks {', '.join(missing)}" if header else "the file is empty"
        remedy = "Start it with the header left, right, verdict, with tabs between them."
        raise InputError(cause, remedy, file=path, place=f"line {line}")
    positions = [names.index(name) for name in _COLUMNS]
    for line, cells in rows:
        left, right, verdict = (cells[position] if position < len(cells) else "" for position in positions)
        if (left.lower(), right.lower(), verdict.lower()) != _COLUMNS:  # files put end to end repeat their header
            yield line, left, right, verdict.lower()


def _rows(lines: list[str], unfinished_line: int | None, path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it starts."""
    header = next((line for line in lines if line.strip()), "")
    reader = csv.reader(lines, delimiter=next((mark for mark in "\t,;" if mark in header), "\t"), strict=True)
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


def _bad_rows(faults: list[tuple[int, str]], path: FilePath) -> InputError:
    (first_line, first), *others = faults[:_FAULTS_SHOWN]
    cause = "; ".join([first, *(f"line {line}: {fault}" for line, fault in others)])
    if len(faults) > _FAULTS_SHOWN:
        cause += f" ({len(faults):,} bad rows in all)"
    return InputError(cause, _REMEDY, file=path, place=f"line {first_line}")
