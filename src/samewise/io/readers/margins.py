"""Telling a table's records from what people put around them. Every other row is named, and doubt keeps a row."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.io.readers.grid import Grid, Row
from samewise.io.readers.headers import HEAD_ROWS, Header, find_header
from samewise.io.readers.table import EMPTY, Table, check_shape, column_names
from samewise.io.writers.spreadsheet import unguard_table

TOTALS = "totals"

_UNIT = re.compile(
    r"\(.{1,12}\)|\[.{1,12}\]|(in )?([-–$€£¥%‰#]|°[CF]?|[kmµc]?[gmlsWVA][h23²³]?(/[hs])?|[kMG](Wh?|B|Hz)|t|h|oz|lbs?"
    r"|ft|in|mi|min|pcs|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|(?i:years|months|days|hours|percent))"
)
_TOTAL = re.compile(
    r"((grand |sub-? ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale|合計|合计)"
    r"(\W*|:? ?\(?(?P<count>\d+)( \w+)?\)?)",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"```$|[#*©†] |\(?\d+ (rows|records)\b|(sources?|notes?|remarks?|quelle|stand)\s*:|page \d|end of (report|file)"
    r"|(generated|exported|printed|created|updated|last updated)( on| at| by| from| with|:| \d)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?[$€£¥]? ?\d[\d.,．，' \xa0\u202f]*[$€£¥%]?")


def header_of(grid: Grid) -> Header:
    top = int(np.argmax(grid.reaches > 0))
    header = find_header(grid[top : top + HEAD_ROWS].rows())
    return header._replace(first=top + header.first)


def tabulate(grid: Grid, header: Header, least: int = 0) -> Table:
    """The records of a grid, and what became of each other row.

    A row of fewer than `least` cells is a fault. Without `least`, only a last one is where the file seems cut off.
    """
    titles, body = grid[: header.first], grid[header.first + header.exists :]
    names = grid[header.first : header.first + 1].rows()[0]
    if not header.exists:
        names = [None] * max(len(names), int(np.median(body.widths[:HEAD_ROWS])))
    check_shape(grid.name, len(body), len(names))
    skipped = {
        "above the table": titles.lines[titles.reaches > 0],
        EMPTY: np.append(titles.lines[titles.reaches == 0], body.lines[body.reaches == 0]),
    }
    body = body[body.reaches > 0]
    if header.exists:  # it stands again where exports were joined end to end
        again = body.equal_to(names)
        skipped["the header again"], body = body.lines[again], body[~again]
    remarks = _remarks_below(body, len(names))
    skipped["a remark below the table"], body = body.lines[len(body) - remarks :], body[: len(body) - remarks]
    if header.exists and _starts_with_units(body):
        skipped["units"], body = body.lines[:1], body[1:]
    if _ends_with_totals(body):
        skipped[TOTALS], body = body.lines[-1:], body[:-1]
    faults = dict(_faults(body, len(names), least, body.lines[-1:].tolist() == grid.lines[-1:].tolist()))
    if header.exists and (fault := grid.faults.get(int(grid.lines[header.first]))):
        raise fault
    body = body[~np.isin(body.lines, list(faults))]

    columns = {name: body.column(n) for n, name in enumerate(column_names(names))}
    used = {name: cells for given, (name, cells) in zip(names, columns.items(), strict=True) if given or cells.count()}
    cells = pl.DataFrame(used)
    if grid.unit == "line" and grid.cells.str.starts_with("'").any():
        cells = unguard_table(cells)
    return Table(
        grid.name,
        cells,
        pl.Series("line", body.lines),
        grid.unit,
        sheet=grid.sheet,
        has_header=header.exists,
        skipped={reason: lines for reason, lines in skipped.items() if len(lines)},
        faults=faults,
        remarks=(*grid.remarks, *_on_header(grid, header, names)),
    )


def labels_totals(row: Row) -> bool:
    """It starts with a word such as Total, and has only numbers after that."""
    label, *others = filter(None, row)
    return bool(_TOTAL.fullmatch(label)) and all(map(_NUMBER.fullmatch, others))


def _on_header(grid: Grid, header: Header, names: Row) -> Iterator[str]:
    place = f"{grid.unit} {grid.lines[header.first]}"
    if not header.exists and header.is_sure:
        yield f"{place} reads as a record and not as a header, so the columns are named by their positions."
    elif header.exists and not header.is_sure:
        shown = ", ".join(filter(None, names))
        shown = shown if len(shown) <= 60 else f"{shown[:59]}…"
        yield f"{place} ({shown}) was taken as the header. If it is a record, add a header."


def _faults(body: Grid, width: int, least: int, ends_file: bool) -> Iterator[tuple[int, InputError]]:
    def fault(row: int, cause: str, remedy: str) -> tuple[int, InputError]:
        line = int(body.lines[row])
        return line, InputError(cause, remedy, file=body.name, place=f"{body.unit} {line}")

    for row in np.flatnonzero((body.reaches > width) | (body.widths < least)).tolist():
        remedy = "Put quotes around a cell that holds the separator, or name every column in the header."
        cause = f"this row has {body.widths[row]} cells, but the first has {width}"
        yield fault(row, cause, remedy if body.widths[row] > width else "Mend its separators or quotes.")
    if (
        ends_file
        and body.is_unfinished
        and not least
        and np.flatnonzero(body.widths < width)[:1].tolist() == [len(body) - 1]
    ):
        cause = "the file is cut off: it ends in the middle of this row"
        yield fault(-1, cause, "Export it again or, if the row is whole, end it with a line break.")
    for row in np.flatnonzero(np.isin(body.lines, list(body.faults))).tolist():
        error = body.faults[int(body.lines[row])]
        yield int(body.lines[row]), error
        # The further lines of a cell whose quotes are broken are no records.
        while (row := row + 1) < len(body) and body.widths[row] < width and int(body.lines[row]) not in body.faults:
            yield int(body.lines[row]), error


def _remarks_below(body: Grid, width: int) -> int:
    """How many of the last rows are worded as remarks. In a narrow table, an empty line must set them apart."""
    count = apart = 0
    while count + 1 < min(len(body), HEAD_ROWS):
        last = len(body) - count - 1
        first, *others = body[last : last + 1].rows()[0]
        if not (first and _REMARK.match(first)) or (any(others) and len(others) + 1 >= width):
            break
        count += 1
        if width > 2 or first == "```" or body.lines[last] > body.lines[last - 1] + 1:
            apart = count
    return apart


def _starts_with_units(body: Grid) -> bool:
    """The first row holds nothing but units such as kg, each at the top of a column of numbers."""
    if len(body) < 2 or not all(_UNIT.fullmatch(cell) for cell in body[:1].rows()[0] if cell):
        return False
    columns = (body[1:HEAD_ROWS].column(n).drop_nulls() for n, cell in enumerate(body[:1].rows()[0]) if cell)
    return all(len(column) and all(map(_NUMBER.fullmatch, column)) for column in columns)


def _ends_with_totals(body: Grid) -> bool:
    """Total is also a company, so each of its numbers has to follow from the rows above."""
    if len(body) < 3 or not labels_totals(row := body[-1:].rows()[0]):
        return False
    (_, label), *totals = ((n, cell) for n, cell in enumerate(row) if cell)
    if not totals:
        return str(len(body) - 1) in re.findall(r"\d+", label)
    relations = [_relations(total, body[:-1].column(n)) for n, total in totals]
    return all(relations) and any("sum" in found for found in relations)


def _relations(total: str, column: pl.Series) -> set[str]:
    """What the number is to its column, with a decimal point or a decimal comma. Words sum up to their count."""
    found = set()
    for point in ".,":
        texts = pl.concat([column, pl.Series([total])]).str.replace_all(rf"[^\d{point}-]", "")
        numbers = texts.str.replace(",", ".").cast(pl.Float64, strict=False)
        if (given := numbers[-1]) is None:
            continue
        whole, count = numbers[:-1].sum(), column.count()
        is_text = 2 * column.str.contains(r"\p{L}").sum() > count
        results = {"sum": count if is_text else whole, "count": len(column), "mean": whole / max(count, 1)}
        rounding = 10.0 ** -len(texts[-1].partition(point)[2]) / 2
        found |= {name for name, result in results.items() if math.isclose(given, result, abs_tol=rounding)}
    return found
