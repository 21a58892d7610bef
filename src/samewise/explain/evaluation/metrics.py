"""How good a set of links is, measured against links that are known to be right."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.io.readers.complete_links import complete_links, file_name

_PAIR = ("left", "right")
_BINS = 10


@dataclass(frozen=True)
class Evaluation:
    """The measures, then the counts behind them. A measure that cannot be taken is NaN."""

    precision: float
    recall: float
    f1: float
    hits1: float
    hits10: float
    mrr: float
    ece: float  # expected calibration error of the first candidates, over ten bins of equal width
    gold: int  # pairs in the gold
    correct: int  # matches that are in the gold
    wrong: int  # judged matches that are not
    missed: int  # gold pairs that are not matched
    unjudged: int  # matches of which the gold knows neither end
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = (
            f"Right: {self.correct:,} of {self.correct + self.wrong:,} judged matches. "
            f"Found: {self.correct:,} of {self.gold:,} gold pairs."
        )
        if self.unjudged:
            text += (
                f"\nMatches not judged, because the gold names neither end: {self.unjudged:,}. "
                "If the gold lists every true pair, --complete counts them as wrong."
            )
        return text


def evaluate(links: Any, gold: Any, *, complete: bool = False, encoding: str | None = None) -> Evaluation:
    """Score `links` against `gold`. Each is a path, a frame, pairs of ids, or what `align` returned.

    The gold may be partial: a pair is judged only if the gold names its left or its right end, and a gold row with an
    empty `right` says that its left entity has no partner. With `complete`, every pair is judged.
    """
    notes: list[str] = []
    found = _ranked(complete_links(links, encoding, notes))
    listed_ids = pl.concat([found["left"], found["right"]])
    answers = complete_links(gold, encoding, notes, known=lambda name: name in listed_ids)
    answers = answers.filter(pl.col("is_match") | pl.col("right").is_null())
    if answers.is_empty():
        raise InputError("the gold holds no pair", "Name the links first and the gold second.", file=file_name(gold))
    truth = answers.filter("is_match").select(*_PAIR, is_true=True).unique()
    is_judged = pl.col("left").is_in(answers["left"].implode()) | pl.col("right").is_in(truth["right"].implode())
    pairs = found.drop_nulls("right").join(truth, on=_PAIR, how="left", maintain_order="left")
    pairs = pairs.with_columns(pl.col("is_true").fill_null(False))
    judged = pairs if complete else pairs.filter(is_judged)
    matches, correct = judged.filter("is_match").height, judged.filter("is_match", "is_true").height
    places = pairs.filter("is_true").group_by("left").agg(pl.col("place").min())["place"].sort()
    asked = truth["left"].n_unique()
    return Evaluation(
        precision=correct / max(matches, 1),
        recall=_share(correct, truth.height),
        f1=_share(2 * correct, matches + truth.height),
        hits1=_share((places <= 1).sum(), asked),
        hits10=_share((places <= 10).sum(), asked),
        mrr=_share(math.fsum(1 / places), asked),
        ece=calibration_error(judged.filter(place=1)),
        gold=truth.height,
        correct=correct,
        wrong=matches - correct,
        missed=truth.height - correct,
        unjudged=pairs.filter("is_match").height - matches,
        warnings=(*notes, *_warnings(found, truth)),
    )


def _ranked(links: pl.DataFrame) -> pl.DataFrame:
    """Each pair once, with its `place` among its left entity's candidates: its rank, or else by confidence."""
    order = ["left", "rank", "confidence", "right"]
    links = links.sort(order, descending=[name == "confidence" for name in order], nulls_last=True)
    links = links.with_columns(pl.col("is_match").any().over(_PAIR)).unique(_PAIR, keep="first", maintain_order=True)
    return links.with_columns(place=pl.coalesce("rank", pl.col("right").cum_count().over("left")))


def _share(part: Any, whole: int) -> float:
    return float(part) / whole if whole else math.nan


def calibration_error(firsts: pl.DataFrame) -> float:
    """Of rows with a `confidence` and `is_true`."""
    scored = firsts.drop_nulls("confidence")
    bins = (pl.col("confidence") * _BINS).floor().clip(upper_bound=_BINS - 1).alias("bin")
    gaps = scored.group_by(bins).agg(gap=pl.col("confidence") - pl.col("is_true").cast(pl.Float64))["gap"]
    return _share(math.fsum(abs(math.fsum(gap)) for gap in gaps.to_list()), scored.height)


def _warnings(links: pl.DataFrame, truth: pl.DataFrame) -> tuple[str, ...]:
    """Say so when low figures come from a mix-up of files rather than from the links."""
    if truth.is_empty() or links.is_empty():
        return ()
    straight = truth.join(links, on=_PAIR, how="semi").height
    crossed = truth.join(links, left_on=_PAIR, right_on=_PAIR[::-1], how="semi").height
    if crossed > 2 * straight:
        return (
            f"The sides seem swapped: the links hold {crossed:,} gold pairs the other way round, and {straight:,} as "
            "they stand. Swap the gold's columns, or align the sources in the other order.",
        )
    return tuple(
        f"No {side} id of the gold appears in the links: the gold has {truth[side].min()!r}, the links have "
        f"{links[side].min()!r}. Check that both name entities by the same column (--{side}-id)."
        for side in _PAIR
        if links[side].count() and not truth[side].is_in(links[side].implode()).any()
    )
