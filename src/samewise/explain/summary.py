"""The closing summary of a run."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from samewise.compare.comparing import Comparison
from samewise.core.graph import short_name
from samewise.decide.cardinality import Cardinality
from samewise.explain.facts import shortened
from samewise.explain.outcome import Outcome
from samewise.profile.types.text import TEXT
from samewise.score.problem import Problem

FIELDS_SHOWN = 8
REPEATS = {
    Cardinality.ONE_TO_ONE: "one partner at most on either side",
    Cardinality.MANY_TO_ONE: "the left side repeats its things",
    Cardinality.ONE_TO_MANY: "the right side repeats its things",
    Cardinality.MANY_TO_MANY: "both sides repeat their things",
}


def summary_lines(outcome: Outcome) -> list[str]:
    problem, scores = outcome.problem, outcome.scores
    matches = outcome.ranked.filter(decision="match")
    wrong = (1 - matches["confidence"]).sum()
    lines = [f"Matches: {matches.height:,}, of which about {wrong:,.1f} are expected to be wrong."]
    for end, graph in (("left", problem.left), ("right", problem.right)):
        matched, to_review, unmatched = standing(outcome, end)
        lines.append(
            f"{end.title()}, {graph.title}: {matched:,} matched, {to_review:,} to review, {unmatched:,} unmatched."
        )
    lines += dict.fromkeys((*problem.left.notes, *problem.right.notes))
    origin = "as asked" if problem.cardinality else "assumed" if scores.assumes_cardinality else "found in the data"
    lines.append(f"Cardinality {scores.cardinality.value}, {origin}: {REPEATS[scores.cardinality]}.")
    if matches.height:
        lines.append(f"The matching rested on {_grounds(outcome)}.")
    else:
        lines.append(f"Nothing matched: {_why_nothing(outcome)}.")
    lines += how_it_was_read(problem, outcome.evidence.comparisons)
    warnings = *outcome.warnings, *ambiguous_readings(problem), *scores.warnings
    return [*lines, *scores.notes, *(f"Warning: {warning}" for warning in warnings)]


def how_it_was_read(problem: Problem, comparisons: Sequence[Comparison]) -> list[str]:
    """The fields that were compared, and the types of their attributes where those are more than text."""
    compared = {name for each in comparisons for name in each.field.left + each.field.right}
    types = [
        f"{shortened(short_name(name))}: {kind}"
        for side in problem.values.sides
        for name, kind in side.schema.types.items()
        if kind != TEXT.name and (name in compared or name in side.names)
    ]
    found = {"Compared": [shortened(each.field.name) for each in comparisons], "Types": types}
    return [f"{title}: {_first_few(list(dict.fromkeys(items)))}." for title, items in found.items() if items]


def _first_few(items: list[str]) -> str:
    return ", ".join(items[:FIELDS_SHOWN]) + f" and {len(items) - FIELDS_SHOWN} more" * (len(items) > FIELDS_SHOWN)


def standing(outcome: Outcome, end: str) -> tuple[int, int, int]:
    """How many entities of the `left` or `right` side are matched, to review, and neither."""
    graph = outcome.problem.left if end == "left" else outcome.problem.right
    matched = outcome.ranked.filter(decision="match")[end].n_unique()
    placed = outcome.ranked.filter(pl.col("decision") != "no")[end].n_unique()
    return matched, placed - matched, max(int(graph.alignable.sum()) - placed, 0)


def _grounds(outcome: Outcome) -> str:
    problem, scores = outcome.problem, outcome.scores
    found = outcome.matches[~outcome.matches.within(problem.known)].positions_in(scores.pairs)
    totals = {name: float(part[found].clip(0).sum()) for name, part in scores.channels.items()}
    whole = sum(totals.values())
    grounds = [
        f"{name} {total / whole:.0%}"
        for name, total in sorted(totals.items(), key=lambda item: -item[1])
        if total > 0.005 * whole
    ]
    given = {
        "given pairs": len(problem.seeds),
        "equal IRIs": len(problem.same_iris),
        "equal keys": len(problem.same_keys),
    }
    return ", ".join(grounds + [f"{what} ({count:,})" for what, count in given.items() if count])


def _why_nothing(outcome: Outcome) -> str:
    problem = outcome.problem
    for graph, side in zip((problem.left, problem.right), problem.values.sides, strict=True):
        if not side.attributes:
            return f"{graph.name} has no values to start from" + (
                "; give some known pairs with --seeds" if problem.has_structure else ""
            )
    if outcome.ranked.is_empty():
        agreeing = " that agrees where it must" if problem.must_agree else ""
        return f"no entity{agreeing} shares a word or a value with one of the other source"
    best = outcome.ranked.sort("confidence").row(-1, named=True)
    if best["decision"] == "review":
        return f"no pair is sure enough (the best has confidence {best['confidence']:.4f}); see the rows to review"
    return "the best pairs are no more alike than strangers happen to be, so the sources seem to share nothing"


def ambiguous_readings(problem: Problem) -> list[str]:
    readings = [
        f"{graph.name}: {shortened(attribute)} can be read in two ways ({value}); it was read with {reading}."
        for graph, side in zip((problem.left, problem.right), problem.values.sides, strict=True)
        for attribute, value, reading in side.doubts
        if graph.table
    ]
    return list(dict.fromkeys(readings))
