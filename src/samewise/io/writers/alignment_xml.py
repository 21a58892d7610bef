"""Accepted pairs in the Alignment format of the Ontology Alignment Evaluation Initiative."""

from __future__ import annotations

from typing import BinaryIO

import polars as pl

_HEAD = """\
<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
         xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<Alignment>
  <xml>yes</xml>
  <level>0</level>
  <type>{}</type>
"""
_CELL = """\
  <map>
    <Cell>
      <entity1 rdf:resource="{}"/>
      <entity2 rdf:resource="{}"/>
      <relation>=</relation>
      <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{:.4f}</measure>
    </Cell>
  </map>
"""
_TAIL = "</Alignment>\n</rdf:RDF>\n"


def write_alignment_xml(pairs: pl.DataFrame, stream: BinaryIO) -> None:
    """`left` and `right` hold IRIs."""
    one_to_one = pairs["left"].is_unique().all() and pairs["right"].is_unique().all()
    stream.write(_HEAD.format("??" if one_to_one else "**").encode())
    # Of XML's special characters, a valid IRI can hold only the ampersand.
    cells = pairs.select(pl.col("left", "right").str.replace_all("&", "&amp;", literal=True), "confidence")
    stream.writelines(_CELL.format(*cell).encode() for cell in cells.iter_rows())
    stream.write(_TAIL.encode())
