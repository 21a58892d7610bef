"""The folder layouts of the entity alignment benchmarks: OpenEA, DBP15K, and DBP15K as AttrGNN numbers it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph, short_name
from samewise.io.readers.streams import COMPRESSIONS, line_blocks
from samewise.io.readers.triples import STATEMENT_SCHEMA, statement_graph

RDFS_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
_QUOTED = r'(?s)^"(?<value>.*)"(?:\^\^<?(?<datatype>[^<>"]*)>?|@(?<language>[A-Za-z]+(?:-[A-Za-z0-9]+)*))?(?: ?\.)?$'


class Folder:
    """A folder's tab-separated files, by their names without a compression's extension."""

    def __init__(self, path: FilePath, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding
        self.used: list[Path | None] = []
        try:
            files = sorted(Path(path).iterdir(), reverse=True)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", "Check its permissions.", file=path) from error
        self.files = {file.stem if file.suffix.lower() in COMPRESSIONS else file.name: file for file in files}

    def read(self, name: str, *columns: str, may_be_blank: bool = False) -> pl.DataFrame:
        """The last column takes the rest of each line. A file that is not there has no rows."""
        frames = [pl.DataFrame(schema=dict.fromkeys(columns, pl.String))]
        self.used.append(self.files.get(name))
        for first, text in line_blocks(self.files[name], self.encoding) if name in self.files else ():
            lines = pl.Series([text]).cast(pl.String).str.split("\n").explode().str.strip_suffix("\r")
            cells = lines.str.splitn("\t", len(columns)).struct.rename_fields(columns).struct.unnest()
            used = lines.str.strip_chars() != ""
            needed = cells[columns[-2 if may_be_blank else -1]].fill_null("") != ""
            if len(short := (used & ~needed).arg_true()):
                remedy = f"Write {', '.join(columns)} with tabs between them or, if the file is cut off, copy it again."
                raise InputError("a field is missing", remedy, file=self.files[name], place=f"line {first + short[0]}")
            frames.append(cells.filter(used))
        return pl.concat(frames)


def folder_graph(path: FilePath, side: str, encoding: str | None = None) -> Graph:
    folder = Folder(path, encoding)
    graph = _side_graph(folder, 2 if side == "right" else 1)
    return replace(graph, inputs=Inputs.of(*folder.used))


def _side_graph(folder: Folder, number: int) -> Graph:
    if folder.files.keys() & {f"rel_triples_{number}", f"attr_triples_{number}"}:
        return statement_graph(folder.path, _openea(folder, number))
    if f"ent_ids_{number}" in folder.files:
        return _dbp15k(folder, number)
    if len(codes := side_codes(folder)) == 2:
        return _attrgnn(folder, codes[number - 1])
    cause = f"is a folder with none of rel_triples_{number} (OpenEA), ent_ids_{number} or two id2entity_*.txt (DBP15K)"
    raise InputError(cause, "Name a file, or the folder that holds those files.", file=folder.path)


def _openea(folder: Folder, number: int) -> Iterator[pl.DataFrame]:
    def bare(*columns: str) -> pl.Expr:
        return pl.col(columns).str.strip_prefix("<").str.strip_suffix(">")

    edges = folder.read(f"rel_triples_{number}", "subject", "predicate", "object")
    yield edges.with_columns(bare(*edges.columns)).match_to_schema(STATEMENT_SCHEMA, missing_columns="insert")
    values = folder.read(f"attr_triples_{number}", "subject", "predicate", "text", may_be_blank=True)
    values = values.with_columns(bare("subject", "predicate"), quoted=pl.col("text").str.extract_groups(_QUOTED))
    values = values.unnest("quoted").with_columns(value=pl.coalesce("value", "text")).drop("text")
    yield values.filter(pl.col("value") != "").match_to_schema(STATEMENT_SCHEMA, missing_columns="insert")


def _dbp15k(folder: Folder, number: int) -> Graph:
    entities = folder.read(f"ent_ids_{number}", "id", "name")
    names = pl.Series([_name_in(iri) for iri in entities["name"]], dtype=pl.String)
    return _numbered_graph(
        folder,
        entities.with_columns(name=names),
        folder.read(f"ent_ids_{number}_trans_goo", "id", "name", may_be_blank=True),
        folder.read(f"triples_{number}", "head", "relation", "tail"),
        folder.read(f"rel_ids_{number}", "id", "name"),
    )


def _attrgnn(folder: Folder, code: str) -> Graph:
    translations = folder.read(f"id2trans_{code}.txt", "id", "name", may_be_blank=True)
    return _numbered_graph(
        folder,
        folder.read(f"id2entity_{code}.txt", "id", "name", may_be_blank=True),
        translations.with_columns(pl.col("name").str.splitn("\t", 2).struct[0].alias("name")),
        folder.read(f"triples_{code}.txt", "head", "tail", "relation"),
        folder.read(f"id2relation_{code}.txt", "id", "name", may_be_blank=True),
    )


def side_codes(folder: Folder) -> list[str]:
    """The two sides' codes in the order of a folder name such as zh_en; otherwise English DBpedia is on the right."""
    codes = sorted(found[1] for name in folder.files if (found := re.fullmatch(r"id2entity_(.+)\.txt", name)))
    named = Path(folder.path).resolve().name.split("_")
    return named if sorted(named) == codes else sorted(codes, key=lambda code: code in ("en", "dbp"))


def _numbered_graph(
    folder: Folder, entities: pl.DataFrame, translations: pl.DataFrame, edges: pl.DataFrame, relations: pl.DataFrame
) -> Graph:
    if entities.is_empty():
        raise InputError("its list of entities is empty", "Copy the folder again.", file=folder.path)
    has_name = pl.col("name").str.strip_chars() != ""
    names = pl.concat([translations, entities]).filter(has_name).unique("id", keep="first")
    labels = names.select(entity="id", attribute=pl.lit(RDFS_LABEL), value="name")
    edges = edges.join(relations.filter(has_name), left_on="relation", right_on="id", how="left")
    edges = edges.with_columns(relation=pl.coalesce("name", "relation"))
    return Graph.from_triples(str(folder.path), labels, edges, ids=entities["id"])


def _name_in(iri: str) -> str:
    return unquote(iri.partition("/resource/")[2] or short_name(iri)).replace("_", " ")
