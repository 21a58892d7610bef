"""Finding a table's header among its first rows, below any titles, or finding that it has none."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

HEAD_ROWS = 200
"""How many rows are looked at to find the separator and the header."""

Cells = Sequence[str | None]

_ROWS_COMPARED, _COLUMNS_COMPARED = 30, 100
_COLUMN_WORD = re.compile(
    r"(\w+ ){0,2}(id|name|code|date|number|no|type|title|address|e ?mail|phone|url|key|label|description)"
    r"|(first|last|sur|full|nick|user|vor|nach)name|company|organi[sz]ation|customer|supplier|vendor|brand|product"
    r"|author|person|contact|client|place|street|city|town|state|country|zip|postcode|price|amount|year|value|status|category|sku|notes?"
    r"|firma|kunde|ort|stadt|land|stra(ss|ß)e|plz|nr|datum|nom|prénom|ville|pays|adresse|nombre|ciudad|país|nome|naam"
)
_TITLE = re.compile(r"\S\s|report|list|export|overview|table|data|sheet", re.IGNORECASE)
_NOTE = re.compile(r"# |```|sep=", re.IGNORECASE)
_MAIL_OR_LINK = re.compile(r"[^@\s]+(@)[^@\s]+\.\w+|\w+(://)\S+")
_YEAR = re.compile(r"(19|20)\d\d")


class Header(NamedTuple):
    first: int  # the table's first row
    exists: bool  # or else that row is a record
    is_sure: bool  # a header in doubt is named in the summary, and so is one that is surely missing


def find_header(rows: Sequence[Cells]) -> Header:
    """`rows` hold trimmed cells, and empty rows are among them. A row that could be a record is never a title."""
    filled = [sum(map(bool, row)) for row in rows]
    used = [n for n, count in enumerate(filled) if count]
    counts = sorted(count for count in filled if count > 1) or [1]
    usual = counts[len(counts) // 2]
    while len(used) > 1 and _is_note(rows[used[0]], len(rows[used[-1]])):
        used.pop(0)
    if not used:
        return Header(0, True, False)
    full = next((n for n in used if filled[n] >= usual), used[-1])
    above, below = [n for n in used if n <= full], [n for n in used if n > full]
    if below and below[0] > full + 1 and names_columns(rows[below[0]]) and not names_columns(rows[full]):
        above.append(full := below.pop(0))

    def stands_apart(n: int) -> bool:
        return n < full and (not filled[n + 1] or len(rows[n]) < len(rows[full]))

    def could_be_title(n: int) -> bool:
        return stands_apart(n) or (n < full and filled[n] == 1 and any(map(_TITLE.search, filter(None, rows[n]))))

    signs = {n: _signs(rows[n], [] if could_be_title(n) else [rows[m] for m in below]) for n in above}
    scores = {n: sum(signs[n]) - could_be_title(n) / 2 for n in above}
    best = max(above, key=lambda n: (scores[n], filled[n] * (scores[n] > 0), -n))
    if scores[best] > 0 or scores[full] >= 0:
        return Header(best, True, scores[best] > 0 and min(signs[best]) >= 0)
    return Header(next(n for n in above if not stands_apart(n)), False, True)


def _signs(row: Cells, below: Sequence[Cells]) -> list[int]:
    """For each cell, how much it speaks for a header (above 0) or for a record (below 0)."""
    others = [other for other in below[:_ROWS_COMPARED] if list(other) != list(row)]
    # Years, and the positions by which programs name columns, are names although they are numbers.
    years = [cell for cell in row if cell and _YEAR.fullmatch(cell)]
    names = years if len(years) > 1 and years == sorted(set(years)) else []
    if len(row) > 1 and [cell for cell in row if cell] == [str(n) for n in range(sum(map(bool, row)))]:
        return [1]
    signs = []
    for number, cell in enumerate(row[:_COLUMNS_COMPARED]):
        if cell and cell not in names:
            signs.append(_sign(cell, [value for other in others if number < len(other) and (value := other[number])]))
    if not any(signs) and len(others) < len(below[:_ROWS_COMPARED]):
        return [-1]  # it stands again below, and may be the very duplicate that is looked for
    return signs or [0]


def _sign(cell: str, column: list[str]) -> int:
    shape, shapes = _shape(cell), [_shape(value) for value in column]
    if shape == "@" or (shape == "://" and shape in shapes):  # a column may be named by a property's IRI
        return -2
    if cell in column or (shape and 2 * shapes.count(shape) >= len(shapes) > 0):
        return -1
    if names_columns([cell]):
        return _COLUMNS_COMPARED if cell.lower() == "id" else 2
    is_word_above_codes = not shape and 2 * shapes.count("") < len(shapes)
    return int(is_word_above_codes or (cell.islower() and 2 * sum(map(str.islower, column)) < len(column)))


def _shape(cell: str) -> str:
    """What the values of a column of numbers, dates, codes or addresses have in common. Words have no shape."""
    if found := _MAIL_OR_LINK.fullmatch(cell := cell[:200]):
        return found[1] or found[2]
    return re.sub(r"\d+(\.\d+)?", "9", cell) if re.search(r"\d", cell) else ""


def names_columns(row: Cells) -> bool:
    words = (re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", cell[:80]).strip().lower() for cell in row if cell)
    return any(map(_COLUMN_WORD.fullmatch, words))


def _is_note(row: Cells, width: int) -> bool:
    """A comment, a mark that some program leaves, or a label with its value."""
    cells = [cell for cell in row if cell]
    if cells[0].endswith(":"):
        return len(cells) <= 2 and width > 1 and not (cells[1:] and cells[1].endswith(":"))
    return bool(_NOTE.match(cells[0])) and (len(cells) == 1 or len(row) != width)
