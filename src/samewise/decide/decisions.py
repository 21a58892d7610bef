"""From confidences to ranks and to match, review or no."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.core.columns.numbers import places_in_runs
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_rival
from samewise.decide.cardinality import Cardinality

MATCH_FROM = 0.5
REVIEW_FROM = 0.15
LEAD = 0.1  # of a match over its best rival; less is a tie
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
        unrivalled &= shown > (1 + LEAD) * best_rival(groups, shown, count, 0)
    least = MATCH_FROM if precision is None else lowest_accepted(shown[unrivalled | known], precision)
    match = known | (unrivalled & (shown >= least))

    review, possible = doubted & ~shut_out, np.flatnonzero(shown)
    # Candidates that the data cannot tell apart share a probability, and deserve a look by its sum.
    frame = pl.DataFrame({"left": pairs.left, "right": pairs.right, "confidence": shown})
    together = pl.max_horizontal(pl.col("confidence").sum().over(end, "confidence") for end in ("left", "right"))
    review[possible] |= frame[possible].select(together >= REVIEW_FROM).to_series().to_numpy()

    keys = pl.DataFrame({"left": pairs.left, "exact": exact, "score": score, "right": pairs.right})
    order = keys.select(pl.arg_sort_by(keys.columns, descending=[False, True, True, False])).to_series()
    decision = np.where(match, np.uint32(2), review).take(order.to_numpy())
    return frame[order].select(
        order.alias("pair"),
        "left",
        "right",
        rank=pl.Series(places_in_runs(pairs.left) + 1, dtype=pl.Int32),
        confidence="confidence",
        decision=pl.Series(["no", "review", "match"]).gather(decision),
    )


def lowest_accepted(confidence: Floats, precision: float) -> float:
    """The cut that takes the most pairs whose mean confidence is at least `precision`; equal ones go together."""
    values, counts = (array[::-1] for array in np.unique(confidence[confidence > 0], return_counts=True))
    enough = np.cumsum(values * counts) >= precision * np.cumsum(counts) - 1e-9
    return float(values[enough][-1]) if enough.any() else np.inf
