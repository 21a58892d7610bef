"""The reproduced results beside the paper's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from math import isnan
from statistics import fmean

import polars as pl

from samewise.papers.reproduce.ceam.data_report import data_sections
from samewise.papers.reproduce.ceam.measuring import METRICS, Run
from samewise.papers.reproduce.ceam.outcome import Outcome, mean, spread
from samewise.papers.reproduce.ceam.paper import ABLATIONS, METHODS, RECOVERY, TABLE_5, TABLE_6
from samewise.papers.reproduce.ceam.recovery import recoveries
from samewise.papers.reproduce.markdown import table

PROTOCOL = (
    "P@R is precision at recall .95. It, F1 and PRAUC follow the paper's protocol, with random negatives; the paper's "
    "own three figures are quoted. Hits@1 and Hits@10 rank each test link among all right records, and ties count "
    "against it. Figures are means ± standard deviations of runs that differ in their seed."
)
REWORDED = "Reworded is Hits@1 on the {:,} of {:,} test links whose two texts share under half of their word 4-grams."
TITLES = dict(zip(METRICS[:5], ("P@R", "F1", "PRAUC", "Hits@1", "Hits@10"), strict=True))
NAMES = METHODS | ABLATIONS


def markdown(outcomes: Sequence[Outcome], method: str) -> str:
    lines = ["# CEAM, reproduced", "", PROTOCOL, method]
    for outcome in outcomes:
        lines += _section(f"Table 5: {outcome.name}", _methods(outcome))
    lines += _section("Table 6: ablations", _ablations(outcomes))
    for outcome in outcomes:
        lines += _section(f"Figure 2: {outcome.name}", _sweep(outcome))
    lines += _section("Section 7: hidden ids", _recovery(outcomes))
    return "\n".join([*lines, *data_sections(outcomes)]) + "\n"


def figures(outcomes: Sequence[Outcome]) -> pl.DataFrame:
    """One row for each run."""

    def named(outcome: Outcome) -> Iterator[tuple[str, list[Run]]]:
        yield from ((name, outcome.rows[row]) for row, name in NAMES.items() if row in outcome.rows)
        yield from ((f"CEAM, epsilon share {share:.2f}", runs) for share, runs in outcome.sweep.items())

    extras = ("rate", "steps", "mean_mask")
    rows = [
        (outcome.name, name, number, *run.figures.values(), *map(run.number, extras))
        for outcome in outcomes
        for name, runs in named(outcome)
        for number, run in enumerate(runs, 1)
    ]
    frame = pl.DataFrame(rows, schema=["dataset", "row", "run", *METRICS, *extras], orient="row")
    return frame.with_columns(pl.col(*METRICS, "mean_mask").round(4)).fill_nan(None)


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"## {title}", *lines] if lines else []


def _methods(outcome: Outcome) -> list[str]:
    paper, rows, reworded = TABLE_5.get(outcome.source, {}), [], outcome.protocol.tested_reworded
    for row, name in METHODS.items():
        if runs := outcome.rows.get(row):
            cells, rate = _cells(runs), runs[0].number("rate")
            quoted = " / ".join(map(_spelled, paper.get(row, ())))
            apart = [_cell(runs, "hits1_reworded")] if reworded.any() else []
            rows.append((name, *cells[:3], quoted, *cells[3:5], *apart, cells[5], "" if isnan(rate) else f"{rate:g}"))
    titles = [*TITLES.values(), *(["Reworded"] if reworded.any() else []), "Runs", "Rate"]
    lines = table(("Method", *titles[:3], "Paper", *titles[3:]), rows)
    return [*lines, "", REWORDED.format(reworded.sum(), len(reworded))] if lines and reworded.any() else lines


def _ablations(outcomes: Sequence[Outcome]) -> list[str]:
    if not any(ABLATIONS.keys() & outcome.rows.keys() for outcome in outcomes):
        return []
    rows = [
        (outcome.name, NAMES[row], *_cells(runs), _spelled(fmean(run.number("mean_mask") for run in runs)))
        for outcome in outcomes
        for row in ("ceam", *ABLATIONS)
        if (runs := outcome.rows.get(row))
    ]
    means = [
        (
            NAMES[row],
            *(_spelled(fmean(mean(outcome.rows[row], metric) for outcome in outcomes)) for metric in TITLES),
            " / ".join(map(_spelled, TABLE_6.get(row, ()))),
        )
        for row in ("ceam", *ABLATIONS)
        if all(row in outcome.rows for outcome in outcomes)
    ]
    lines = table(("Data", "Variant", *TITLES.values(), "Runs", "Mean mask"), rows)
    return lines + table(("Mean of the data sets", *TITLES.values(), "Paper's P@R / F1"), means)


def _sweep(outcome: Outcome) -> list[str]:
    if outcome.protocol.data.schema.ratio == 1:
        return ["", "All its relations are profiling ones, so ε has no effect and there are no others to leave out."]
    rows = [(f"{share:.2f}", *_cells(runs)) for share, runs in outcome.sweep.items()]
    return table(("ε / (1 − ρ)", *TITLES.values(), "Runs"), rows)


def _recovery(outcomes: Sequence[Outcome]) -> list[str]:
    rows = []
    for outcome in outcomes:
        found = [recoveries(run) for run in outcome.rows.get("ceam", ())]
        for rule in found[0] if found else ():
            hidden, proposed, right, recovered = map(fmean, zip(*(astuple(run[rule]) for run in found), strict=True))
            shares = f"{right / max(proposed, 1):.1%}", f"{recovered / hidden:.1%}"
            rows.append((outcome.name, rule, f"{hidden:,.0f}", f"{proposed:,.0f}", *shares, str(len(found))))
    hidden, right, recovered = RECOVERY
    paper = "Paper", "Every positive candidate, checked by hand", str(hidden), "", f"{right:.1%}"
    header = "Data", "Proposed", "Ids hidden", "Proposals", "Right", "Ids recovered", "Runs"
    return table(header, [*rows, (*paper, f"{recovered / hidden:.1%}", "")]) if rows else []


def _cells(runs: Sequence[Run]) -> list[str]:
    return [*(_cell(runs, metric) for metric in TITLES), str(len(runs))]


def _cell(runs: Sequence[Run], metric: str) -> str:
    deviation = spread(runs, metric)
    return _spelled(mean(runs, metric)) + ("" if isnan(deviation) else f" ± {_spelled(deviation)}")


def _spelled(value: float | None) -> str:
    return "–" if value is None or isnan(value) else f"{value:.3f}".removeprefix("0")
