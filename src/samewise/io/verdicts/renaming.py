"""Verdicts that name rows by other ids: those that their content gave them earlier, or what a spreadsheet left."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from samewise.core.graph import Graph
from samewise.io.readers.content_ids import current_ids
from samewise.io.verdicts.reading import Verdicts

if TYPE_CHECKING:
    from samewise.io.verdicts.journal import Journal


def with_current_ids(verdicts: Verdicts, left: Graph, right: Graph) -> Verdicts:
    rows = verdicts.rows
    verdicts = replace(
        verdicts, rows=rows.with_columns(_with_zeros(left, rows["left"]), _with_zeros(right, rows["right"]))
    )
    renamed = _renamed(verdicts, left, right)
    if renamed.is_empty():
        return verdicts
    first = renamed.row(0, named=True)
    warning = (
        f"{verdicts.file}: {renamed.height:,} of the verdicts name rows by ids that count other columns than today's. "
        f"They apply, but may be lost when those columns change. Write today's ids, as for line {first['line']}: "
        f"{first['left']} and {first['right']}."
    )
    rows = verdicts.rows.update(renamed.select("left", "right", "line"), on="line")
    return replace(verdicts, rows=rows, warnings=(*verdicts.warnings, warning))


def carry_over(journal: Journal, left: Graph, right: Graph) -> None:
    """Append such verdicts again under the current ids, and take them back under the former."""
    verdicts = journal.verdicts()
    holding = set(with_current_ids(verdicts, left, right).pairs["line"])
    for row in _renamed(verdicts, left, right).iter_rows(named=True):
        if row["line"] in holding:
            journal.append(row["left"], row["right"], row["verdict"], row["by"], lambda _: None)
        journal.append(row["former_left"], row["former_right"], "undo", row["by"], lambda _: None)


def _with_zeros(graph: Graph, ids: pl.Series) -> pl.Series:
    """A spreadsheet saves 025 as 25. That is undone where no other id of the source could be meant."""
    if not len(padded := graph.ids.filter(graph.ids.str.contains(r"^0[0-9]+$"))):
        return ids
    bare = padded.str.replace(r"^0+(.)", "${1}")
    is_clear = bare.is_unique() & ~bare.is_in(graph.ids.implode())
    return ids.replace(bare.filter(is_clear), padded.filter(is_clear))


def _renamed(verdicts: Verdicts, left: Graph, right: Graph) -> pl.DataFrame:
    """The rows that hold and whose ids are now others."""
    rows = verdicts.rows.filter(pl.col("line").is_in(verdicts.pairs["line"].implode()))
    rows = rows.with_columns(former_left="left", former_right="right")
    rows = rows.with_columns(left=current_ids(left, rows["left"]), right=current_ids(right, rows["right"]))
    return rows.filter((pl.col("left") != pl.col("former_left")) | (pl.col("right") != pl.col("former_right")))
