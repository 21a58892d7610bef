"""The channel of classes: it holds a pair back where the two entities are of classes that matches never join."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.graph import Graph, short_name
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, matrix_of, row_sums, scale_rows, sparse_dots, with_weights
from samewise.core.vocabulary import OWL, RDFS

ANYTHING = f"{OWL}NamedIndividual", f"{OWL}Thing", f"{RDFS}Resource"
LEAST_MATCHES = 3  # of a class, before anything is known of it
JOINED = 0.1  # the share of a class's matches that makes another class its counterpart


@dataclass(frozen=True, eq=False)
class TypeChannel:
    fitting: Matrix  # left entities by the right classes that suit them
    right: Matrix  # right entities by their classes

    @classmethod
    def anchored(cls, left: Graph, right: Graph, matches: Pairs) -> TypeChannel:
        left, right = (
            replace(graph, types=graph.types.filter(~pl.col("type").is_in(ANYTHING))) for graph in (left, right)
        )
        own, theirs = _classes(left), _classes(right)
        together = (own[matches.left].T @ theirs[matches.right]).tocsr()
        together = with_weights(together, together.data * (together.data > 1))  # a single match vouches only for itself
        together = together + LEAST_MATCHES * _namesakes(left, right)
        totals = row_sums(together)
        shares = scale_rows(together, (totals >= LEAST_MATCHES) / (totals + 1e-9))
        return cls(own @ with_weights(shares, shares.data >= JOINED), theirs)

    def similarity(self, pairs: Pairs) -> Floats:
        """-1 for a misfit, else 0."""
        judged = (row_sums(self.fitting)[pairs.left] > 0) & (row_sums(self.right)[pairs.right] > 0)
        misfit = judged & (sparse_dots(self.fitting, self.right, pairs.left, pairs.right) == 0)
        return np.where(misfit, np.float32(-1), np.float32(0))


def _classes(graph: Graph) -> Matrix:
    classes = graph.types["type"].rank("dense").to_numpy() - 1
    return matrix_of(graph.types["entity"].to_numpy(), classes, (len(graph), graph.types["type"].n_unique()))


def _namesakes(left: Graph, right: Graph) -> Matrix:
    """Left classes by the right classes of the same name."""
    own, theirs = (
        pl.DataFrame(
            {"name": [short_name(iri).casefold() for iri in graph.types["type"].unique().sort()]}, {"name": pl.String}
        ).with_row_index()
        for graph in (left, right)
    )
    same = own.join(theirs, on="name")
    return matrix_of(same["index"].to_numpy(), same["index_right"].to_numpy(), (own.height, theirs.height))
