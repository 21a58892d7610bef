"""From confidences to ranks and to match, review or no."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.decide.cardinality import Cardinality
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.rivals import best_rival

MATCH_FROM = 0.5
REVIEW_FROM = 0.15
DECIMALS = 4


def decide(
    pairs: Pairs,
    score: Floats,
    confidence: Floats,
    *,
    known: Mask,
    doubted: Mask,
    cardinality: Cardinality,
    precision: float | None,
) -> pl.DataFrame:
    """One row a pair, with `pair` (its position), left, right, rank, confidence and decision, by left and rank.

    `known` pairs are matches and shut out their rivals; `doubted` ones go to review whatever their confidence.
    """
    exclusive = cardinality.exclusive_ends(pairs)
    shut_out = np.zeros(len(pairs), bool)
    for groups, _ in exclusive:
        shut_out |= np.isin(groups, groups[known])
    exact = np.where(known, 1.0, np.where(shut_out, 0.0, confidence))
    shown = exact.round(DECIMALS).astype(np.float64)

    unrivalled = ~doubted & ~shut_out
    for groups, count in exclusive:
        unrivalled &= shown.astype(np.float32) > best_rival(groups, shown, count, 0)
    least = MATCH_FROM if precision is None else lowest_accepted(shown[unrivalled | known], precision)
    match = known | (unrivalled & (shown >= least))

    frame = pl.DataFrame(
        {"left": pairs.left, "right": pairs.right, "confidence": shown, "exact": exact, "score": score}
    )
    frame = frame.with_row_index("pair").with_columns(match=match, doubted=doubted & ~shut_out)
    # Candidates that the data cannot tell apart share a probability, and deserve a look by its sum.
    together = pl.max_horizontal(pl.col("confidence").sum().over(end, "confidence") for end in ("left", "right"))
    review = pl.col("doubted") | (together >= REVIEW_FROM)
    decision = pl.when("match").then(pl.lit("match")).when(review).then(pl.lit("review")).otherwise(pl.lit("no"))
    return (
        frame.with_columns(decision=decision)
        .sort("left", "exact", "score", "right", descending=[False, True, True, False])
        .with_columns(rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("left"))
        .select("pair", "left", "right", "rank", "confidence", "decision")
    )


def lowest_accepted(confidence: Floats, precision: float) -> float:
    """The cut that takes the most pairs whose mean confidence is at least `precision`; equal ones go together."""
    values, counts = (array[::-1] for array in np.unique(confidence[confidence > 0], return_counts=True))
    enough = np.cumsum(values * counts) >= precision * np.cumsum(counts) - 1e-9
    return float(values[enough][-1]) if enough.any() else np.inf
