"""Accepted pairs as equivalences, and whole graphs, in N-Triples or Turtle."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, BinaryIO

import polars as pl
import pyoxigraph

from samewise.core.vocabulary import OWL, RDF, RDFS, SKOS, XSD
from samewise.io.writers.formats import GRAPH_FORMATS, Output, check_output
from samewise.io.writers.tables import opened

if TYPE_CHECKING:
    from samewise.core.graph import Graph

PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "skos": SKOS, "xsd": XSD}

_ESCAPES = {chr(code): f"\\u{code:04X}" for code in (*range(0x20), 0x7F)}
_ESCAPES |= {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def write_same_as(pairs: pl.DataFrame, stream: BinaryIO, ending: str) -> None:
    """`left`, `predicate` and `right` hold IRIs."""
    statement = _statement(pl.col("left"), pl.col("predicate"), _node(pl.col("right")))
    _write_statements(pairs.select(statement), stream, ending)


def write_graph(graph: Graph, path: Output) -> None:
    """Write a graph whose ids are IRIs or blank nodes (`_:b1`) and whose terms are IRIs."""
    ending = check_output(path, GRAPH_FORMATS)

    def entity(column: str) -> pl.Expr:
        return pl.lit(graph.ids).gather(pl.col(column))

    statements = [
        graph.types.select(_statement(entity("entity"), pl.lit(f"{RDF}type"), _node(pl.col("type")))),
        graph.attributes.select(_statement(entity("entity"), pl.col("attribute"), _literal())),
        graph.relations.select(_statement(entity("head"), pl.col("relation"), _node(entity("tail")))),
    ]
    with opened(path) as stream:
        _write_statements(pl.concat(statements), stream, ending)


def _statement(subject: pl.Expr, predicate: pl.Expr, written_object: pl.Expr) -> pl.Expr:
    return pl.format("{} <{}> {} .", _node(subject), predicate, written_object).alias("line")


def _node(name: pl.Expr) -> pl.Expr:
    return pl.when(name.str.starts_with("_:")).then(name).otherwise("<" + name + ">")


def _literal() -> pl.Expr:
    datatype, language = pl.col("datatype").replace(f"{XSD}string", None), pl.col("language")
    suffix = pl.coalesce("@" + language, "^^<" + datatype + ">", pl.lit(""))
    return '"' + pl.col("value").str.replace_many(_ESCAPES) + '"' + suffix


def _write_statements(lines: pl.DataFrame, stream: BinaryIO, ending: str) -> None:
    triples = io.BytesIO()
    lines.unique().sort("line").write_csv(triples, include_header=False, quote_style="never")
    if lines.is_empty():
        stream.write(b"# No statements.\n")  # an empty file would look like a failed run
    elif ending == ".nt":
        stream.write(triples.getbuffer())
    else:
        triples.seek(0)
        parsed = pyoxigraph.parse(triples, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)
        pyoxigraph.serialize(parsed, stream, pyoxigraph.RdfFormat.TURTLE, prefixes=PREFIXES)
