"""From the ranker's candidates and what else is known to the rows of the links file."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.core.alignment import LINK_SCHEMA
from samewise.decide.decisions import lowest_accepted
from samewise.vulns.matching.claims import Note
from samewise.vulns.ranking.index import Index
from samewise.vulns.report import Report

MATCH = 0.9  # higher than for `align`, because a wrong CVE costs more than a missing one
REVIEW = 0.2
LABEL = 100  # characters
SIBLINGS_NAMED = 20
_NOTES = pl.Schema(
    zip(Note._fields, (pl.String, pl.String, pl.String, pl.Float64, pl.String, pl.Boolean, pl.Boolean), strict=True)
)
_CONFIDENCE, _DECISION = pl.col("confidence"), pl.col("decision")
_NO_SIBLINGS = pl.DataFrame(schema={"left": pl.String, "tied": pl.Boolean, "siblings": pl.List(pl.String)})
_SAID = pl.concat_str(
    "note",
    pl.when(pl.col("rank") == 1).then("siblings"),
    pl.col("evidence").replace("", None),
    separator="; ",
    ignore_nulls=True,
)
_SHOWN = (
    _CONFIDENCE.fill_null(0),
    _DECISION.fill_null("no"),
    pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("left").alias("rank"),
    pl.when(pl.col("rank").is_null()).then(pl.lit("the search found no candidate")).otherwise(_SAID).alias("evidence"),
)


def decide(ranked: pl.DataFrame, notes: Sequence[Note], precision: float | None) -> pl.DataFrame:
    """Every pair with its decision and rank."""
    noted = pl.DataFrame(notes, _NOTES, orient="row")
    pairs = ranked.join(noted, on=["left", "right"], how="full", coalesce=True, suffix="_given")
    pairs = pairs.filter(pl.col("place").is_not_null() | ~pl.col("doubted")).with_columns(
        pl.col("close", "tied", "doubted", "possible").fill_null(False),
        confidence=pl.coalesce("confidence_given", _CONFIDENCE.clip(0, 0.9999).round(4), 0),
    )
    likely = (pl.col("place") == 0) | (_CONFIDENCE >= 0.5)
    eligible = _DECISION.is_null() & likely & ~pl.col("tied") & ~pl.col("doubted")
    least = MATCH if precision is None else lowest_accepted(pairs.filter(eligible)["confidence"].to_numpy(), precision)
    matched = eligible & _CONFIDENCE.ge(least)
    # Siblings that share their confidence may fall behind other candidates, and are then no choice to offer.
    siblings = _CONFIDENCE * pl.col("close")
    offered = (siblings.sum().round(4) >= REVIEW) & (siblings.max() >= _CONFIDENCE.filter(_DECISION.is_null()).max())
    among_siblings = pl.col("close") & offered.over("left")
    reviewed = _CONFIDENCE.ge(REVIEW) | among_siblings | pl.col("possible")
    decision = pl.when(matched).then(pl.lit("match")).when(reviewed).then(pl.lit("review")).otherwise(pl.lit("no"))
    pairs = pairs.with_columns(_DECISION.fill_null(decision))
    pairs = pairs.sort("left", -_CONFIDENCE, "place", "right", nulls_last=True)
    return pairs.with_columns(rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("left"))


def open_siblings(pairs: pl.DataFrame) -> pl.DataFrame:
    """`left` and its `siblings`, for the reports that are left with a choice among several."""
    if np.count_nonzero(pairs["close"].to_numpy()) < 2:  # as for most single reports, where each query counts
        return _NO_SIBLINGS
    waiting = pairs.filter("close", _DECISION == "review", ~(_DECISION == "match").any().over("left"))
    groups = waiting.group_by("left", maintain_order=True).agg(pl.col("tied").all(), siblings="right")
    return groups.filter(pl.col("siblings").list.len() > 1)


def links(pairs: pl.DataFrame, reports: Sequence[Report], index: Index, top: int) -> pl.DataFrame:
    """The best `top` rows of each report, and beyond them those that it cites or that have a verdict."""
    choices = {left: _sibling_line(tied, cves) for left, tied, cves in open_siblings(pairs).iter_rows()}
    about = {
        "left": [report.id for report in reports],
        "left_label": [_label(report.text[: 2 * LABEL]) for report in reports],
        "siblings": [choices.get(report.id) for report in reports],
    }
    rows = pairs.filter((pl.col("rank") <= top) | (pl.col("note").is_not_null() & ~pl.col("doubted")))
    rows = pl.DataFrame(about, dict.fromkeys(about, pl.String)).join(rows, on="left", how="left").sort("left", "rank")
    return rows.with_columns(*_SHOWN, _right_labels(rows["right"], index))[LINK_SCHEMA.names()]


def _sibling_line(tied: bool, cves: list[str]) -> str:
    more = f" and {len(cves) - SIBLINGS_NAMED} more" if len(cves) > SIBLINGS_NAMED else ""
    return f"{'nothing' if tied else 'little'} tells apart {', '.join(cves[:SIBLINGS_NAMED])}{more}"


def _right_labels(cves: pl.Series, index: Index) -> pl.Series:
    rows, place = np.unique(np.append(-1, index.rows_of(cve or "" for cve in cves.to_list())), return_inverse=True)
    labels = [None, *map(_label, index.profile.text.texts(rows[1:], 2 * LABEL))]
    return pl.Series("right_label", labels, pl.String).gather(place[1:])


def _label(text: str) -> str | None:
    line = text.replace("\r", "\n").lstrip("\n").partition("\n")[0].replace("\t", " ")
    return line[: LABEL - 1] + "…" if len(line) > LABEL else line or None
