"""Which separator a delimited text has, judged by its first rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from samewise.io.readers.headers import HEAD_ROWS, Header, find_header, names_columns

SEPARATORS = ",\t;|"

_DECLARED = re.compile(r'"?sep=([ -!#-~\t])"?[,;\t]*[\r\n]', re.IGNORECASE)
_SAMPLE_CHARACTERS = 2**18
_NEVER_IN_TEXT = "\x1f"


class Dialect(NamedTuple):
    separator: str
    width: int  # of the header
    is_spaced: bool  # a blank follows the header's separators, so that a blank does not mark them as punctuation

    @classmethod
    def of(cls, separator: str, header: list[str]) -> Dialect:
        return cls(separator, len(header), separator not in ",;" or any(cell[:1] == " " for cell in header[1:]))


def find_dialect(text: str, default: str) -> Dialect:
    """The separator that splits the most rows, and those most evenly. A list may have none, and commas in its text."""
    declared = _DECLARED.match(text)
    choices = {mark: head_rows(text, mark) for mark in (declared[1] if declared else default + SEPARATORS)}
    separator = max(choices, key=lambda mark: _merit(choices[mark], mark, default))
    rows = choices[separator]
    header = find_header([[cell.strip() for cell in row] for row in rows])
    if _is_list(rows, header):
        return Dialect(_NEVER_IN_TEXT, 1, True)
    return Dialect.of(separator, rows[header.first] if rows else [])


def head_rows(text: str, separator: str) -> list[list[str]]:
    """The first rows, roughly: their cells keep the blanks and some of the quotes around them."""
    sample, rows = text[:_SAMPLE_CHARACTERS], list[list[str]]()
    # The blank after a separator stays, but must not hide the quote behind it.
    spaced = re.sub(f'({re.escape(separator)})( +)"', r'\1"\2', sample)
    with suppress(csv.Error):
        rows += islice(csv.reader(io.StringIO(spaced, newline=""), delimiter=separator), HEAD_ROWS)
    return rows[:-1] if len(sample) < len(text) and len(rows) > 2 else rows  # the sample may end within its last


def _is_list(rows: list[list[str]], header: Header) -> bool:
    """Few of the rows are split, or they are split as prose is. One sign is enough if the first row is whole."""
    if not (filled := [row for row in rows if "".join(row).strip()]):
        return False
    top, names = filled[0], rows[header.first]
    split = [row for row in filled if len(row) > 1]
    is_rare = 2 * len(split) <= len(filled)
    is_prose = 2 * sum(all(cell[:1] == " " for cell in row[1:]) for row in split) > len(split)
    if len(names) > 1 and header.exists and header.is_sure:  # then it is a table, unless the top row heads a list
        is_heading = len(top) == 1 and (names_columns(top) or " " not in top[0].strip())
        return is_prose and is_heading and not all(names_columns([name]) for name in names)
    return (is_rare and is_prose) if len(top) > 1 else (is_rare or is_prose)


def _merit(rows: list[list[str]], separator: str, default: str) -> tuple[float, bool, float, int]:
    widths = [len(row) for row in rows if "".join(row).strip(SEPARATORS + " ")]
    first = next((n for n, width in enumerate(widths) if width > 1), None)
    if first is None:
        return 0, False, 0, 0
    table = widths[first:]
    width, count = Counter(width for width in table if width > 1).most_common(1)[0]
    if 2 * sum(width > 1 for width in table) <= len(table) or (separator != default and len(table) < first):
        return 0, False, 0, 0
    return sum(width > 1 for width in widths) / len(widths), separator == "\t", count / len(widths), width
