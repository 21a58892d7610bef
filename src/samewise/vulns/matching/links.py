"""From the ranker's candidates and what else is known to the rows of the links file."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.alignment import LINK_SCHEMA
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
    among_siblings = pl.col("close") & ((_CONFIDENCE * pl.col("close")).sum().over("left").round(4) >= REVIEW)
    reviewed = _CONFIDENCE.ge(REVIEW) | among_siblings | pl.col("possible")
    decision = pl.when(matched).then(pl.lit("match")).when(reviewed).then(pl.lit("review")).otherwise(pl.lit("no"))
    pairs = pairs.with_columns(_DECISION.fill_null(decision))
    pairs = pairs.sort("left", -_CONFIDENCE, "place", "right", nulls_last=True)
    return pairs.with_columns(rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("left"))


def open_siblings(pairs: pl.DataFrame) -> pl.DataFrame:
    """`left` and its `siblings`, for the reports that are left with a choice among several."""
    waiting = pairs.filter("close", _DECISION == "review", ~(_DECISION == "match").any().over("left"))
    groups = waiting.group_by("left", maintain_order=True).agg(pl.col("tied").all(), siblings="right")
    return groups.filter(pl.col("siblings").list.len() > 1)


def links(pairs: pl.DataFrame, reports: Sequence[Report], index: Index, top: int) -> pl.DataFrame:
    """The best `top` rows of each report, and beyond them those that it cites or that have a verdict."""
    labels = {"left": [report.id for report in reports], "left_label": [report.text[: 2 * LABEL] for report in reports]}
    rows = pairs.filter((pl.col("rank") <= top) | (pl.col("note").is_not_null() & ~pl.col("doubted")))
    rows = rows.join(_sibling_lines(pairs), on=["left", "rank"], how="left")
    rows = pl.DataFrame(labels, dict.fromkeys(labels, pl.String)).join(rows, on="left", how="left").sort("left", "rank")
    said = pl.concat_str("note", "siblings", "evidence", separator="; ", ignore_nulls=True)
    return rows.with_columns(
        _CONFIDENCE.fill_null(0),
        _DECISION.fill_null("no"),
        rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("left"),
        left_label=_label(pl.col("left_label")),
        right_label=_label(pl.lit(_descriptions(rows["right"], index))),
        evidence=pl.when(pl.col("rank").is_null()).then(pl.lit("the search found no candidate")).otherwise(said),
    ).select(LINK_SCHEMA.names())


def _sibling_lines(pairs: pl.DataFrame) -> pl.DataFrame:
    siblings = pl.col("siblings")
    verb = pl.when("tied").then(pl.lit("nothing")).otherwise(pl.lit("little"))
    more = pl.when(siblings.list.len() > SIBLINGS_NAMED).then(
        pl.format(" and {} more", siblings.list.len() - SIBLINGS_NAMED)
    )
    line = pl.concat_str(
        verb, pl.lit(" tells apart "), siblings.list.head(SIBLINGS_NAMED).list.join(", "), more, ignore_nulls=True
    )
    return open_siblings(pairs).select("left", rank=pl.lit(1, pl.Int32), siblings=line)


def _descriptions(cves: pl.Series, index: Index) -> pl.Series:
    rows = index.rows_of(cves.fill_null("").to_list())
    texts = pl.Series([None, *index.profile.text.texts(rows[rows >= 0], 2 * LABEL)], dtype=pl.String)
    return texts.gather(np.cumsum(rows >= 0) * (rows >= 0))


def _label(text: pl.Expr) -> pl.Expr:
    line = text.str.extract(r"[^\r\n]+", 0).str.replace_all("\t", " ", literal=True)
    return pl.when(line.str.len_chars() > LABEL).then(line.str.head(LABEL - 1) + "…").otherwise(line)
