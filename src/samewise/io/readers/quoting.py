"""Cutting delimited text into rows with their line numbers, and putting their quotes as RFC 4180 has them."""

from __future__ import annotations

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.blocks import SLICE
from samewise.io.readers.dialects import Dialect
from samewise.io.readers.grid import Numbers
from samewise.io.readers.table import spelled_lines

_BREAK = r"\r\n|\r|\n"
_QUOTED = r'"(?:[^"]|"")*"'
_TAKEN_APART = -1  # in the place of a row's count of line breaks


def cut_rows(text: str, dialect: Dialect, first_line: int) -> tuple[pl.DataFrame, list[int], tuple[str, ...]]:
    """Each row's `text` and `line`; the lines on which a quote is not closed; and remarks for the summary."""
    strict = _strict_rows(text, dialect.separator)
    rows = _loose_rows(text, dialect.separator) if strict is None else strict
    rows, remarks = _without_stray_quotes(rows.with_columns(pl.col("line") + first_line), dialect)
    if strict is None or remarks:
        return *_well_quoted(rows, dialect.separator), remarks
    return rows, [], remarks


def _strict_rows(text: str, separator: str) -> pl.DataFrame | None:
    """The text of each row, its first line from 0 and its line breaks, if all quotes are as the parser needs them."""
    raw = text.rstrip("\r\n").encode()
    data = np.frombuffer(raw, np.uint8)
    quotes, feeds, returns = (_places(data, byte) for byte in b'"\n\r')
    if not raw or len(quotes) % 2 or (data[returns + 1] != ord("\n")).any():
        return None
    feeds = np.append(feeds, len(raw))
    ending = np.flatnonzero(quotes.searchsorted(feeds) % 2 == 0)
    ends, lines = feeds[ending], np.append(0, ending[:-1] + 1)
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends - starts - (data[ends - 1] == ord("\r"))
    cut = pl.lit(pl.Series([raw])).first().bin.slice(pl.Series(starts), pl.Series(lengths))
    rows = pl.select(text=cut.cast(pl.String), line=pl.Series(lines), breaks=pl.Series(ending - lines))
    quoted = np.flatnonzero(np.diff(quotes.searchsorted(ends), prepend=0))
    return rows if _is_strict(rows["text"].gather(quoted), separator).all() else None


def _places(data: NDArray[np.uint8], byte: int) -> Numbers:
    starts = range(0, len(data) + 1, SLICE)
    return np.concatenate([np.flatnonzero(data[start : start + SLICE] == byte) + start for start in starts])


def _loose_rows(text: str, separator: str) -> pl.DataFrame:
    """The same for any text, but slower. A quote that closes no cell opens none."""
    mark = _escaped(separator)
    cell = rf'(?: *{_QUOTED} *| *"(?:[^"\r\n]|"")*"[^"{mark}\r\n][^{mark}\r\n]*|[^{mark}\r\n]*)'
    whole = pl.Series("text", [text]).str.strip_chars_end("\r\n")
    rows = whole.str.extract_all(rf"{cell}(?:{mark}{cell})*(?:{_BREAK}|\z)").explode().str.strip_chars_end("\r\n")
    breaks = rows.str.count_matches(_BREAK).cast(pl.Int64)
    return pl.DataFrame({"text": rows, "line": (breaks + 1).cum_sum() - breaks - 1, "breaks": breaks})


def _without_stray_quotes(rows: pl.DataFrame, dialect: Dialect) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Two stray quotes make one cell of the rows between them. Such a row is taken apart into its lines again."""
    text, line, mark = pl.col("text"), pl.col("line"), _escaped(dialect.separator)
    spanning = rows.filter(pl.col("breaks") > 0).filter(_separators(text, dialect) >= 2 * (dialect.width - 1))
    if spanning.is_empty():
        return rows, ()
    lines = spanning.select(row=line, text=text.str.replace_all(r"\r\n?", "\n").str.split("\n")).explode("text")
    lines = lines.with_columns(
        line=pl.col("row") + pl.int_range(pl.len()).over("row"), breaks=pl.lit(_TAKEN_APART, pl.Int64)
    )
    filled = lines.filter(text.str.strip_chars() != "").with_columns(
        fits=_separators(text.str.replace_all(f'(^|{mark}) *"[^"]*"', "${1}"), dialect) == dialect.width - 1,
        has_id=text.str.contains(rf'^[^"{mark}]*\d[^"{mark}]*{mark}'),
    )
    # Where a row starts with an id, the further lines of an address do not pass for rows.
    is_row = pl.col("fits") & (pl.col("has_id") | ~pl.col("has_id").first())
    # A tight comma in the second line of a note fits a table of two columns by chance.
    signs = is_row.sum() * (dialect.width - 1) + pl.col("has_id").first() + (dialect.separator == "\t")
    found = filled.group_by("row", maintain_order=True).agg(
        is_stray=(is_row.mean() > 0.5) & (signs > 2),
        is_doubtful=(is_row.sum() > 1) | (is_row & (line > line.min()) & (line < line.max())).any(),
    )
    stray, doubtful = found.filter("is_stray")["row"].implode(), found.filter("is_doubtful", ~pl.col("is_stray"))["row"]
    remarks = []
    if (apart := lines.filter(pl.col("row").is_in(stray))).height:
        rows = pl.concat([rows.filter(~line.is_in(stray)), apart.select(rows.columns)]).sort("line")
        place = spelled_lines("line", apart["line"])
        remarks.append(
            f"two quotes span {place}, which look like whole rows and were read so, with the quotes as text."
        )
    if len(doubtful):
        place = spelled_lines("line", doubtful)
        remarks.append(f"a quoted cell from {place} spans what look like whole rows. If they are, remove the quotes.")
    return rows, tuple(remarks)


def _well_quoted(rows: pl.DataFrame, separator: str) -> tuple[pl.DataFrame, list[int]]:
    """The rows as the parser needs them, and the lines of those in which a quote is not closed.

    Blanks before a quote, `12" vinyl` and `"Weird Al" Yankovic` are read as spreadsheets read them.
    """
    mark = _escaped(separator)
    loose = (~_is_strict(rows["text"], separator)).arg_true()
    cell = re.compile(rf'{mark}(?: *"((?:[^"]++|"")*+)")?([^{mark}]*)')
    texts, unclosed = [], []
    for text, line, breaks in rows[loose].iter_rows():
        cells = cell.findall(separator + text)
        texts.append(separator.join('"' + quoted + rest.replace('"', '""') + '"' for quoted, rest in cells))
        if breaks != _TAKEN_APART and any(rest.lstrip(" ").startswith('"') for quoted, rest in cells if not quoted):
            unclosed.append(line)
    return rows.with_columns(rows["text"].scatter(loose, pl.Series(texts, dtype=pl.String))), unclosed


def _is_strict(rows: pl.Series, separator: str) -> pl.Series:
    cell = f'(?:{_QUOTED}|[^"{_escaped(separator)}]*)'
    return rows.str.contains(rf"\A{cell}(?:{_escaped(separator)}{cell})*\z")


def _separators(text: pl.Expr, dialect: Dialect) -> pl.Expr:
    """How many there are, less the commas of prose, which a blank follows."""
    prose = 0 if dialect.is_spaced else text.str.count_matches(dialect.separator + " ", literal=True)
    return text.str.count_matches(dialect.separator, literal=True) - prose


def _escaped(separator: str) -> str:
    return f"\\x{ord(separator):02x}"
