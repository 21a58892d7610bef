"""XML as a stream of elements. Expat loads no outside entity, and bounds how far inner ones expand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse

from samewise.core.errors import InputError
from samewise.io.readers.nesting import MAX_NESTING

Elements = Iterator[tuple[Element, list[Element]]]
"""Each element as it ends, with those around it, the root first. A reader clears what it is done with."""


def elements(stream: IO[bytes]) -> Elements:
    """Tags lose their namespaces."""
    around: list[Element] = []
    try:
        for event, element in iterparse(stream, ("start", "end")):
            if event == "end":
                yield around.pop(), around
            elif len(around) < MAX_NESTING:
                element.tag = element.tag.rpartition("}")[2]
                around.append(element)
            else:
                raise InputError(f"is nested more than {MAX_NESTING} deep", "No scanner writes that.")
    except (ParseError, LookupError) as error:
        raise InputError(f"is not well-formed XML ({error})", "Export it again.") from error


def texts(element: Element, path: str) -> list[str]:
    return [text for found in element.iterfind(path) if (text := (found.text or "").strip())]
