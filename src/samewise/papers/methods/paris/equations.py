"""PARIS's two estimates, each made from the other: which entities are the same, and which roles imply which."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import Matrix
from samewise.papers.methods.paris.facts import Facts

THRESHOLD = 0.1  # θ, under which a probability counts as none; also the first guess at every inclusion
DAMPING = 1.01  # keeps any one fact from being proof
WEAKEST_CLUE = 0.01
MOST_PAIRS = 2500  # that one clue may speak for; a value that so many share singles nothing out


@dataclass(frozen=True, eq=False)
class Weighted:
    """Pairs with a number each, which is 0 for all others."""

    pairs: Pairs
    values: Floats

    @classmethod
    def of(cls, matrix: Matrix) -> Weighted:
        matrix.sum_duplicates()  # which also sorts
        entries = matrix.tocoo()
        return cls(Pairs(entries.row.astype(np.int32), entries.col.astype(np.int32), matrix.shape), entries.data)

    def __getitem__(self, chosen: Mask) -> Weighted:
        return Weighted(self.pairs[chosen], self.values[chosen])

    def at(self, pairs: Pairs) -> Floats:
        return np.append(self.values, 0)[pairs.positions_in(self.pairs)]

    def matrix(self, shape: tuple[int, int]) -> Matrix:
        return csr_array((self.values, (self.pairs.left, self.pairs.right)), shape=shape)


@dataclass(frozen=True, eq=False)
class Inclusions:
    """For pairs of a left role r and a right role s."""

    forward: Weighted  # P(r ⊆ s)
    backward: Weighted  # P(s ⊆ r)


def clues(left: Facts, right: Facts, same: Matrix, inclusions: Inclusions | None) -> Matrix:
    """For two groups whose subjects match, -log of the doubt they leave that a member of each is the same.

    `same` has the probabilities of left and right nodes. Without `inclusions`, every role may imply every other.
    """
    ours, theirs = left.groups, right.groups
    met = (ours.subjects @ same @ theirs.subjects.T).tocoo()
    roles = Pairs(ours.role[met.row], theirs.role[met.col], (left.roles, right.roles))
    forward = inclusions.forward.at(roles) / DAMPING if inclusions else np.full(len(roles), THRESHOLD)
    backward = inclusions.backward.at(roles) / DAMPING if inclusions else forward
    doubt = (1 - met.data * backward * left.functionality[roles.left] / DAMPING) * (
        1 - met.data * forward * right.functionality[roles.right] / DAMPING
    )
    kept = (np.maximum(forward, backward) >= THRESHOLD) & (1 - doubt > WEAKEST_CLUE)
    kept &= ours.size[met.row] * theirs.size[met.col] <= MOST_PAIRS
    return csr_array((-np.log(doubt[kept]), (met.row[kept], met.col[kept])), shape=met.shape)


def equivalences(left: Facts, right: Facts, found: Matrix) -> Weighted:
    """The probability of each pair of entities: one less the product of the doubts of its clues."""
    evidence = Weighted.of((left.groups.members.T @ found @ right.groups.members).tocsr())
    return Weighted(evidence.pairs, -np.expm1(-evidence.values))


def role_inclusions(left: Facts, right: Facts, same: Matrix, smoothing: float) -> Inclusions:
    """The share of a role's facts between matched nodes that hold in the other graph under another role."""
    entries = same.tocoo()
    matches = pl.DataFrame({"own": entries.row, "other": entries.col, "p": entries.data})
    matches = matches.with_columns(pl.col("own", "other").cast(pl.Int32))
    carried = left.frame.with_columns(weight=1.0)
    for end in ("subject", "object"):
        carried = carried.join(matches, left_on=end, right_on="own", maintain_order="left_right")
        carried = carried.with_columns(pl.col("other").alias(end), weight=pl.col("weight") * pl.col("p"))
        carried = carried.drop("other", "p")
    both = carried.join(right.frame, on=["subject", "object"], maintain_order="left_right")
    weight, own, other = (both[name].to_numpy() for name in ("weight", "role", "role_right"))
    shared = Weighted.of(coo_array((weight, (own, other)), shape=(left.roles, right.roles)).tocsr())

    def shares(side: Facts, matched: NDArray[Any], roles: Index) -> Weighted:
        subject, role, target = side.columns
        totals = np.bincount(role, matched[subject] * matched[target], minlength=side.roles)
        share = (shared.values / (smoothing + totals[roles])).clip(max=1)
        return Weighted(shared.pairs, share)[share >= THRESHOLD]

    return Inclusions(
        shares(left, same.sum(axis=1), shared.pairs.left), shares(right, same.sum(axis=0), shared.pairs.right)
    )
