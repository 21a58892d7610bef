"""Limits on JSON and XML, checked before a parser that recurses or expands entities sees the text."""

from __future__ import annotations

import re
from xml.parsers import expat

import numpy as np

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.streams import decode, empty_file, read_bytes

MAX_NESTING = 200
MAX_ENTITY_CHARACTERS = 4096

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']((?!utf)[\w.-]+)""", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>]*\?>")


def check_json_nesting(text: str, path: FilePath, place: str | None = None) -> None:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    brackets = np.frombuffer(re.sub(r"[^\[\]{}]+", "", _JSON_STRING.sub("", text)).encode(), np.uint8)
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise too_deep(path, place)


def too_deep(path: FilePath, place: str | None) -> InputError:
    cause = f"is nested more than {MAX_NESTING} levels deep, which is the limit"
    return InputError(cause, "Export the data in a flatter form.", file=path, place=place)


def read_declared_text(path: FilePath, encoding: str | None = None) -> str:
    """In the encoding that it declares, if it is XML."""
    raw = read_bytes(path)
    declared = _XML_ENCODING.match(raw)
    return decode(raw, path, encoding or (declared[1].decode() if declared else None))


def checked_xml(text: str, path: FilePath) -> str:
    """A well-formed XML document within the limits, as text that no longer declares an encoding."""
    if not text.strip():
        raise empty_file(path)
    text = _XML_DECLARATION.sub(r"\1", text)
    _XmlCheck(path).run(text)
    return text


class _XmlCheck:
    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.depth = 0
        self.entity_sizes: dict[str, int] = {}
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.enter
        self.parser.EndElementHandler = self.leave
        self.parser.EntityDeclHandler = self.declare

    def run(self, text: str) -> None:
        try:
            self.parser.Parse(text, True)
        except expat.ExpatError as error:
            cause = f"is not well-formed XML: {expat.ErrorString(error.code)}"
            remedy = "Mend that line or, if the file is cut off, export it again."
            raise InputError(cause, remedy, file=self.path, place=f"line {error.lineno}") from error

    @property
    def place(self) -> str:
        return f"line {self.parser.CurrentLineNumber}"

    def enter(self, name: str, attributes: object) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise too_deep(self.path, self.place)

    def leave(self, name: str) -> None:
        self.depth -= 1

    def declare(self, name: str, is_parameter: bool, value: str | None, *source: str | None) -> None:
        remedy = "Write its text into the document instead."
        if value is None:
            cause = f"the entity {name!r} stands for another file, and those are never opened"
            raise InputError(cause, remedy, file=self.path, place=self.place)
        size = len(value) + sum(self.entity_sizes.get(used, 0) for used in re.findall(r"&([^;&]+);", value))
        if size > MAX_ENTITY_CHARACTERS:
            cause = f"the entity {name!r} is longer than {MAX_ENTITY_CHARACTERS:,} characters, which is the limit"
            raise InputError(cause, remedy, file=self.path, place=self.place)
        self.entity_sizes[name] = size
