"""Pairs from the semantic web's mapping formats: SSSOM, Alignment XML and owl:sameAs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.delimited import delimited_grid
from samewise.io.readers.headers import Header
from samewise.io.readers.margins import tabulate
from samewise.io.readers.streams import read_text
from samewise.io.readers.table import Table
from samewise.io.readers.triples import Statements, statement_frame
from samewise.io.writers.iris import from_iri, from_iris

ALIGNMENT_NAMESPACE = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
_BUILT_IN_PREFIXES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
_SAME = [
    *(_BUILT_IN_PREFIXES["owl"] + name for name in ("sameAs", "equivalentClass", "equivalentProperty")),
    _BUILT_IN_PREFIXES["skos"] + "exactMatch",
]
_CLOSE = _BUILT_IN_PREFIXES["skos"] + "closeMatch"
_NO_TERM = _BUILT_IN_PREFIXES["sssom"] + "NoTermFound"
_SSSOM_START = re.compile(r"(?P<metadata>(?:[ \t]*(?:#[^\r\n]*+)?(?:\r\n?+|\n))*+)(?=[^\r\n]*\bsubject_id\b)")


def is_sssom(text: str) -> bool:
    return _SSSOM_START.match(text) is not None


def sssom_pairs(text: str, path: FilePath) -> Table:
    """`decision` is match for an identity, review for skos:closeMatch, and no for a negation or any other relation."""
    start = _SSSOM_START.match(text)
    metadata = start["metadata"] if start else ""
    embedded = [line.lstrip().removeprefix("#").rstrip() for line in metadata.splitlines()]
    prefixes = dict(_BUILT_IN_PREFIXES)
    if beside := _external_metadata(path):
        prefixes |= _curie_map(read_text(beside), beside)
    prefixes |= _curie_map("\n".join(embedded), path)
    grid = delimited_grid(text[len(metadata) :], path, first_line=len(embedded) + 1)
    table = tabulate(grid, Header(0, True, True)).whole()

    def expanded(name: str) -> pl.Series:
        if name not in table.cells.columns:
            raise InputError(f"the SSSOM table has no column {name}", "Add it.", file=path)
        return pl.Series([_expand(curie, prefixes) for curie in table.cells[name]], dtype=pl.String)

    def end(role: str) -> pl.Series:
        iris = expanded(f"{role}_id")
        if f"{role}_iri" in table.cells.columns:  # samewise keeps an IRI here if a CURIE cannot hold it exactly
            iris = table.cells[f"{role}_iri"].fill_null(iris)
        return from_iris(iris.replace(_NO_TERM, None))

    cells = table.cells.with_columns(left=end("subject"), right=end("object"), relation=expanded("predicate_id"))
    modifier = pl.col("predicate_modifier") if "predicate_modifier" in cells.columns else pl.lit(None, pl.String)
    denied = modifier.str.to_lowercase().eq_missing("not") | pl.col("right").is_null()
    decision = pl.col("relation").replace_strict(dict.fromkeys(_SAME, "match") | {_CLOSE: "review"}, default="no")
    cells = cells.select(
        "left", "right", "^confidence$", decision=pl.when(denied).then(pl.lit("no")).otherwise(decision)
    )
    return replace(table, cells=cells).filter(expanded("subject_id").ne_missing(_NO_TERM))


def alignment_pairs(text: str, path: FilePath) -> Table | None:
    """The cells whose relation is `=`, or None if this XML is no Alignment."""
    if ALIGNMENT_NAMESPACE not in text:
        return None
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"is not well-formed XML: {error}", "Mend that line.", file=path) from error
    if not any(_local(element.tag) == "Alignment" for element in root.iter()):
        return None
    rows = []
    for number, cell in enumerate((element for element in root.iter() if _local(element.tag) == "Cell"), 1):
        parts = {_local(part.tag): _content(part) for part in cell}
        if not (parts.get("entity1") and parts.get("entity2")):
            raise InputError("an entity is missing", "Give it entity1 and entity2.", file=path, place=f"Cell {number}")
        if parts.get("relation", "=").lower() in ("=", "equivalence"):
            rows.append((number, from_iri(parts["entity1"]), from_iri(parts["entity2"]), parts.get("measure") or None))
    schema = pl.Schema({"cell": pl.Int64} | dict.fromkeys(("left", "right", "confidence"), pl.String))
    cells = pl.DataFrame(rows, schema, orient="row")
    return Table(str(path), cells.drop("cell"), cells["cell"], "Cell")


def same_as_pairs(batches: Iterable[Statements], path: FilePath) -> Table:
    """The pairs, sorted, since triples have no order. No triples at all are no links, as `align` may write them."""
    found, statements = [pl.DataFrame(schema={"left": pl.String, "right": pl.String})], 0
    for batch in map(statement_frame, batches):
        statements += batch.height
        found.append(batch.filter(pl.col("predicate").is_in(_SAME)).select(left="subject", right="object"))
    pairs = pl.concat(found).drop_nulls()
    if statements and pairs.is_empty():
        raise InputError("holds no owl:sameAs triple", "Name a file of links.", file=path)
    return Table.of(path, pl.DataFrame([from_iris(end) for end in pairs]).sort("left", "right"), unit="triple")


def _expand(curie: str | None, prefixes: dict[str, str]) -> str | None:
    prefix, colon, rest = (curie or "").partition(":")
    return prefixes[prefix] + rest if colon and prefix in prefixes else curie


def _external_metadata(path: FilePath) -> Path | None:
    """The format allows the metadata in a file of the same name that ends in .yml."""
    stem = re.sub(r"\.[ct]sv(\.\w+)?$", "", Path(path).name, flags=re.IGNORECASE)
    files = (Path(path).with_name(stem + ending) for ending in (".yml", ".yaml"))
    return next(filter(Path.is_file, files), None)


def _curie_map(metadata: str, path: FilePath) -> dict[str, str]:
    import yaml

    remedy = "Write it as YAML, with a curie_map of prefixes; above the table, start each of its lines with #."
    try:
        settings = yaml.load(metadata, yaml.BaseLoader)  # builds nothing but text, lists and mappings
    except (yaml.YAMLError, RecursionError) as error:
        place = f"line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else None
        raise InputError("the SSSOM metadata is not valid YAML", remedy, file=path, place=place) from error
    prefixes = (settings.get("curie_map") if isinstance(settings, dict) else None) or {}
    if not isinstance(prefixes, dict) or not all(isinstance(iri, str) for iri in prefixes.values()):
        raise InputError("the SSSOM metadata has a malformed curie_map", remedy, file=path)
    return prefixes


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _content(element: ElementTree.Element) -> str:
    named = (v for part in element.iter() for key, v in part.attrib.items() if _local(key) in ("resource", "about"))
    return next(named, element.text or "").strip()
