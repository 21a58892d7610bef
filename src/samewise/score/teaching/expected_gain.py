"""What a verdict on a pair is expected to mend: the pair itself, and its rivals."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.core.pairs import Floats

FALSE_MATCH_COST = 0.4  # half a usual F1: a match raises the F1 if it is likelier than that to be right
LIVE = 0.02  # less likely pairs neither gain nor lose much
MOST_RIVALS = 8


def expected_gain(pairs: pl.DataFrame, contested: list[str], match_from: float) -> Floats:
    """`pairs` has left, right and confidence. `contested` names the ends whose rivals count."""

    def value(chance: pl.Expr) -> pl.Expr:
        return pl.when(chance > match_from).then(chance - FALSE_MATCH_COST).otherwise(0)

    own, rival = pl.col("confidence"), pl.col("confidence_rival")
    live = pairs.select("left", "right", "confidence").with_row_index().filter(own > LIVE, own < 1)
    gains = pairs.select(own * (1 - FALSE_MATCH_COST) - value(own)).to_series().to_numpy(writable=True)
    for end in contested:
        best = live.filter(own.rank("ordinal", descending=True).over(end) <= MOST_RIVALS)
        rivals = live.join(best, on=end, suffix="_rival", maintain_order="left_right")
        # `same` ends a rival, and `different` leaves it this pair's share.
        gain = (1 - own) * value((rival / (1 - own)).clip(0, 1)) - value(rival)
        rivals = rivals.filter(pl.col("index") != pl.col("index_rival")).select("index", gain=gain)
        gains += np.bincount(rivals["index"], rivals["gain"], pairs.height)
    return gains
