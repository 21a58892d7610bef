"""JSON Lines, and JSON arrays of objects, into a Table."""

from __future__ import annotations

import json
import re
from typing import Any

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.cells import record_table
from samewise.io.readers.nesting import check_json_nesting
from samewise.io.readers.streams import empty_file, format_suffix
from samewise.io.readers.table import Table

# Numbers keep their digits, which a float would not do for a long id.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None, strict=False
)
_NEXT_OBJECT = re.compile(r"}\s*[\r\n]\{")
_REMEDY = "Write one JSON object a line, or one array of objects."


def json_table(text: str, path: FilePath) -> Table:
    if not text.strip():
        raise empty_file(path)
    if text.lstrip().startswith("[") or (format_suffix(path) == ".json" and not _NEXT_OBJECT.search(text)):
        records = _records_in(_parsed(text, path, 1))
        for number, record in enumerate(records, 1):
            _check_is_object(record, path, f"record {number}")
        return record_table(records, path)
    lines = {number: line for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1) if line.strip()}
    records = [_parsed(line, path, number) for number, line in lines.items()]
    for number, record in zip(lines, records, strict=True):
        _check_is_object(record, path, f"line {number}")
    return record_table(records, path, list(lines))


def _records_in(document: Any) -> list[Any]:
    """An array's items, also where an object wraps it, as web services do: {"count": 2, "data": [...]}."""
    if isinstance(document, list):
        return document
    values = document.values() if isinstance(document, dict) else ()
    arrays = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    return arrays[0] if len(arrays) == 1 else [document]


def _parsed(text: str, path: FilePath, line: int) -> Any:
    check_json_nesting(text, path, f"line {line}")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = f"the JSON is cut off or malformed at character {error.colno}: {error.msg.removesuffix(' at').lower()}"
        raise InputError(cause, _REMEDY, file=path, place=f"line {line + error.lineno - 1}") from error


def _check_is_object(record: object, path: FilePath, place: str) -> None:
    if not isinstance(record, dict):
        raise InputError("this is not a JSON object", _REMEDY, file=path, place=place)
