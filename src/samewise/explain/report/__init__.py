"""One self-contained HTML page about a run."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from samewise.compare.comparing import EQUAL
from samewise.core.files import replacing
from samewise.core.graph import short_name
from samewise.explain.compared import kinds_of
from samewise.explain.explanation import Case
from samewise.explain.facts import shortened
from samewise.explain.outcome import Outcome
from samewise.explain.summary import standing, summary_lines

SAMPLES = 8
RELATIONS_SHOWN = 25
COLUMNS_SHOWN = 8
BINS = 20
DECISIONS = ("match", "review", "no")


def write_report(outcome: Outcome, path: str | PathLike[str]) -> None:
    firsts = outcome.ranked.filter(rank=1)
    unmatched = outcome.unmatched().filter(~pl.col("to_review"))
    summary = summary_lines(outcome)
    _write(
        outcome,
        path,
        names=(outcome.problem.left.name, outcome.problem.right.name),
        standing=[standing(outcome, end) for end in ("left", "right")],
        summary=summary[:1] + summary[3:],
        matches=_cases(outcome, outcome.ranked.filter(decision="match")),
        doubts=_cases(outcome, firsts.filter(decision="review")),
        unmatched=[_spread(unmatched.filter(side=end)).select("id", "label").rows() for end in ("left", "right")],
        clusters=None,
    )


def write_cluster_report(
    outcome: Outcome, records: pl.DataFrame, summary: list[str], path: str | PathLike[str]
) -> None:
    """`records` are the rows of `dedupe`, and the outcome is that of the distinct ones among them."""
    once = outcome.ranked.filter(pl.col("left") < pl.col("right"))
    sizes = (
        records.filter(pl.col("cluster_size") > 1)
        .unique("cluster")
        .sort("cluster_size", "cluster", descending=[True, False])
    )
    samples = [
        records.filter(cluster=cluster).drop("cluster", "cluster_size", "review")
        for cluster in _spread(sizes)["cluster"]
    ]
    _write(
        outcome,
        path,
        names=(outcome.problem.left.name,),
        standing=[],
        summary=summary,
        matches=_cases(outcome, once.filter(decision="match")),
        doubts=_cases(outcome, once.filter(decision="review")),
        unmatched=[],
        clusters=[
            {"size": sample.height, "columns": sample.columns[:COLUMNS_SHOWN], "rows": _shown(sample)}
            for sample in samples
        ],
    )


def _write(outcome: Outcome, path: str | PathLike[str], **parts: Any) -> None:
    firsts = outcome.ranked.filter(rank=1)
    templates = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        histogram=_histogram(firsts),
        fields=_fields(outcome),
        relations=_relations(outcome),
        leftovers=_cases(outcome, firsts.filter(decision="no")),
        **parts,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")


def _shown(members: pl.DataFrame) -> list[list[str]]:
    return [
        ["" if cell is None else shortened(str(cell)) for cell in row]
        for row in members[:SAMPLES, :COLUMNS_SHOWN].rows()
    ]


def _histogram(firsts: pl.DataFrame) -> list[dict[str, Any]]:
    bins = np.minimum(firsts["confidence"].to_numpy() * BINS, BINS - 1).astype(int)
    counts = np.array(
        [np.bincount(bins[(firsts["decision"] == kind).to_numpy()], minlength=BINS) for kind in DECISIONS]
    )
    totals = counts.sum(0)
    # Nearly all lie at the two ends; a root scale keeps the few between them visible.
    heights = np.sqrt(totals / max(totals.max(), 1)) * counts / np.maximum(totals, 1)
    return [
        {
            "start": n / BINS,
            "end": (n + 1) / BINS,
            "count": int(totals[n]),
            "parts": dict(zip(DECISIONS, heights[:, n], strict=True)),
        }
        for n in range(BINS)
    ]


def _fields(outcome: Outcome) -> list[dict[str, Any]]:
    rows = []
    for comparison in outcome.evidence.comparisons:
        levels = comparison.levels(outcome.matches.left, outcome.matches.right)
        levels = levels[levels >= EQUAL]
        shares = np.bincount(kinds_of(comparison, levels), minlength=3) / max(len(levels), 1)
        left, right = (" + ".join(map(short_name, side)) for side in (comparison.field.left, comparison.field.right))
        rows.append({"left": left, "right": right, "count": len(levels), "shares": shares})
    return rows


def _relations(outcome: Outcome) -> list[tuple[str, str, float]]:
    left, right = outcome.problem.edges
    forward = outcome.evidence.roles.filter(pl.col("role") % 2 == 0)  # each pairing has a mirror image
    strongest = forward.sort("strength", descending=True, maintain_order=True).head(RELATIONS_SHOWN)
    return [(left.role_name(own), right.role_name(theirs), strength) for own, theirs, strength in strongest.rows()]


def _cases(outcome: Outcome, rows: pl.DataFrame) -> list[Case]:
    rows = _spread(rows.sort("confidence", descending=True, maintain_order=True))
    return [outcome.case(left, right) for left, right in rows.select("left", "right").rows()]


def _spread(rows: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced rows, from the first to the last."""
    return rows[np.linspace(0, rows.height - 1, min(SAMPLES, rows.height)).round().astype(int)]
