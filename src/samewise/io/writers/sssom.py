"""Accepted pairs as SSSOM 1.0 TSV.

The format's own library drops a row whose CURIE has letters beyond ASCII. Those are percent-encoded, and two extension
columns then keep the exact IRIs.
"""

from __future__ import annotations

import hashlib
import io
import re
from itertools import takewhile
from typing import BinaryIO
from urllib.parse import quote

import polars as pl
import yaml

from samewise.core.vocabulary import OWL, SKOS
from samewise.io.writers.iris import NAMESPACE, map_distinct
from samewise.io.writers.tables import write_delimited

_STANDARD_PREFIXES = {"owl": OWL, "semapv": "https://w3id.org/semapv/vocab/", "skos": SKOS}
_PREDICATES = {OWL + name: f"owl:{name}" for name in ("equivalentClass", "equivalentProperty")}
_NO_LICENSE = "https://w3id.org/sssom/license/unspecified"
_BEYOND_ASCII = r"[^\x00-\x7f]+"
_ORIGIN = f"^({NAMESPACE}(?:left|right):|[^:]+:(?://[^/#?]*[/#?]?)?)"


def write_sssom(pairs: pl.DataFrame, stream: BinaryIO) -> None:
    """`left`, `predicate` and `right` hold IRIs."""
    prefixes: dict[str, str] = {}
    rows = pairs.select(
        subject_id=_curies(pairs["left"], prefixes),
        subject_label="left_label",
        predicate_id=pl.col("predicate").replace_strict(_PREDICATES, default="skos:exactMatch"),
        object_id=_curies(pairs["right"], prefixes),
        object_label="right_label",
        mapping_justification=pl.lit("semapv:CompositeMatching"),
        confidence="confidence",
        comment="evidence",
    )
    metadata: dict[str, object] = {"license": _NO_LICENSE, "mapping_tool": "samewise"}
    if pl.concat([pairs["left"], pairs["right"]]).str.contains(_BEYOND_ASCII).any():
        rows = rows.with_columns(subject_iri=pairs["left"], object_iri=pairs["right"])
        metadata["extension_definitions"] = [
            {"slot_name": name, "property": f"samewise:{name}"} for name in ("subject_iri", "object_iri")
        ]
        prefixes[f"{NAMESPACE}sssom:"] = "samewise"
    table = io.BytesIO()
    # Common readers of the format go line by line, so a cell keeps to one line.
    write_delimited(rows.with_columns(pl.col(pl.String).str.replace_all(r"[\t\r\n]+", " ")), table, "\t")
    fingerprint = hashlib.sha256(repr(prefixes).encode() + table.getbuffer()).hexdigest()[:32]
    metadata["curie_map"] = {prefix: namespace for namespace, prefix in prefixes.items()} | _STANDARD_PREFIXES
    metadata["mapping_set_id"] = f"{NAMESPACE}links:{fingerprint}"
    stream.writelines(f"#{line}\n".encode() for line in yaml.safe_dump(metadata).splitlines())
    stream.write(table.getbuffer())


def _curies(iris: pl.Series, prefixes: dict[str, str]) -> pl.Series:
    """Shorten one side's IRIs, with one prefix for each host. New namespaces are added to `prefixes`."""
    if iris.str.contains(_BEYOND_ASCII).any():
        iris = map_distinct(iris, lambda text: re.sub(_BEYOND_ASCII, lambda letters: quote(letters[0]), text))
    iri = pl.col("iri")
    frame = iris.to_frame("iri").with_columns(origin=iri.str.extract(_ORIGIN))
    hosts = frame.group_by("origin").agg(first=iri.min(), last=iri.max()).sort("origin")
    shortening = []
    for number, (origin, first, last) in enumerate(hosts.iter_rows(), 1):
        namespace = max(origin, _shared_namespace(first, last), key=len)
        prefix = prefixes.setdefault(namespace, f"{iris.name}{number if number > 1 else ''}")
        shortening.append((origin, prefix, len(namespace)))
    schema = pl.Schema({"origin": pl.String(), "prefix": pl.String(), "length": pl.Int64()})
    frame = frame.join(pl.DataFrame(shortening, schema, orient="row"), on="origin", maintain_order="left")
    return frame.select(pl.col("prefix") + ":" + iri.str.slice(pl.col("length"))).to_series()


def _shared_namespace(first: str, last: str) -> str:
    """What all IRIs between these two start with, up to a separator that leaves each a name."""
    shared = takewhile(lambda parts: parts[0] == parts[1], zip(_parts(first), _parts(last), strict=False))
    return "".join(part for part, _ in shared)


def _parts(iri: str) -> list[str]:
    return re.split(r"(?<=[/#:])", iri[:-1])[:-1]
