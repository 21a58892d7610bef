"""F1 against verdicts, for the questions of `ask` and for random ones, with the labels answering.

python -m benchmarks.review_gain DATA HELD_OUT PLOT.png SET...

HELD_OUT is as for benchmarks.accuracy. With - for the plot, it prints instead the most F1 that one right verdict
costs, and the CPU time of learning from 100.
"""

import os
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from benchmarks.accuracy import figures, numbered
from benchmarks.scorer.sets import THING, Labelled, labelled_tables
from samewise.core.graph import Index
from samewise.decide.decisions import REVIEW_FROM
from samewise.pipeline.ask import chosen_pairs
from samewise.pipeline.deduplication import Deduplication
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task
from samewise.score.teaching.taught import taught

TOTALS = (0, 10, 20, 40, 70, 100)  # verdicts after each sheet
SHOWN = (20, 100)
SINGLES = 30
Asker = Callable[[Task | Deduplication, int, int], tuple[Index, Index]]


class Trial:
    """One set, which is scored once."""

    def __init__(self, labelled: Labelled) -> None:
        tables = [numbered(table) for table in labelled.tables]
        sources = [table.drop(THING) for table in tables]
        self.task = task = (Task if len(tables) == 2 else Deduplication).pose(*sources, Options())
        graphs = (task.problem.left, task.problem.right) if isinstance(task, Task) else (task.records,) * 2
        self.ids, self.first = [graph.ids for graph in graphs], task.run()
        self.things = [tables[-side][THING].gather(ids.cast(int)).to_numpy() for side, ids in enumerate(self.ids)]
        self.true_pairs = tables[0].select(THING).join(tables[-1].select(THING), on=THING).height
        scores = self.first.scores
        likely = np.random.default_rng(0).permutation(np.flatnonzero(scores.confidence >= REVIEW_FROM))
        self._likely = np.stack([scores.pairs.left[likely], scores.pairs.right[likely]])
        if isinstance(task, Deduplication):
            self._likely = task.copies.firsts[self._likely]

    def asked(self, task: Task | Deduplication, start: int, stop: int) -> tuple[Index, Index]:
        return chosen_pairs(task, self.first, self.first, stop - start)[:2]

    def drawn(self, _: Task | Deduplication, start: int, stop: int) -> tuple[Index, Index]:
        return self._likely[0, start:stop], self._likely[1, start:stop]

    def answers(self, left: Index, right: Index, *, slips: bool = False) -> pl.DataFrame:
        same = (self.things[0][left] == self.things[1][right]) ^ (slips & (np.arange(len(left)) % 10 == 4))
        ids = {"left": self.ids[0].gather(left), "right": self.ids[1].gather(right)}
        return pl.DataFrame({**ids, "verdict": np.where(same, "same", "different")})

    def f1(self, task: Task | Deduplication) -> float:
        """Of the matches; for clusters, B-cubed."""
        if isinstance(task, Task):
            matches = task.outcome(taught(task.problem, self.first, self.first)).matches
            right = np.count_nonzero(self.things[0][matches.left] == self.things[1][matches.right])
            return 2 * right / (len(matches) + self.true_pairs)
        records = pl.DataFrame({"cluster": task.clustered(self.first).clusters, THING: self.things[0]})
        both, found, true = (pl.len().over(*by) for by in (("cluster", THING), ("cluster",), (THING,)))
        precision, recall = records.select(precision=(both / found).mean(), recall=(both / true).mean()).row(0)
        return 2 * precision * recall / (precision + recall)

    def curve(self, asker: Asker, *, slips: bool = False) -> list[float]:
        task, sheets, points = self.task, [], [self.f1(self.task)]
        for start, stop in pairwise(TOTALS):
            sheets.append(self.answers(*asker(task, start, stop), slips=slips))
            points.append(self.f1(task := self.task.under(pl.concat(sheets))))
        return points

    def steadiness(self) -> str:
        before, rows = self.f1(self.task), self.answers(*self.drawn(self.task, 0, TOTALS[-1]))
        worst = min(self.f1(self.task.under(rows[n])) for n in range(SINGLES)) - before
        start = time.process_time()
        self.f1(self.task.under(rows))
        return f"worst of {SINGLES} single verdicts {worst:+.4f}, relearning {time.process_time() - start:.2f} s"


def draw(curves: dict[str, dict[str, list[float]]], path: str) -> None:
    figure = Figure((9, 2.2 * (rows := -(-len(curves) // 4))), layout="constrained")
    for place, (name, orders) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(rows, 4, place, title=name, xticks=(0, 20, 40, 70, 100))
        lines = [
            axes.plot(TOTALS, f1, style)[0] for f1, style in zip(orders.values(), ("o-", "s--", "^:"), strict=True)
        ]
    figure.legend(lines, list(orders), loc="outside upper center", ncols=len(lines), frameon=False)
    figure.supxlabel("Verdicts")
    figure.supylabel("F1")
    figure.savefig(path)


def main(data: str, held_out: str, plot: str, *names: str) -> None:
    curves = {}
    for labelled in (each for each in labelled_tables(Path(data)) if each.name in names):
        os.environ["SAMEWISE_SCORER"] = str(Path(held_out, f"{labelled.name.partition('/')[0]}.json"))
        trial = Trial(labelled)
        if plot == "-":
            print(f"{labelled.name}: {trial.steadiness()}", flush=True)
            continue
        curves[labelled.name] = {
            "ask": trial.curve(trial.asked),
            "ask, one verdict in ten wrong": trial.curve(trial.asked, slips=True),
            "random questions": trial.curve(trial.drawn),
        }
    if curves:
        draw(curves, plot)
        found = {name: np.array(list(orders.values())) for name, orders in sorted(curves.items())}
        for name, f1 in (found | {"**Mean**": np.mean(list(found.values()), axis=0)}).items():
            print(f"| {name} | {figures([f1[0, 0], *f1[:, np.isin(TOTALS, SHOWN)].ravel()])} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
