"""One self-contained HTML page about a run."""

from __future__ import annotations

import re
from dataclasses import replace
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
from samewise.explain.parts import plain_part
from samewise.explain.summary import standing, summary_lines
from samewise.explain.titles import file_names, titles_of

SAMPLES = 8
RELATIONS_SHOWN = 25
COLUMNS_SHOWN = 8
BINS = 20
DECISIONS = ("match", "review", "no")
_LEADING_FOLDER = re.compile(r"^(Warning: )?(?:[A-Za-z]:)?[/\\][^:]*[/\\]")  # of a file that a warning is about


def write_report(outcome: Outcome, path: str | PathLike[str]) -> None:
    firsts, summary, ends = outcome.ranked.filter(rank=1), summary_lines(outcome), ("left", "right")
    unmatched = outcome.unmatched().filter(~pl.col("to_review"))
    samples = (_spread(unmatched.filter(side=end)).select("id", "label").rows() for end in ends)
    _write(
        outcome,
        path,
        summary[:1] + summary[3:],
        outcome.ranked.filter(decision="match"),
        firsts.filter(decision="review"),
        standing=[standing(outcome, end) for end in ends],
        unmatched=list(zip(_names(outcome), samples, strict=True)),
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
        summary,
        once.filter(decision="match"),
        once.filter(decision="review"),
        standing=[],
        unmatched=[],
        clusters=[
            {"size": sample.height, "columns": sample.columns[:COLUMNS_SHOWN], "rows": _shown(sample)}
            for sample in samples
        ],
    )


def _write(
    outcome: Outcome,
    path: str | PathLike[str],
    summary: list[str],
    matches: pl.DataFrame,
    doubts: pl.DataFrame,
    **parts: Any,
) -> None:
    firsts, problem = outcome.ranked.filter(rank=1), outcome.problem
    titles = list(map(titles_of, (problem.left, problem.right), outcome.evidence.labels, problem.edges))
    glossary = ((name, *plain_part(name, outcome.scores.channels)) for name in outcome.scores.channels)
    templates = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        names=_names(outcome),
        summary=[_without_folders(line, outcome) for line in summary],
        histogram=_histogram(firsts),
        fields=_fields(outcome),
        relations=_relations(outcome),
        matches=_cases(outcome, titles, matches),
        doubts=_cases(outcome, titles, doubts),
        leftovers=_cases(outcome, titles, firsts.filter(decision="no")),
        plain_part=plain_part,
        glossary=[entry for entry in glossary if entry[2]],
        **parts,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")


def _names(outcome: Outcome) -> list[str]:
    problem = outcome.problem
    return file_names([problem.left.name] if problem.within else [problem.left.name, problem.right.name])


def _without_folders(line: str, outcome: Outcome) -> str:
    """A report is passed on, and where the files lay is nobody else's business."""
    paths = outcome.problem.left.name, outcome.problem.right.name
    for path, name in sorted(zip(paths, _names(outcome), strict=False), key=lambda both: -len(both[0])):
        line = line.replace(path, name)
    return _LEADING_FOLDER.sub(r"\1", line)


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


def _cases(outcome: Outcome, titles: list[pl.Series], rows: pl.DataFrame) -> list[Case]:
    rows = _spread(rows.sort("confidence", descending=True, maintain_order=True))
    return [
        replace(outcome.case(left, right), left_label=titles[0][left], right_label=titles[1][right])
        for left, right in rows.select("left", "right").rows()
    ]


def _spread(rows: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced rows, from the first to the last."""
    return rows[np.linspace(0, rows.height - 1, min(SAMPLES, rows.height)).round().astype(int)]
