"""The sources that one run is given: their names, and reading them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from samewise.core.blocks import each
from samewise.core.databases import address_of
from samewise.core.errors import InputError, shown_name
from samewise.core.files import Inputs, is_standard, split_sheet
from samewise.core.graph import Graph
from samewise.io.readers import read_whole
from samewise.io.readers.cells import is_frame
from samewise.io.readers.streams import COMPRESSIONS
from samewise.io.readers.table import find_name
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import SEPARATOR

_NAME = r"[^:=/\\\x00-\x1f]+"
_NOT_IN_NAMES = _NAME.replace("^", "")
_NOTHING_TO_READ = "the table has no rows", "the file is empty", "holds no triples"


def named_sources(given: Sequence[Any], *, lasting: bool = False) -> dict[str, Any]:
    """Each is a path, `NAME=PATH`, a frame or a Graph; or a list of these; or a mapping from names to these.

    Where names are `lasting`, as in a store, a frame is not named by its position.
    """
    named: dict[str, Any] = {}
    for name, source in _flat(given):
        if name is None and lasting:
            raise InputError("a data frame needs a name to be kept in a store", 'Pass {"NAME": frame}.')
        name = f"source{len(named) + 1}" if name is None else name.strip()
        if not re.fullmatch(_NAME, name):
            raise InputError(
                f"a source cannot be called {shown_name(name)!r}", f"Choose a name without {SEPARATOR}, = or a slash."
            )
        if find_name(named, name):
            raise InputError(f"two sources are called {name!r}", "Give each a name of its own, as NAME=PATH.")
        named[name] = source
    return named


def read_batch(
    named: Mapping[str, Any], settings: Settings, id_columns: Sequence[str], encoding: str | None
) -> dict[str, Graph]:
    """A source that is known keeps its name's spelling and its id column. One without rows is an empty Graph."""
    named = {find_name(settings.sources, name) or name: source for name, source in named.items()}
    chosen = chosen_id_columns(id_columns, list(named))

    def read(name: str) -> Graph:
        known, ignored = settings.sources.get(name), settings.rules.ignore
        kept = known.id_column or "" if known and known.header else None
        title = f"the frame {name!r}" if is_frame(named[name]) else None
        try:
            graph = read_whole(named[name], "source", chosen.get(name, kept), ignored, encoding)
        except InputError as error:
            if error.cause not in _NOTHING_TO_READ:
                raise InputError(error.cause, error.remedy, file=title or error.file, place=error.place) from None
            graph = replace(Graph.from_triples(str(error.file)), inputs=Inputs.of(named[name]))
        return replace(graph, name=title or graph.name)

    return dict(zip(named, each(read, list(named)), strict=True))


def _flat(given: Sequence[Any]) -> Iterator[tuple[str | None, Any]]:
    for source in given:
        if isinstance(source, Mapping):
            yield from ((str(name), own) for name, own in source.items())
        elif isinstance(source, list | tuple):
            yield from _flat(source)
        elif isinstance(source, Graph):
            yield _stem(source.name), source
        elif not isinstance(source, str | PathLike):
            yield None, source
        elif (named := re.fullmatch(f"({_NAME})=(.+)", str(source))) and not Path(split_sheet(source)[0]).exists():
            yield named[1], named[2]
        else:
            yield _stem(source), source


def _stem(path: str | PathLike[str]) -> str:
    if is_standard(path):
        return "stdin"
    if address := address_of(path):  # nothing of a server's address goes into a name
        return re.sub(_NOT_IN_NAMES, "_", address.table or (address.file.stem if address.file else address.engine))
    file, sheet = split_sheet(shown_name(path))
    file = Path(file).absolute()
    stem = file.name if file.is_dir() else Path(file.stem).stem if file.suffix.lower() in COMPRESSIONS else file.stem
    return re.sub(_NOT_IN_NAMES, "_", f"{stem}#{sheet}" if sheet else stem)


def chosen_id_columns(given: Sequence[str], sources: Sequence[str]) -> dict[str, str]:
    """Read `SOURCE=COLUMN`, or a bare column for all sources."""
    of_all, own = {}, {}
    for text in given:
        name, equals, column = text.partition("=")
        if not equals:
            of_all = dict.fromkeys(sources, text)
        elif source := find_name(sources, name):
            own[source] = column
        else:
            remedy = f"Write --source-id SOURCE=COLUMN with one of: {', '.join(sources)}."
            raise InputError(f"no source {name!r} is given", remedy)
    return of_all | own
