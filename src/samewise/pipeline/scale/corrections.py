"""What would be scored otherwise in a part of the input than in the whole, apart from the tokens' rarity."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.blocking.candidates import KEPT
from samewise.core.ends import Ends
from samewise.core.rivals import among_best
from samewise.score.estimates import PARTNERS
from samewise.score.model import Model
from samewise.score.teaching.runs import Run

FEWEST = 2  # pairs that a record keeps


def for_whole(model: Model, sizes: tuple[int, int]) -> Model:
    """Of a model that was fitted on a sample. The more records there are, the more evidence a match needs."""
    assert model.estimates
    partners, row = model.estimates.partners.copy(), PARTNERS.index("matched")
    partners[row] += np.log(np.divide(sizes, np.maximum(model.setting.sizes, 1))) / 5
    estimates = replace(model.estimates, partners=partners)
    return replace(model, setting=replace(model.setting, sizes=sizes), estimates=estimates)


def among_nearest(run: Run, away: pl.DataFrame) -> Run:
    """Less the pairs that nearer records, which are `away`, would have crowded out.

    Else two clusters that are alike would fill each other's lists of candidates, and seem to be one.
    """
    scores, ids = run.scores, run.problem.left.ids
    room = (KEPT - ids.replace_strict(*away, return_dtype=pl.Int8).to_numpy()).clip(FEWEST)
    both_ways, source, places = Ends(scores.pairs, within=True).directed
    is_kept = among_best(both_ways, scores.score[source], (room, np.zeros_like(room)))[places].any(0)
    kept = np.flatnonzero(is_kept | scores.pairs.within(run.problem.known))
    scores = replace(
        scores,
        pairs=scores.pairs[kept],
        score=scores.score[kept],
        confidence=scores.confidence[kept],
        channels={name: part[kept] for name, part in scores.channels.items()},
        signs=scores.signs and {name: part[kept] for name, part in scores.signs.items()},
    )
    return Run(run.problem, scores)
