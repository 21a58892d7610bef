"""`join` and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import Inputs
from samewise.core.graph import Graph
from samewise.io.readers import check_names, read_whole
from samewise.io.readers.complete_links import complete_links, file_name
from samewise.io.readers.content_ids import former_ids
from samewise.io.readers.records import with_ids
from samewise.io.writers import GRAPH_FORMATS, TABLE_FORMATS, check_output, write_table
from samewise.io.writers.formats import TYPED_FORMATS, Output
from samewise.io.writers.rdf import write_graph
from samewise.pipeline.joining.graphs import merged_graph
from samewise.pipeline.joining.tables import joined_table, without_partner
from samewise.pipeline.options import listed
from samewise.pipeline.result import Result

How = Literal["outer", "left", "inner"]

JOIN_FORMATS = (*TABLE_FORMATS, *GRAPH_FORMATS)


@dataclass(frozen=True, eq=False)
class Joined:
    """Two sources and their matches, to be had as a table or as a graph."""

    _left: Graph
    _right: Graph
    _matches: pl.DataFrame  # left and right as positions, and confidence; the surest first
    _how: How
    _notes: tuple[str, ...]
    inputs: Inputs

    @cached_property
    def table(self) -> pl.DataFrame:
        """The left columns, the right columns and `confidence`. Cells have the types that the sources give them."""
        return joined_table(self._left, self._right, self._matches, self._how, typed=True)

    @cached_property
    def graph(self) -> Graph:
        """Every statement of both sides, with matched entities fused under the left id."""
        if self._how != "outer":
            raise InputError("a merged graph keeps every entity", f"Leave out --how {self._how}, or write a table.")
        return merged_graph(self._left, self._right, self._matches)

    @property
    def counts(self) -> dict[str, int]:
        """`matches`, and the entities without a partner as `left_alone` and `right_alone`."""
        sides = ("left", self._left), ("right", self._right)
        alone = {f"{side}_alone": len(without_partner(source, self._matches[side])) for side, source in sides}
        return {"matches": self._matches.height, **alone}

    def write(self, path: Output = None) -> None:
        """The extension picks the format. Standard output gets N-Triples from two graphs, and otherwise TSV."""
        has_table = self._left.table or self._right.table
        ending = check_output(path, JOIN_FORMATS if has_table else (*GRAPH_FORMATS, *TABLE_FORMATS))
        self.inputs.protect(path)
        if ending in GRAPH_FORMATS:
            write_graph(self.graph, path)
        else:
            typed = ending in TYPED_FORMATS
            write_table(joined_table(self._left, self._right, self._matches, self._how, typed=typed), path)

    def __str__(self) -> str:
        parts = [f"Matched pairs: {self._matches.height:,}."]
        for side, source in ("left", self._left), ("right", self._right):
            alone = self.counts[f"{side}_alone"]
            sheet = f" (sheet {source.table.sheet!r})" if source.table and source.table.sheet else ""
            fate = "" if not alone else ", kept" if self._how in ("outer", side) else ", left out"
            parts.append(f"Without a partner in {source.name}{sheet}: {alone:,}{fate}.")
        return "\n".join([*parts, *self._notes])

    def __repr__(self) -> str:
        return f"Joined({self._left.name!r}, {self._right.name!r}: {self._matches.height} matches)"


def join(
    left: Any,
    right: Any,
    links: Any,
    *,
    how: How = "outer",
    left_id: str | None = None,
    right_id: str | None = None,
    ignore: str | Sequence[str] = (),
    encoding: str | None = None,
) -> Joined:
    """Put two sources together along the links whose decision is `match`.

    The sources are paths, data frames or Graphs; `links` is a path, a frame, pairs of ids, or what `align` returned.
    `how` says which rows without a partner the table keeps: all, the left ones, or none. `encoding` is the sources'.
    `ignore` is as given to `align`; it drops no column, and only says how the ids of rows without one were made.
    """
    if how not in get_args(How):
        raise InputError(f"there is no way to join called {how!r}", f"Choose one of {', '.join(get_args(How))}.")
    ignored = listed(ignore) or (links.ignored if isinstance(links, Result) else [])
    first = read_whole(left, "left", left_id, ignored, encoding)
    second = read_whole(right, "right", right_id, ignored, encoding)
    check_names([first, second], listed(ignore), "--ignore")
    notes = list(dict.fromkeys((*first.notes, *second.notes)))
    pairs = complete_links(links, None, notes, known=lambda name: name in first.ids or name in second.ids)
    accepted = pairs.filter("is_match")
    first, second = _as_linked(first, accepted["left"]), _as_linked(second, accepted["right"])
    _check_ids(accepted, first, second, file_name(links))
    matches = pl.DataFrame(
        {
            "left": first.positions(accepted["left"]),
            "right": second.positions(accepted["right"]),
            "confidence": accepted["confidence"],
        }
    ).sort("confidence", "left", "right", descending=[True, False, False], nulls_last=True)
    matches = matches.unique(["left", "right"], keep="first", maintain_order=True)
    return Joined(first, second, matches, how, tuple(notes), Inputs.of(first, second, links))


def _as_linked(source: Graph, ids: pl.Series) -> Graph:
    """The source with the ids that it had when the links were made, if those are others."""
    for former in former_ids(source, ids, any_columns=True):
        if ids.is_in(former.implode()).all():
            return with_ids(source, former)
    return source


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
            options = f"--{side}-id" if source.table.id_column else f"--{side}-id and --ignore"
            remedy = f"Its ids were taken from {origin}: pass the {options} that the links were made with."
        else:
            remedy = "Use the sources that the links were made from, or align them again."
        line = unknown["line"][0]
        raise InputError(cause, remedy, file=file, place=line and f"line {line}")
