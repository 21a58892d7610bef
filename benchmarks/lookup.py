"""How well `samewise serve` answers one side's records as single queries, beside `align` on the same sources.

python benchmarks/lookup.py LEFT RIGHT GOLD [LEFT RIGHT GOLD ...] [--fit]

Every third query with a partner loses it from the right side, so that each task has strangers. The properties are the
columns that both sides call the same. --fit prints the weights that suit these tasks best, for lookup/belief.py.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.optimize import minimize

import samewise
from samewise.lookup.belief import WEIGHTS
from samewise.lookup.graphs import GraphService
from samewise.lookup.service import Query, Value
from samewise.lookup.source import Source
from samewise.readers import read_links


class Task:
    def __init__(self, left: str, right: str, gold: str) -> None:
        self.left, whole = samewise.read_graph(left, side="left"), samewise.read_graph(right, side="right")
        links = read_links(gold).select("left", "right")
        widowed = links["left"].unique().sort().gather_every(3)
        gone = links.filter(pl.col("left").is_in(widowed.implode()))["right"].implode()
        self.right = without_rows(whole, gone)
        self.gold = set(links.filter(~pl.col("right").is_in(gone)).rows())
        self.partnered = {left for left, _ in self.gold}
        self.service = GraphService(self.right)

    def queries(self, *, properties: bool) -> list[Query]:
        asker, served = Source(self.left), Source(self.right)
        shared = set(served.properties) - {*served.whole_names, *served.name_parts} if properties else ()
        records = (asker.record(number) for number in range(len(self.left)))
        return [
            Query(record.entity.name, tuple(Value(about, text) for about, text in record.facts if about in shared))
            for record in records
        ]

    def looked_up(self, *, properties: bool) -> pl.DataFrame:
        """The first candidate of each query."""
        answers = zip(self.left.ids, self.service.find(self.queries(properties=properties)), strict=True)
        rows = [(left, found[0].entity.id, found[0].match) for left, found in answers if found]
        return pl.DataFrame(rows, ["left", "right", "match"], orient="row")

    def aligned(self) -> pl.DataFrame:
        firsts = samewise.align(self.left, self.right).links.filter(rank=1)
        return firsts.select("left", "right", match=pl.col("decision") == "match")

    def measures(self, firsts: pl.DataFrame) -> list[float]:
        right = np.array([pair in self.gold for pair in firsts.select("left", "right").rows()])
        match, stranger = firsts["match"].to_numpy(), ~firsts["left"].is_in(self.partnered).to_numpy()
        found, partnered = (match & right).sum(), len(self.partnered)
        strangers_matched = (match & stranger).sum() / (len(self.left) - partnered)
        return [
            right.sum() / max(partnered, 1),
            found / max(match.sum(), 1),
            found / max(partnered, 1),
            strangers_matched,
        ]


def without_rows(table: samewise.Graph, gone: pl.Series) -> samewise.Graph:
    cells = table.attributes.with_columns(entity=table.ids.gather(table.attributes["entity"]))
    return replace(
        samewise.Graph.from_triples(table.name, cells.filter(~pl.col("entity").is_in(gone))), table=table.table
    )


def fitted_weights(tasks: list[Task]) -> dict[str, float]:
    """A conditional logit: each query chooses one of its candidates, or none. Every task counts the same."""
    lessons = []
    for task in tasks:
        for properties in (False, True):
            pairs, features, _ = task.service.weigh(task.queries(properties=properties))
            ids = zip(task.left.ids.gather(pairs.left), task.right.ids.gather(pairs.right), strict=True)
            columns = np.column_stack([*(features[name] for name in WEIGHTS), -np.ones(len(pairs))])
            lessons.append((columns, pairs.left, np.array([pair in task.gold for pair in ids])))

    def loss(weights: np.ndarray) -> float:
        total = 0.0
        for columns, query, right in lessons:
            odds = np.exp((columns @ weights).clip(-50, 50))
            chosen = np.where(np.bincount(query, right), np.bincount(query, odds * right), 1)
            total -= np.log(chosen / (1 + np.bincount(query, odds))).mean()
        return total

    best = minimize(loss, np.zeros(len(WEIGHTS) + 1)).x
    return dict(zip([*WEIGHTS, "no partner"], best.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    tasks = [Task(*arguments.files[start : start + 3]) for start in range(0, len(arguments.files), 3)]
    if arguments.fit:
        return print(fitted_weights(tasks))
    print("task", "asked by", "first is right", "precision", "recall", "strangers matched", sep="\t")
    for task in tasks:
        ways = {"name": task.looked_up(properties=False), "properties": task.looked_up(properties=True)}
        for way, firsts in (ways | {"align": task.aligned()}).items():
            print(task.left.name, way, *(f"{value:.3f}" for value in task.measures(firsts)), sep="\t")


if __name__ == "__main__":
    main()
