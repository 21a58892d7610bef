"""Whatever a user hands in, into a Graph."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from samewise.core.blocks import each
from samewise.core.errors import InputError, shown_name
from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.io.readers.cells import frame_table, is_frame
from samewise.io.readers.folders import folder_graph
from samewise.io.readers.json_records import json_table
from samewise.io.readers.names import check_names, without
from samewise.io.readers.rdf import SYNTAXES, document_statements, read_statements
from samewise.io.readers.records import table_graph
from samewise.io.readers.streams import format_suffix, read_text
from samewise.io.readers.table import Table
from samewise.io.readers.tables import TABLE_SUFFIXES, is_binary_table, read_table
from samewise.io.readers.triples import statement_graph

Role = Literal["left", "right", "source"]
"""What a source is to its command, by which an error names the option to use."""

_JSON_LD_KEY = re.compile(r'"@(context|graph)"\s*:|\A\s*\[\s*\{\s*"@(id|type)"')
_FORMATS = ".csv, .tsv, .xlsx, .parquet, .arrow, .jsonl, .nt, .nq, .ttl, .rdf or .jsonld"


def read_graph(
    source: Any,
    *,
    side: Role = "left",
    id_column: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> Graph:
    """Read a file, a folder, a table in a database, or a pandas, Polars or Arrow table; a Graph is taken as it is.

    `id_column` None finds a table's id column, and "" makes ids from the rows' content. `ignore` drops columns or
    properties, and skips names that this source lacks.
    """
    ignore = [ignore] if isinstance(ignore, str) else ignore
    return without(read_whole(source, side, id_column, ignore, encoding), ignore)


def read_graphs(
    left: Any,
    right: Any,
    *,
    left_id: str | None = None,
    right_id: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> tuple[Graph, Graph]:
    """Read both sides as `read_graph` does, and refuse a name in `ignore` that neither has."""
    sides: list[tuple[Any, Role, str | None]] = [(left, "left", left_id), (right, "right", right_id)]
    first, second = each(lambda side: read_whole(*side, ignore, encoding), sides)
    check_names([first, second], ignore, "--ignore")
    return without(first, ignore), without(second, ignore)


def read_whole(source: Any, side: Role, id_column: str | None, ignore: Sequence[str], encoding: str | None) -> Graph:
    """With the ids that `read_graph` gives, but with the ignored columns or properties still in it."""
    read = _read(source, side, id_column, encoding)
    graph = table_graph(read, side, id_column, ignore) if isinstance(read, Table) else read
    return graph if graph is source else replace(graph, inputs=Inputs.of(graph, source))


def _read(source: Any, side: Role, id_column: str | None, encoding: str | None) -> Graph | Table:
    if is_frame(source):
        return frame_table(source, side)
    if not isinstance(source, Graph | str | PathLike):
        remedy = "Pass a path, a Graph, or a pandas, Polars or Arrow table."
        raise InputError(f"the {side} source is of the type {type(source).__name__}", remedy)
    read = source if isinstance(source, Graph) else _read_path(source, side, encoding)
    if id_column and isinstance(read, Graph) and not (read.table and read.table.id_column == id_column):
        cause = "is a graph, whose entities have their ids already"
        raise InputError(cause, f"Leave out --{side}-id, which is for tables.", file=read.name)
    return read


def _read_path(path: FilePath, side: Role, encoding: str | None) -> Graph | Table:
    if is_binary_table(path):
        return read_table(path)
    suffix, name = format_suffix(path), shown_name(path)
    if str(path) and Path(path).is_dir():
        return folder_graph(path, side, encoding)
    if suffix in SYNTAXES:
        return statement_graph(name, read_statements(path, encoding))
    if suffix == ".json":
        text = read_text(path, encoding)
        if _JSON_LD_KEY.search(text):
            return statement_graph(name, [document_statements(text, "JSON-LD", path)])
        return json_table(text, name)
    if suffix not in TABLE_SUFFIXES and Path(path).exists():
        remedy = f"Save or rename it as {_FORMATS}; .gz, .bz2 or .xz may follow."
        raise InputError(f"the extension {suffix} names no format that can be read", remedy, file=path)
    return read_table(path, encoding)
