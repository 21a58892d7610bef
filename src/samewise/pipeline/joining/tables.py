"""Two sources side by side, a matched pair to a row."""

from __future__ import annotations

from collections import Counter

import polars as pl

from samewise.core.graph import Graph
from samewise.io.readers.table import column_names
from samewise.pipeline.joining.sources import rows_of


def joined_table(left: Graph, right: Graph, matches: pl.DataFrame, how: str, *, typed: bool) -> pl.DataFrame:
    """`matches` holds positions. Rows come in the order of their left ids, and right rows without a partner last."""
    parts = [matches]
    if how != "inner":
        parts.append(without_partner(left, matches["left"]).to_frame())
    if how == "outer":
        parts.append(without_partner(right, matches["right"]).to_frame())
    order = [*_id_order(left, "left"), *_id_order(right, "right")]
    pairs = pl.concat(parts, how="diagonal").sort(order, nulls_last=True)
    sides = ("left", left), ("right", right)
    columns = [(side, cells) for side, source in sides for cells in rows_of(source, pairs[side], typed=typed)]
    uses = Counter(["confidence", *(cells.name.casefold() for _, cells in columns)])
    names = column_names(
        f"{cells.name}_{side}" if uses[cells.name.casefold()] > 1 else cells.name for side, cells in columns
    )
    table = pl.DataFrame([cells.rename(name) for name, (_, cells) in zip(names, columns, strict=True)])
    return table.with_columns(pairs["confidence"])


def without_partner(graph: Graph, matched: pl.Series) -> pl.Series:
    alone = graph.alignable.copy()
    alone[matched.to_numpy()] = False
    return pl.Series(matched.name, alone.nonzero()[0], dtype=matched.dtype)


def _id_order(graph: Graph, side: str) -> list[pl.Expr]:
    """Ids that are whole numbers go by their value, and the others by their spelling."""
    return [pl.lit(graph.ids.cast(pl.Int64, strict=False)).gather(pl.col(side)), pl.col(side)]
