"""Gold links between ids and entity numbers."""

from __future__ import annotations

from os import PathLike

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs


def numbered_links(links: pl.DataFrame, left: Graph, right: Graph, file: str | PathLike[str]) -> Pairs:
    """Refuses a link that names no entity, since leaving it out would flatter every figure."""
    ends = left.positions(links["left"]), right.positions(links["right"])
    for side, graph, numbers in zip(("left", "right"), (left, right), ends, strict=True):
        if (unknown := links.filter(numbers < 0)).height:
            cause = f"{unknown.height:,} {side} ids are not in {graph.name}, such as {unknown[side][0]!r}"
            place = f"line {unknown['line'][0]}" if "line" in links.columns else None
            raise InputError(cause, "Check the order of the files and of the columns.", file=file, place=place)
    if links.is_empty():
        raise InputError("holds no links", "Check the path.", file=file)
    return Pairs.of(*ends, (len(left), len(right)))


def listed_links(links: Pairs, left: Graph, right: Graph) -> pl.DataFrame:
    return pl.DataFrame({"left": left.ids.gather(links.left), "right": right.ids.gather(links.right)})
