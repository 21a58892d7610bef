"""Where two terms stand in their ontologies: under which others, and between which domains and ranges."""

from __future__ import annotations

import numpy as np
import polars as pl
from scipy.sparse import eye_array

from samewise.compare.linked import linked
from samewise.core.graph import Graph
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, matrix_of, ones, row_sums, scale_rows, sparse_dots
from samewise.core.vocabulary import BROADER, DOMAIN, OBO, RANGE, SUBCLASS_OF, SUBPROPERTY_OF

PART_OF = rf"(?i)part_?of$|^{OBO}BFO_0000050$"
GENERATIONS = 6
USUAL = 0.5  # the cosine of two terms' ancestors that says nothing either way


class Hierarchy:
    def __init__(self, graph: Graph) -> None:
        def edges(chosen: pl.Expr) -> Matrix:
            found = graph.relations.filter(chosen, pl.col("head") != pl.col("tail"))
            return ones(matrix_of(found["head"].to_numpy(), found["tail"].to_numpy(), (len(graph), len(graph))))

        relation, own = pl.col("relation"), eye_array(len(graph), dtype=np.float32, format="csr")
        parents = edges(relation.is_in([SUBCLASS_OF, SUBPROPERTY_OF, BROADER]) | relation.str.contains(PART_OF))
        self.ends = edges(relation == DOMAIN), edges(relation == RANGE)
        self.above = ones(
            (parents + parents @ parents + self.ends[0] + self.ends[1]).tocsr()
        )  # whose names go without saying
        self.lineage = own
        for _ in range(GENERATIONS):
            self.ancestors = ones((parents @ self.lineage).tocsr())
            self.lineage = ones((own + self.ancestors).tocsr())


def compare_places(
    left: Hierarchy, right: Hierarchy, anchors: Pairs, belief: Floats, pairs: Pairs
) -> dict[str, Floats]:
    """From -1 to 1, under anchors that count by the `belief` in them. What an ontology does not state gives 0."""
    anchored = matrix_of(anchors.left, anchors.right, anchors.shape, belief)
    known = row_sums(anchored), row_sums(anchored.T.tocsr())

    def have_anchors(own: Matrix, theirs: Matrix) -> Floats:
        return np.asarray(np.minimum((own @ known[0])[pairs.left], (theirs @ known[1])[pairs.right]).clip(0, 1))

    def shared(own: Matrix, theirs: Matrix) -> Floats:
        return sparse_dots((own @ anchored).tocsr(), theirs.tocsr(), pairs.left, pairs.right).clip(0, 1)

    def shares(ends: Matrix) -> Matrix:
        return scale_rows(ends, 1 / row_sums(ends).clip(1))

    fits = []
    for own, theirs in zip(left.ends, right.ends, strict=True):
        given = (row_sums(own)[pairs.left] > 0) & (row_sums(theirs)[pairs.right] > 0)
        same = np.minimum(shared(shares(own), theirs), shared(own, shares(theirs)))
        near = np.maximum(shared(shares(own), theirs @ right.lineage), shared(own @ left.lineage, shares(theirs)))
        fits.append(np.where(given, (same + near) / 2, np.nan))
    alike = linked(left.ancestors, right.ancestors, anchors, belief).similarity(pairs)
    return {
        "ancestors": alike - USUAL * have_anchors(left.ancestors, right.ancestors),
        "domain and range": np.nan_to_num(np.fmin(*fits) - 1),
    }
