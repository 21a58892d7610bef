"""The JSON records in files, folders and archives, each with its place. Large files stream."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from samewise.errors import InputError
from samewise.vulns.archives import Document, documents, noting_damage, rejoined, within_limit
from samewise.vulns.archives import Paths as Paths
from samewise.vulns.report import Problem

_ENVELOPES = ("CVE_Items", "vulns", "reports", "vulnerabilities")
_NVD_FEED = re.compile(rb'\s*\{[^{\[]*"(?:NVD_CVE|CVE_data_type)"[^{\[]*"(vulnerabilities|CVE_Items)"\s*:\s*\[')
_FIRST_LINE = 32 << 20  # bytes looked at to tell JSON Lines from one large document


class Record(NamedTuple):
    value: dict[str, Any]
    file: str
    place: str


def json_records(paths: Paths, problems: list[Problem]) -> Iterator[Record]:
    """Every JSON object under the paths, with lists and NVD's envelopes opened. What is broken joins `problems`."""
    for document in documents(paths, problems):
        with noting_damage(document.name, problems):
            yield from records_of(document, problems)


def records_of(document: Document, problems: list[Problem], encoding: str | None = None) -> Iterator[Record]:
    """The objects of a JSON or JSON Lines document."""
    for value, place in _values(document, problems, encoding):
        items = _items(value)
        places = [place] if items is None else (f"{place}, record {n}".lstrip(", ") for n in range(1, len(items) + 1))
        for item, where in zip([value] if items is None else items, places, strict=True):
            if isinstance(item, dict):
                yield Record(item, document.name, where)
            else:
                problems.append(Problem(document.name, where, "is not a JSON object. Write a record as {...}."))


def _values(document: Document, problems: list[Problem], encoding: str | None) -> Iterator[tuple[Any, str]]:
    """JSON Lines and NVD's feeds stream. Anything else is one value or, failing that, objects that start a line."""
    first = document.stream.readline(_FIRST_LINE)
    pieces: Iterable[tuple[int, bytes]]
    if (value := _parsed(first)) is not None:
        yield value, "line 1"
        pieces = enumerate(document.lines(), 2)
    elif feed := _NVD_FEED.match(document.head):
        yield from _feed_items(document, first, feed[1].decode())
        return
    else:
        data = within_limit(first + document.read())
        if (value := _parsed(data)) is None:
            value = _parsed(data := _as_utf8(data, document, encoding))
        if value is not None:
            yield value, ""
            return
        pieces = _line_starting_objects(data)
    for number, piece in pieces:
        try:
            if (value := _parsed(piece)) is not None:
                yield value, f"line {number}"
            elif piece.strip():
                yield orjson.loads(_as_utf8(piece, document, encoding)), f"line {number}"
        except orjson.JSONDecodeError as error:
            line = number + min(error.lineno - 1, piece.rstrip().count(b"\n"))
            cause = "is nested more than 1,024 levels deep" if "depth" in error.msg else "is not valid JSON"
            problems.append(Problem(document.name, f"line {line}", f"{cause} ({error.msg}). Mend it, or get it again."))
        except InputError as error:
            problems.append(Problem(document.name, f"line {number}", f"{error.cause}. {error.remedy}"))


def _feed_items(document: Document, first: bytes, key: str) -> Iterator[tuple[Any, str]]:
    """Parsed whole, a year of NVD would take gigabytes."""
    import ijson

    number = 0
    try:
        items = ijson.items(rejoined(first, document.stream), f"{key}.item", use_float=True, multiple_values=True)
        for number, item in enumerate(items, 1):
            yield item, f"record {number}"
    except (ijson.JSONError, UnicodeError) as error:
        cause = "is cut off or not valid JSON from here on"
        raise InputError(cause, "Get a fresh copy.", place=f"record {number + 1}") from error


def _parsed(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return None


def _as_utf8(raw: bytes, document: Document, encoding: str | None) -> bytes:
    from samewise.readers.streams import decode

    return decode(raw, document.name, encoding).encode()


def _line_starting_objects(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The lines of JSON Lines, or the indented objects that a program printed one after the other."""
    is_lines = re.search(rb"(?m)^\{.*\}\s*$", data) is not None
    number = 1
    for piece in data.splitlines(keepends=True) if is_lines else re.split(rb"(?m)^(?=\{)", data):
        yield number, piece.rstrip().removesuffix(b",") if is_lines else piece
        number += piece.count(b"\n")


def _items(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and "document" not in value and "id" not in value:
        value = next((value[key] for key in _ENVELOPES if key in value), None)
    return value if isinstance(value, list) else None
