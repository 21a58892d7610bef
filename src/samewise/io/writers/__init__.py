"""Alignments and tables into files. The extension picks the format."""

from __future__ import annotations

from samewise.core.alignment import Alignment
from samewise.core.vocabulary import equivalences
from samewise.io.writers.formats import GRAPH_FORMATS, LINK_FORMATS, TABLE_FORMATS, Output, check_output
from samewise.io.writers.tables import opened, write_table

__all__ = ["GRAPH_FORMATS", "LINK_FORMATS", "TABLE_FORMATS", "check_output", "write_alignment", "write_table"]


def write_alignment(alignment: Alignment, path: Output = None) -> None:
    """Write the links; without a path, as TSV to standard output.

    A table holds every candidate. The other formats assert what they list, so they hold the matches only.
    """
    ending = check_output(path)
    if ending in TABLE_FORMATS:
        write_table(alignment.as_text.links, path, alignment.links)
        return

    # Imported late, so that writing a table loads no RDF, YAML or XML library.
    from samewise.io.writers import alignment_xml, iris, rdf, sssom

    matches = alignment.as_text.matches
    pairs = matches.with_columns(iris.to_iris(matches["left"], "left"), iris.to_iris(matches["right"], "right"))
    pairs = pairs.with_columns(equivalences(matches, alignment.as_text.sources))
    with opened(path) as stream:
        if ending in GRAPH_FORMATS:
            rdf.write_same_as(pairs, stream, ending)
        elif ending == ".sssom.tsv":
            sssom.write_sssom(pairs, stream)
        else:
            alignment_xml.write_alignment_xml(pairs, stream)
