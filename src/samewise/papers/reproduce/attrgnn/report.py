"""The reproduced tables beside the paper's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations

import polars as pl

from samewise.explain.evaluation.ranking import RankMetrics
from samewise.papers.methods.attrgnn.partition import CHANNELS
from samewise.papers.reproduce.attrgnn.paper import COMPLEMENTARY, ROWS, printed
from samewise.papers.reproduce.attrgnn.trial import Result
from samewise.papers.reproduce.markdown import table

PROTOCOL = (
    "Figures are Hits@1 / Hits@10 / MRR. Each test link's right end is ranked among the right ends of all test links, "
    "and ties count against it. The paper's figures are quoted. Its ensembles have all four channels."
)
METRICS = ("hits1", "hits10", "mrr")
SCHEMA = pl.Schema(
    {"dataset": pl.String(), "setting": pl.String(), "row": pl.String()}
    | {f"{source}{metric}": pl.Float64() for source in ("", "paper_") for metric in METRICS}
    | {"note": pl.String()}
)


@dataclass(frozen=True, eq=False)
class Outcome:
    dataset: str
    setting: str
    remark: str
    results: dict[str, Result]
    obstacles: dict[str, str]  # the rows that the data cannot support, and why

    def hits1(self, row: str) -> float:
        return RankMetrics.of(self.results[row].ranks).hits1


Figures = Sequence[float | None]


def markdown(outcomes: Sequence[Outcome], method: str) -> str:
    lines = ["# AttrGNN, reproduced", "", PROTOCOL, method]
    for outcome in outcomes:
        lines += ["", f"## {outcome.dataset}, {outcome.setting}", "", outcome.remark]
        rows = [(name, _spelled(ours), _spelled(paper), note) for name, ours, paper, note in _rows(outcome)]
        lines += table(("Row", "Measured", "Paper", "Note"), rows)
        lines += table(("Hits at rank 1", "Both", "First only", "Second only", "Either"), list(_overlaps(outcome)))
        if outcome.setting == "regular" and outcome.dataset in COMPLEMENTARY and "name" in outcome.results:
            share = COMPLEMENTARY[outcome.dataset]
            lines += ["", f"The paper calls {share:.0%} of the hits of Name and of the other three complementary."]
    return "\n".join(lines) + "\n"


def figures(outcomes: Iterable[Outcome]) -> pl.DataFrame:
    blank = (None,) * len(METRICS)
    rows = [
        (outcome.dataset, outcome.setting, name, *(ours or blank), *(paper or blank), note)
        for outcome in outcomes
        for name, ours, paper, note in _rows(outcome)
    ]
    return pl.DataFrame(rows, schema=SCHEMA, orient="row").with_columns(pl.col(pl.Float64).round(4))


def _rows(outcome: Outcome) -> Iterator[tuple[str, Figures, Figures, str]]:
    paper = printed(outcome.dataset, outcome.setting)
    for row, name in ROWS.items():
        if result := outcome.results.get(row):
            yield name, astuple(RankMetrics.of(result.ranks)), paper.get(row, ()), result.note
        elif row in outcome.obstacles:
            yield name, (), paper.get(row, ()), f"not supported: {outcome.obstacles[row]}"
    for name, quoted in paper.items():
        if name not in ROWS:
            yield name, (), quoted, "quoted, not built"


def _overlaps(outcome: Outcome) -> Iterator[tuple[str, ...]]:
    """How far the channels complement each other: the shares of test links that one or both rank first."""
    for pair in (*combinations(CHANNELS, 2), ("name", "no-name")):
        if outcome.results.keys() >= set(pair):
            first, second = (outcome.results[row].ranks == 1 for row in pair)
            shares = (first & second, first & ~second, second & ~first, first | second)
            yield ", ".join(ROWS[row] for row in pair), *(f"{hits.mean():.3f}" for hits in shares)


def _spelled(values: Figures) -> str:
    return " / ".join("–" if value is None else f"{value:.3f}" for value in values)
