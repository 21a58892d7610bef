"""Source: how one source's records are kept as rows, and made a Graph again."""

from __future__ import annotations

import base64
import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from samewise.core.graph import Graph, TableLayout
from samewise.io.readers.names import RDF_TYPE, names_meant
from samewise.io.readers.table import find_name
from samewise.profile.labels import described_values

SEPARATOR = ":"
KEY = pl.concat_str("source", "id", separator=SEPARATOR).alias("key")
"""What a record is called among all sources. No source's name holds the separator."""

Term = tuple[str, str, str | None, str | None]
"""A kind of statement (value, link, type, or a value of a nested part), its attribute, datatype and language."""

GLOBAL_ID = r"^(?:[a-z][a-z0-9+.-]*://|urn:)"
NO_CONTENT = '{"term":[],"value":[]}'

_TERM = pl.Schema(dict.fromkeys(("kind", "attribute", "datatype", "language"), pl.String()))
_CONTENT = pl.Struct({"term": pl.List(pl.Int32), "value": pl.List(pl.String)})


@dataclass(frozen=True)
class Source:
    """A record's `content` is JSON: its values, and the number of each one's term."""

    name: str
    header: tuple[str, ...] | None = None  # None for a graph
    id_column: str | None = None
    terms: tuple[Term, ...] = ()  # only ever added to
    schema: str = ""  # of a source with types: an Arrow stream without rows, in Base64

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Source:
        header = None if stored["header"] is None else tuple(stored["header"])
        return cls(**{**stored, "header": header, "terms": tuple(map(tuple, stored["terms"]))})

    @property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys([*(self.header or ()), *(attribute for _, attribute, *_ in self.terms)]))

    @property
    def has_links(self) -> bool:
        return any(kind == "link" for kind, *_ in self.terms)

    @property
    def dtypes(self) -> Mapping[str, pl.DataType]:
        return pl.read_ipc_stream(base64.b64decode(self.schema)).schema if self.schema else {}

    def taking(self, graph: Graph, *, append: bool) -> tuple[Source, pl.DataFrame]:
        """This source as it is with the graph's terms, and the graph's `id`, `content` and `is_part`."""
        statements, source = _statements(graph), replace(self, header=None, id_column=None, schema="")
        if table := graph.table:
            spelled = {name: find_name(self.header or (), name) or name for name in table.columns}
            statements = statements.with_columns(pl.col("attribute").replace(spelled))
            header = tuple(dict.fromkeys([*(self.header or () if append else ()), *spelled.values()]))
            schema = "" if table.typed is None else _written(table.typed.rename(spelled, strict=False))
            source = replace(self, header=header, id_column=spelled.get(table.id_column or ""), schema=schema)
        seen = statements.select(_TERM.names()).unique().sort(_TERM.names()).rows()
        source = replace(source, terms=tuple(dict.fromkeys([*self.terms, *seen])))
        numbered = statements.join(source._terms, on=_TERM.names(), nulls_equal=True)
        return source, pl.DataFrame(
            [graph.ids, _contents(numbered, len(graph)), pl.Series("is_part", ~graph.alignable)]
        )

    def graph(self, records: pl.DataFrame) -> Graph:
        """Of some of its records."""
        found = _decoded(records["content"]).join(self._terms, on="term")
        found = found.with_columns(entity=records["id"].gather(found["row"]))
        return Graph.from_triples(
            self.name,
            found.filter(kind="value"),
            found.filter(kind="link").select(head="entity", relation="attribute", tail="value"),
            found.filter(kind="type").select("entity", type="value"),
            ids=records["id"],
            hidden=records.filter(pl.col("entity").is_null())["id"],
            table=None if self.header is None else TableLayout(self.header, self.id_column),
        )

    def narrowed(self, contents: pl.Series, attributes: Collection[str]) -> pl.Series:
        """The contents less what these attributes hold."""
        kept = self._terms.filter(~pl.col("attribute").is_in(list(attributes)))
        return _contents(_decoded(contents).join(kept, on="term"), len(contents))

    def completed(self, new: pl.Series, old: pl.Series, attributes: Collection[str]) -> pl.Series:
        """The `new` contents, with what the `old` ones hold under these attributes."""
        kept = self._terms.filter(pl.col("attribute").is_in(list(attributes)))
        return _contents(pl.concat([_decoded(new), _decoded(old).join(kept, on="term", how="semi")]), len(new))

    def meant(self, names: Collection[str]) -> set[str]:
        """The attributes that the user calls so."""
        return {found for name in names for found in names_meant(self.attributes, name)}

    def attributes_in(self, contents: pl.Series) -> set[str]:
        return set(self._terms.filter(kind="value").join(_decoded(contents), on="term", how="semi")["attribute"])

    @property
    def _terms(self) -> pl.DataFrame:
        return pl.DataFrame(self.terms, _TERM, orient="row").with_columns(term=pl.int_range(pl.len(), dtype=pl.Int32))


def graphs_of(sources: Mapping[str, Source], records: pl.DataFrame) -> dict[str, Graph]:
    """Of each source that has some of these records, in the order of the sources."""
    parts = records.select("source", "id", "content", "entity").partition_by("source", as_dict=True)
    return {name: source.graph(parts[name,]) for name, source in sources.items() if (name,) in parts}


def _statements(graph: Graph) -> pl.DataFrame:
    relations = graph.relations
    kinds = {
        "value": graph.attributes,
        "link": relations.select(entity="head", attribute="relation", value=graph.ids.gather(relations["tail"])),
        "type": graph.types.select("entity", value="type").with_columns(attribute=pl.lit(RDF_TYPE)),
    }
    if not graph.alignable.all():  # so that a record changes when a part of it does
        kinds["part"] = described_values(graph).join(graph.attributes, on=["entity", "attribute"], how="anti")
    frames = [frame.with_columns(kind=pl.lit(kind)) for kind, frame in kinds.items()]
    return pl.concat(frames, how="diagonal").rename({"entity": "row"})


def _contents(statements: pl.DataFrame, count: int) -> pl.Series:
    held = statements.select("row", "term", "value").sort("row", "term", "value").group_by("row").agg("term", "value")
    contents = held.select(pl.struct("term", "value").struct.json_encode()).to_series()
    return pl.repeat(NO_CONTENT, count, eager=True).scatter(held["row"], contents).rename("content")


def _decoded(contents: pl.Series) -> pl.DataFrame:
    held = contents.str.json_decode(_CONTENT).struct.unnest().with_row_index("row")
    return held.filter(pl.col("term").list.len() > 0).explode("term", "value")


def _written(typed: pl.DataFrame) -> str:
    schema = {name: kind for name, kind in typed.schema.items() if not (kind.is_nested() or kind == pl.Object)}
    pl.DataFrame(schema=schema).write_ipc_stream(stream := io.BytesIO())
    return base64.b64encode(stream.getvalue()).decode()
