"""Board: the lists and the histogram of one standing. Newer verdicts are laid over it until the next is ready."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from samewise.apps.web.review.subject import SIDES, Side, Standing
from samewise.io.verdicts import Verdicts

SURE = 0.9  # a match below it is still a doubt
BINS = 20
RIVALS, CLAIMANTS, FAINTEST_CLAIM = 4, 3, 0.01
COLUMNS = "left", "right", "left_label", "right_label", "confidence", "decision", "verdict"

Show = Literal["queue", "match", "review", "no", "decided", "unsure", "all"]
_CONFIDENCE, _DECISION, _VERDICT = pl.col("confidence"), pl.col("decision"), pl.col("verdict")
_DOUBTFUL = (_DECISION == "review") | ((_DECISION == "match") & (_CONFIDENCE < SURE))


@dataclass(frozen=True)
class Filter:
    show: Show = "queue"
    search: str = ""
    least: float = 0
    most: float = 1

    def narrowed(self, rows: pl.DataFrame, found: Mapping[Side, pl.Series]) -> pl.DataFrame:
        """`found` has the ids that the search found on each side. The rows then come in the order of those."""
        rows = rows.filter(_CONFIDENCE.is_between(self.least, self.most).fill_null(self.least == 0))
        if not found:
            return rows
        for side, ids in found.items():
            places = ids.to_frame(side).with_row_index(f"{side}_place")
            rows = rows.join(places, on=side, how="left", maintain_order="left")
        place = pl.min_horizontal("left_place", "right_place")
        return rows.filter(place.is_not_null()).sort(place, maintain_order=True).select(COLUMNS)


class Board:
    def __init__(self, standing: Standing, verdicts: Verdicts, number: int) -> None:
        self.standing, self.verdicts, self.number = standing, verdicts, number
        listed = standing.pairs.filter((pl.col("rank") == 1) | (_DECISION != "no"))
        self._listed = listed.sort(-pl.col("worth").round(6), "left", "right").select(COLUMNS[:-1])
        self.histogram = _histogram(listed)
        matches = listed.filter(decision="match")["confidence"]
        self.matches, self.precision = len(matches), matches.mean()

    def queue(self, verdicts: Verdicts) -> pl.DataFrame:
        """The open pairs. Last come the rivals of a verdict that is not yet learned from, or that is `unsure`.

        Those of a `same` are left out until then, since it has most likely settled them.
        """
        rows = with_verdicts(self._listed.filter(_DECISION != "no"), verdicts).filter(_VERDICT.is_null())
        learned = self.verdicts.pairs.filter(_VERDICT != "unsure")
        fresh = verdicts.pairs.join(learned, on=["left", "right", "verdict"], how="anti")
        rows = rows.filter(~_shares_a_record(fresh.filter(verdict="same")))
        return rows.sort(~_DOUBTFUL, _shares_a_record(fresh), maintain_order=True)

    def with_decision(self, decision: str, verdicts: Verdicts) -> pl.DataFrame:
        """Those nearest to another decision come first."""
        rows = with_verdicts(self._listed.filter(decision=decision), verdicts).filter(_VERDICT.ne_missing("different"))
        return rows.sort("confidence", descending=decision != "match", maintain_order=True)

    def everything(self, verdicts: Verdicts) -> pl.DataFrame:
        rows = with_verdicts(self._listed, verdicts).filter(_VERDICT.ne_missing("different"))
        return rows.sort("confidence", descending=True, maintain_order=True)

    def alone(self, side: Side, ids: pl.Series) -> pl.DataFrame:
        """A row for each of these records that stands in no list. A right one may be a left one's hopeless best."""
        listed = self._listed if side == "left" else self._listed.filter(_DECISION != "no")
        return ids.to_frame(side).join(listed, on=side, how="anti", maintain_order="left")

    def appraised(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """With confidence, decision and question, which are null for what is no candidate."""
        candidates = self.standing.pairs.filter(pl.col("left").is_in(pairs["left"].implode()))
        candidates = candidates.select("left", "right", "confidence", "decision", "question")
        return pairs.join(candidates, on=["left", "right"], how="left", maintain_order="left")

    def rivals(self, left: str | None, right: str | None, verdicts: Verdicts) -> pl.DataFrame:
        """The left entity's other candidates, and the others that claim the right one."""
        has_left, has_right = (pl.col(side).eq_missing(id) for side, id in zip(SIDES, (left, right), strict=True))
        own = self.standing.pairs.filter(has_left, ~has_right)
        claims = self.standing.pairs.filter(has_right, ~has_left, (_CONFIDENCE >= FAINTEST_CLAIM) | (left is None))
        claims = claims.sort("confidence", descending=True, maintain_order=True)
        rivals = with_verdicts(pl.concat([own.head(RIVALS), claims.head(CLAIMANTS)]), verdicts)
        return rivals.filter(_VERDICT.ne_missing("different"))


def with_verdicts(pairs: pl.DataFrame, verdicts: Verdicts) -> pl.DataFrame:
    return pairs.join(verdicts.pairs, on=["left", "right"], how="left", maintain_order="left").select(COLUMNS)


def doubts(queue: pl.DataFrame) -> int:
    return int(queue.select(_DOUBTFUL.sum()).item())


def _shares_a_record(pairs: pl.DataFrame) -> pl.Expr:
    return pl.any_horizontal(pl.col(end).is_in(pairs[end].implode()) for end in ("left", "right"))


def _histogram(pairs: pl.DataFrame) -> list[dict[str, Any]]:
    """For each bin its pairs by decision, and the precision to expect of all pairs from there up."""
    confidence = pairs["confidence"].to_numpy()
    bins = np.minimum((confidence * BINS + 1e-9).astype(int), BINS - 1)
    counts = {kind: np.bincount(bins[pairs["decision"] == kind], minlength=BINS) for kind in ("match", "review", "no")}
    taken, right = (np.bincount(bins, weights, BINS)[::-1].cumsum()[::-1] for weights in (None, confidence))
    return [
        {kind: int(count[n]) for kind, count in counts.items()}
        | {"taken": int(taken[n]), "precision": float(right[n] / taken[n]) if taken[n] else None}
        for n in range(BINS)
    ]
