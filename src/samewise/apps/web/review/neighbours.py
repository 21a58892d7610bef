"""The neighbours that two entities share, and a few that they do not."""

from __future__ import annotations

import polars as pl

from samewise.apps.web.review.subject import Neighbour
from samewise.core.pairs import Pairs
from samewise.explain.evidence import Evidence
from samewise.explain.facts import shortened

MOST_SHARED, MOST_UNSHARED = 6, 2


def neighbours_of(
    evidence: Evidence, matches: Pairs, left: int, right: int
) -> tuple[list[Neighbour], tuple[int, int, int]]:
    """Those to draw, and how many are shared, only the left's, and only the right's."""
    edges, titles = evidence.problem.edges, evidence.titles
    own, theirs = (
        side.frame.filter(entity=entity).unique("neighbour", keep="first", maintain_order=True).drop("entity")
        for side, entity in zip(edges, (left, right), strict=True)
    )
    partners = pl.DataFrame({"neighbour": matches.left, "partner": matches.right})
    shared = own.join(partners, on="neighbour").join(theirs, left_on="partner", right_on="neighbour")
    own = own.filter(~pl.col("neighbour").is_in(shared["neighbour"].implode()))
    theirs = theirs.filter(~pl.col("neighbour").is_in(shared["partner"].implode()))
    shared = shared.sort("role", "neighbour", "partner").unique("neighbour", keep="first", maintain_order=True)

    def label(side: int, entity: int) -> str:
        return shortened(titles[side][entity])

    drawn = [
        Neighbour(label(0, entity), edges[0].role_name(role), edges[1].role_name(their_role))
        for entity, role, their_role in shared.select("neighbour", "role", "role_right").head(MOST_SHARED).rows()
    ]
    for side, alone in enumerate((own, theirs)):
        for entity, role in alone.select("neighbour", "role").head(MOST_UNSHARED).rows():
            relation = edges[side].role_name(role)
            drawn.append(Neighbour(label(side, entity), *((None, relation) if side else (relation, None))))
    return drawn, (shared.height, own.height, theirs.height)
