"""The neighbours that two entities share or may share, and those that they do not."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from samewise.apps.web.review.subject import Neighbour
from samewise.explain.facts import shortened
from samewise.score.problem import Problem

MOST = 200  # of each kind


def neighbours_of(
    problem: Problem, titles: Sequence[pl.Series], candidates: pl.DataFrame, left: int | None, right: int | None
) -> tuple[list[Neighbour], tuple[int, ...]]:
    """Those to draw, and how many are matches, mere candidates, only the left's, and only the right's.

    A score counts neighbours that are not matched yet by how likely they are, so those are shown too.
    """
    own, theirs = (
        side.frame.filter(pl.col("entity").eq_missing(entity))
        .unique("neighbour", keep="first", maintain_order=True)
        .select(**{end: "neighbour", f"{end}_role": "role"})
        for side, entity, end in zip(problem.edges, (left, right), ("left", "right"), strict=True)
    )
    shared = (
        candidates.filter(pl.col("left").is_in(own["left"].implode())).join(own, on="left").join(theirs, on="right")
    )
    shared = shared.sort(pl.col("decision") != "match", -pl.col("confidence"), "rank", "left", "right")
    shared = shared.filter(pl.col("left").is_first_distinct()).filter(pl.col("right").is_first_distinct())
    is_match = shared["decision"] == "match"
    kinds = (
        shared.filter(is_match).sort("left_role", "left"),
        shared.filter(~is_match),
        own.join(shared, on="left", how="anti", maintain_order="left"),
        theirs.join(shared, on="right", how="anti", maintain_order="left"),
    )

    def drawn(row: dict[str, int], side: int, end: str) -> tuple[str | None, str | None, str | None]:
        if end not in row:
            return None, None, None
        id = (problem.left, problem.right)[side].ids[row[end]]
        return id, shortened(titles[side][row[end]] or id), problem.edges[side].role_name(row[f"{end}_role"])

    neighbours = [
        Neighbour(*drawn(row, 0, "left"), *drawn(row, 1, "right"), row.get("confidence"), row.get("decision"))
        for kind in kinds
        for row in kind.head(MOST).iter_rows(named=True)
    ]
    return neighbours, tuple(kind.height for kind in kinds)
