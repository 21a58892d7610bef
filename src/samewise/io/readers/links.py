"""Seeds, gold and links, from any format, into one frame of pairs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl

from samewise.core.errors import InputError, shown_name
from samewise.core.files import FilePath
from samewise.io.readers.cells import frame_table, is_frame, record_table
from samewise.io.readers.delimited import delimited_grid
from samewise.io.readers.grid import Grid
from samewise.io.readers.headers import Header
from samewise.io.readers.margins import header_of, tabulate
from samewise.io.readers.rdf import SYNTAXES, document_statements, read_document, read_statements
from samewise.io.readers.streams import format_suffix, read_text
from samewise.io.readers.table import Table, column_names
from samewise.io.readers.tables import JSON_SUFFIXES, is_binary_table, read_rows

Known = Callable[[str], bool]

_HEADER_WORD = re.compile(
    r"(?i:(^|[\W_])(ids?|left|right|source|target|src|tgt|uri|iri|key|entity|subject|object)(_?[12]$|$|[\W_]\D))"
    r"|^id[A-Z]|[a-z](Id|ID)$"
)
_SPACED_PAIRS = re.compile(r'(?:[^\s,;|"]++ ++[^\s,;|"]++ *+(?:[\r\n]++|\Z))++')
_ROWS_COMPARED = 1000
_DECISIONS = ["match", "review", "no"]


def read_links(
    source: Any, *, encoding: str | None = None, known: Known | None = None, notes: list[str] | None = None
) -> pl.DataFrame:
    """Pairs from a path, a frame or an iterable of (left, right), in the source's order.

    The columns are `left`, `right` and `line`, and then `rank`, `confidence` and `decision` where the source has them.
    `right` is null where a row says that its left entity has no partner. `known` says whether an id names an entity
    of either side, which settles whether a first row is a header. `notes` gains those of the lines that were skipped.
    """
    if is_frame(source):
        table = frame_table(source, "the frame of links")
    elif isinstance(source, str | PathLike):
        table = _read_path(source, encoding, known)
    else:
        table = _listed_pairs(source)
    if notes is not None:
        notes += table.notes
    return _links(table)


def _read_path(path: FilePath, encoding: str | None, known: Known | None) -> Table:
    from samewise.io.readers import mappings  # reading a graph need not load the XML and RDF libraries

    is_binary = is_binary_table(path)
    suffix = "" if is_binary else format_suffix(path)
    if SYNTAXES.get(suffix) == "RDF/XML":
        text, syntax = read_document(path, encoding)
        cells = mappings.alignment_pairs(text, path) if syntax == "RDF/XML" else None
        return cells or mappings.same_as_pairs([document_statements(text, syntax, path)], path)
    if suffix in SYNTAXES:
        return mappings.same_as_pairs(read_statements(path, encoding), path)
    if is_binary or suffix in JSON_SUFFIXES:
        rows = read_rows(path, encoding)
    elif mappings.is_sssom(text := read_text(path, encoding)):
        return mappings.sssom_pairs(text, path)
    else:
        if _SPACED_PAIRS.fullmatch(text):
            text = re.sub(r"(?<=\S) +(?=\S)", "\t", text)
        rows = delimited_grid(text, shown_name(path))
    if isinstance(rows, Table):
        return rows
    first = header_of(rows).first
    if _starts_with_header(rows[first : first + _ROWS_COMPARED], known):
        return tabulate(rows, Header(first, True, True)).whole()
    table = tabulate(rows, Header(first, False, False)).whole()
    names = column_names([""] * table.cells.width)
    return replace(table, cells=pl.DataFrame(dict(zip(names, table.cells, strict=True))))


def _listed_pairs(pairs: object) -> Table:
    remedy = "Pass a path, a data frame, or pairs such as [('a1', 'b7')]."
    if not isinstance(pairs, Iterable):
        raise InputError(f"the links are of the type {type(pairs).__name__}", remedy)
    records = []
    for number, pair in enumerate(pairs.items() if isinstance(pairs, dict) else pairs, 1):
        if isinstance(pair, str | dict) or not isinstance(pair, Iterable) or len(ends := tuple(pair)) != 2:
            raise InputError(f"link {number} is not a pair of ids", remedy)
        records.append(dict(zip(("left", "right"), ends, strict=True)))
    return record_table(records or [{"left": None, "right": None}], "the list of links")


def _starts_with_header(rows: Grid, known: Known | None) -> bool:
    top = rows[:1].rows()[0]
    if {"left", "right"} <= {cell.casefold() for cell in top if cell}:
        return True
    columns = [rows.column(n).drop_nulls() for n in [n for n, cell in enumerate(top) if cell][:2]]
    first = [column[0] for column in columns]
    if (known and any(map(known, first))) or any(map(_starts_with_id, columns)):
        return False
    if all(map(_HEADER_WORD.search, first)) or any(map(_starts_with_name, columns)):
        return True
    if any(re.search(r"\d", cell) for cell in first):
        return False
    if known or any(map(_HEADER_WORD.search, first)):
        return True
    cause = f"the first row ({', '.join(first)}) could be a header or a pair"
    raise InputError(
        cause, "Start the file with the header left, right.", file=rows.name, place=f"{rows.unit} {rows.lines[0]}"
    )


def _starts_with_id(column: pl.Series) -> bool:
    """No column is named by a number or an IRI, or as one of its own cells but for the digits."""
    stems = column.str.replace_all(r"\d+", "0")
    return bool(re.fullmatch(r"\d+|_:.*|\w+://.*|urn:.*", column[0])) or stems[0] in stems[1:]


def _starts_with_name(column: pl.Series) -> bool:
    """A name stands out if it is words alone, and every id below it holds a digit or is a path."""
    is_code = column.str.contains(r"[\d/:]")
    return len(is_code) > 1 and not is_code[0] and is_code[1:].all()


def _links(table: Table) -> pl.DataFrame:
    left, right = _pair_columns(table)
    if table.column("verdict"):
        cause = "holds verdicts, not all of which are links"
        raise InputError(cause, "Pass it with --decisions, or keep only the pairs.", file=table.name)
    if any(table.cells[name].dtype != pl.String for name in (left, right)):
        raise InputError("a cell holds several ids", "Write one pair a row.", file=table.name)
    links = pl.DataFrame({"left": table.cells[left], "right": table.cells[right]})
    links = links.with_columns(line=table.lines if table.unit in ("line", "row") else pl.lit(None, pl.Int64))
    if len(missing := links["left"].is_null().arg_true()):
        cause, place = "the left id is missing", table.place(missing[0])
        raise InputError(cause, "Fill it in, or delete the row.", file=table.name, place=place)
    for name in ("rank", "confidence", "decision"):
        if column := table.column(name):
            links = links.with_columns(_typed(table, column, name).alias(name))
    return links


def _pair_columns(table: Table) -> tuple[str, str]:
    for pattern in ("{}", "{}_id", "{} id", "id_{}"):
        left, right = (table.column(pattern.format(side)) for side in ("left", "right"))
        if left and right:
            return left, right
    columns = table.cells.columns
    if len(columns) > 2 and columns[0] == "column 1" and columns[1] != "column 2":  # the index that pandas saves
        columns = columns[1:]
    if len(columns) < 2:
        remedy = "Write a left id and a right id on each line, with a tab or a comma between them."
        raise InputError("has fewer than two columns", remedy, file=table.name)
    return columns[0], columns[1]


def _typed(table: Table, column: str, name: str) -> pl.Series:
    text = table.cells[column]
    if text.dtype != pl.String:
        raise InputError(f"a cell of the column {column!r} holds several values", "Keep one.", file=table.name)
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if name == "rank":
        values, wanted = number.cast(pl.Int32, strict=False), "a whole number from 1"
        is_valid = (values == number) & (values >= 1)
    elif name == "confidence":
        values, wanted = number, "a number from 0 to 1"
        is_valid = values.is_between(0, 1)
    else:
        values, wanted = text.str.to_lowercase(), "match, review or no"
        is_valid = values.is_in(_DECISIONS)
    if len(wrong := (text.is_not_null() & ~is_valid.fill_null(False)).arg_true()):
        cause, place = f"the {name} is {text[wrong[0]][:80]!r}", table.place(wrong[0])
        raise InputError(cause, f"Write {wanted}, or rename the column.", file=table.name, place=place)
    return values
