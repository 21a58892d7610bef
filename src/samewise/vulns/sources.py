"""The JSON records in files, folders and archives, each with its place. Large files stream."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson

from samewise.core.errors import InputError
from samewise.vulns.archives import Document, Paths, documents, noting_damage, within_limit
from samewise.vulns.report import Problem
from samewise.vulns.scanning import items_as_lines

_ENVELOPES = ("CVE_Items", "vulns", "reports", "vulnerabilities")
# Tools name themselves and their target beside such a list, while a page of records only counts and dates itself.
_PAGING = re.compile(r"CVE_data_\w+|format|version|.*(?:page|index|total|count|next|time|date).*", re.IGNORECASE)
_NVD_FEED = re.compile(rb'\s*\{[^{\[]*"(?:NVD_CVE|CVE_data_type)"[^{\[]*"(?:vulnerabilities|CVE_Items)"\s*:\s*\[')
_NEWLINE = b"\n"
_FIRST_LINE = 32 << 20  # bytes looked at to tell JSON Lines from one large document


class Record(NamedTuple):
    value: dict[str, Any]
    file: str
    place: str


class Lines(NamedTuple):
    """Some whole lines of a document, each of which should hold one JSON value."""

    data: bytes
    file: str
    first: int
    unit: str = "line"  # or "record", for the items of a feed
    encoding: str | None = None

    def line(self, at: int, start: int, end: int) -> Lines:
        return self._replace(data=self.data[start:end], first=self.first + at)

    def records(self, problems: list[Problem]) -> Iterator[Record]:
        return self.parsed(enumerate(self.data.split(b"\n"), self.first), problems)

    def parsed(self, pieces: Iterable[tuple[int, bytes]], problems: list[Problem]) -> Iterator[Record]:
        for number, piece in pieces:
            try:
                if (value := _parsed(piece)) is None and piece.strip():
                    value = orjson.loads(_as_utf8(piece, self.file, self.encoding))
                if value is not None or piece.strip():
                    yield from _records(value, self.file, f"{self.unit} {number}", problems)
            except orjson.JSONDecodeError as error:
                place = f"{self.unit} {number + min(error.lineno - 1, piece.rstrip().count(_NEWLINE))}"
                cause = "is nested more than 1,024 levels deep" if "depth" in error.msg else "is not valid JSON"
                problems.append(Problem(self.file, place, f"{cause} ({error.msg}). Mend it, or get it again."))
            except InputError as error:
                problems.append(Problem(self.file, f"{self.unit} {number}", f"{error.cause}. {error.remedy}"))


def json_records(paths: Paths, problems: list[Problem]) -> Iterator[Record]:
    """Every JSON object under the paths, with lists and NVD's envelopes opened. What is broken joins `problems`."""
    return _flattened(json_parts(paths, problems), problems)


def json_parts(paths: Paths, problems: list[Problem]) -> Iterator[Record | Lines]:
    """The same, but with what streams left unparsed."""
    for document in documents(paths, problems):
        with noting_damage(document.name, problems):
            yield from document_parts(document, problems, None)


def records_of(document: Document, problems: list[Problem], encoding: str | None = None) -> Iterator[Record]:
    """The objects of a JSON or JSON Lines document."""
    return _flattened(document_parts(document, problems, encoding), problems)


def _flattened(parts: Iterable[Record | Lines], problems: list[Problem]) -> Iterator[Record]:
    for part in parts:
        yield from part.records(problems) if isinstance(part, Lines) else [part]


def _records(value: Any, file: str, place: str, problems: list[Problem]) -> Iterator[Record]:
    items = _items(value)
    places = [place] if items is None else (f"{place}, record {n}".lstrip(", ") for n in range(1, len(items) + 1))
    for item, where in zip([value] if items is None else items, places, strict=True):
        if isinstance(item, dict):
            yield Record(item, file, where)
        else:
            problems.append(Problem(file, where, "is not a JSON object. Write a record as {...}."))


def document_parts(document: Document, problems: list[Problem], encoding: str | None) -> Iterator[Record | Lines]:
    """JSON Lines and NVD's feeds stream. Anything else is one value or, failing that, objects that start a line."""
    first, name = document.stream.readline(_FIRST_LINE), document.name
    if _NVD_FEED.match(document.head):
        yield from _feed_items(document, first)
    elif (value := _parsed(first)) is not None:
        yield from _records(value, name, "line 1", problems)
        yield from _later_lines(document, encoding)
    else:
        data = within_limit(first + document.read())
        if (value := _parsed(data)) is None:
            value = _parsed(data := _as_utf8(data, name, encoding))
        if value is not None:
            yield from _records(value, name, "", problems)
        else:
            yield from Lines(data, name, 1, encoding=encoding).parsed(_line_starting_objects(data), problems)


def _later_lines(document: Document, encoding: str | None) -> Iterator[Lines]:
    number, begun = 2, bytearray()
    for block in document.blocks():
        if end := block.rfind(_NEWLINE) + 1:
            yield Lines(bytes(begun) + block[:end], document.name, number, encoding=encoding)
            number, begun = number + _count_lines(block), bytearray()
        begun += block[end:]
        within_limit(begun)
    if begun:
        yield Lines(bytes(begun), document.name, number, encoding=encoding)


def _feed_items(document: Document, first: bytes) -> Iterator[Lines]:
    """Parsed whole, a year of NVD would take gigabytes. Several feeds may follow each other."""
    number, rest, inside = 1, b"]}", False
    for block in chain([first], document.blocks()):
        rest += block
        while inside or (feed := _NVD_FEED.match(rest, rest.find(b"}") + 1)):
            lines, rest = items_as_lines(rest if inside or not feed else rest[feed.end() :])
            yield Lines(lines, document.name, number, "record")
            number += _count_lines(lines)
            if inside := not rest.startswith(b"]"):
                break
        if len(rest) > _FIRST_LINE:
            break
    if inside or not re.fullmatch(rb"[^}]*}\s*", rest):
        raise InputError("is cut off or not valid JSON from here on", "Get a fresh copy.", place=f"record {number}")


def _count_lines(data: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    text, step = np.frombuffer(data, np.uint8), 1 << 18
    return sum(int(np.count_nonzero(text[at : at + step] == _NEWLINE[0])) for at in range(0, len(text), step))


def _parsed(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return None


def _as_utf8(raw: bytes, file: str, encoding: str | None) -> bytes:
    from samewise.io.readers.streams import decode

    return decode(raw, file, encoding).encode()


def _line_starting_objects(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The lines of JSON Lines, or the indented objects that a program printed one after the other."""
    is_lines = re.search(rb"(?m)^\{.*\}\s*$", data) is not None
    number = 1
    for piece in data.splitlines(keepends=True) if is_lines else re.split(rb"(?m)^(?=\{)", data):
        yield number, piece.rstrip().removesuffix(b",") if is_lines else piece
        number += piece.count(b"\n")


def _items(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and (key := next((key for key in _ENVELOPES if key in value), None)):
        others = ((name, other) for name, other in value.items() if name != key)
        is_page = all(_PAGING.fullmatch(name) and not isinstance(other, dict | list) for name, other in others)
        if is_page or _holds_cves(value[key]):
            value = value[key]
    return value if isinstance(value, list) else None


def _holds_cves(items: Any) -> bool:
    first = items[0] if isinstance(items, list) and items else None
    return isinstance(first, dict) and isinstance(first.get("cve"), dict)
