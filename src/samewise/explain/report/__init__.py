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
from samewise.explain.outcome import Outcome
from samewise.explain.summary import standing, summary_lines

SAMPLES = 8
RELATIONS_SHOWN = 25
BINS = 20
DECISIONS = ("match", "review", "no")


def write_report(outcome: Outcome, path: str | PathLike[str]) -> None:
    firsts = outcome.ranked.filter(rank=1)
    unmatched = outcome.unmatched().filter(~pl.col("to_review"))
    templates = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        names=(outcome.problem.left.name, outcome.problem.right.name),
        standing=[standing(outcome, end) for end in ("left", "right")],
        summary=summary_lines(outcome),
        histogram=_histogram(firsts),
        fields=_fields(outcome),
        relations=_relations(outcome),
        matches=_cases(outcome, outcome.ranked.filter(decision="match")),
        doubts=_cases(outcome, firsts.filter(decision="review")),
        leftovers=_cases(outcome, firsts.filter(decision="no")),
        unmatched=[_spread(unmatched.filter(side=end)).select("id", "label").rows() for end in ("left", "right")],
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")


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
