"""Alignments and tables into files. The extension picks the format."""

from __future__ import annotations

from samewise.alignment import Alignment
from samewise.writers.formats import GRAPH_FORMATS, LINK_FORMATS, TABLE_FORMATS, Output, check_output
from samewise.writers.tables import write_table

__all__ = ["GRAPH_FORMATS", "LINK_FORMATS", "TABLE_FORMATS", "check_output", "write_alignment", "write_table"]


def write_alignment(alignment: Alignment, path: Output = None) -> None:
    """Write every candidate as a table; without a path, as TSV to standard output."""
    write_table(alignment.links, path)
