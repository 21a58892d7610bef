"""`join` and its result."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.io.readers.complete_links import complete_links, file_name
from samewise.io.writers import GRAPH_FORMATS, TABLE_FORMATS, check_output, write_table
from samewise.io.writers.formats import Output
from samewise.io.writers.rdf import write_graph
from samewise.pipeline.joining.graphs import merged_graph
from samewise.pipeline.joining.sources import Source
from samewise.pipeline.joining.tables import joined_table, without_partner

How = Literal["outer", "left", "inner"]

JOIN_FORMATS = (*TABLE_FORMATS, *GRAPH_FORMATS)


@dataclass(frozen=True, eq=False)
class Joined:
    """Two sources and their matches, to be had as a table or as a graph."""

    _left: Source
    _right: Source
    _matches: pl.DataFrame  # left and right as positions, and confidence; the surest first
    _how: How

    @cached_property
    def table(self) -> pl.DataFrame:
        """The left columns, the right columns and `confidence`. Cells are text, as the sources spell them."""
        return joined_table(self._left, self._right, self._matches, self._how)

    @cached_property
    def graph(self) -> Graph:
        """Every statement of both sides, with matched entities fused under the left id."""
        if self._how != "outer":
            raise InputError("a merged graph keeps every entity", f"Leave out --how {self._how}, or write a table.")
        return merged_graph(self._left.graph, self._right.graph, self._matches)

    def write(self, path: Output = None) -> None:
        """The extension picks the format. Standard output gets N-Triples from two graphs, and otherwise TSV."""
        has_table = self._left.graph.table or self._right.graph.table
        if check_output(path, JOIN_FORMATS if has_table else (*GRAPH_FORMATS, *TABLE_FORMATS)) in GRAPH_FORMATS:
            write_graph(self.graph, path)
        else:
            write_table(self.table, path)

    def __str__(self) -> str:
        parts = [f"Matched pairs: {self._matches.height:,}."]
        for side, source in ("left", self._left), ("right", self._right):
            alone = len(without_partner(source.graph, self._matches[side]))
            fate = "" if not alone else ", kept" if self._how in ("outer", side) else ", left out"
            parts.append(f"Without a partner in {source.graph.name}: {alone:,}{fate}.")
        return "\n".join(parts)

    def __repr__(self) -> str:
        return f"Joined({self._left.graph.name!r}, {self._right.graph.name!r}: {self._matches.height} matches)"


def join(
    left: Any,
    right: Any,
    links: Any,
    *,
    how: How = "outer",
    left_id: str | None = None,
    right_id: str | None = None,
    encoding: str | None = None,
) -> Joined:
    """Put two sources together along the links whose decision is `match`.

    The sources are paths, data frames or Graphs; `links` is a path, a frame, pairs of ids, or what `align` returned.
    `how` says which rows without a partner the table keeps: all, the left ones, or none. `encoding` is the sources'.
    """
    if how not in get_args(How):
        raise InputError(f"there is no way to join called {how!r}", f"Choose one of {', '.join(get_args(How))}.")
    sources = Source.read(left, "left", left_id, encoding), Source.read(right, "right", right_id, encoding)
    first, second = (source.graph for source in sources)
    listed = complete_links(links, None, known=lambda name: name in first.ids or name in second.ids)
    accepted = listed.filter("is_match")
    _check_ids(accepted, first, second, file_name(links))
    matches = pl.DataFrame(
        {
            "left": first.positions(accepted["left"]),
            "right": second.positions(accepted["right"]),
            "confidence": accepted["confidence"],
        }
    ).sort("confidence", "left", "right", descending=[True, False, False], nulls_last=True)
    return Joined(*sources, matches.unique(["left", "right"], keep="first", maintain_order=True), how)


def _check_ids(links: pl.DataFrame, left: Graph, right: Graph, file: str | None) -> None:
    for side, source in ("left", left), ("right", right):
        unknown = links.filter(source.positions(links[side]) < 0)
        if unknown.is_empty():
            continue
        cause = f"the {side} id {unknown[side][0][:200]!r} names nothing in {source.name}"
        if unknown.height > 1:
            cause += f" (nor do those of {unknown.height - 1:,} more of the {links.height:,} links)"
        if (right.positions(links["left"]) >= 0).all() and (left.positions(links["right"]) >= 0).all():
            remedy = "The sides are swapped: name the two sources in the other order."
        elif source.table and unknown.height == links.height:
            origin = f"the column {source.table.id_column!r}" if source.table.id_column else "the rows' content"
            remedy = f"Its ids were taken from {origin}: pass the --{side}-id that the links were made with."
        else:
            remedy = "Use the sources that the links were made from, or align them again."
        line = unknown["line"][0]
        raise InputError(cause, remedy, file=file, place=line and f"line {line}")
