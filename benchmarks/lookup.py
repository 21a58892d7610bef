"""How well `samewise serve` answers one side's records as single queries, beside `align` on the same sources.

python benchmarks/lookup.py LEFT RIGHT GOLD [LEFT RIGHT GOLD ...]

Every third query with a partner loses it from the right side, so that each task has strangers. The properties are the
attributes that both sides call the same.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import samewise
from samewise.core.graph import short_name
from samewise.io.readers import read_links
from samewise.pipeline.lookup.graphs import GraphService
from samewise.pipeline.lookup.service import Query, Value
from samewise.pipeline.lookup.source import Source

ASKED = 1000


class Task:
    def __init__(self, left: str, right: str, gold: str) -> None:
        self.name = Path(left).parent.name
        self.left, whole = samewise.read_graph(left, side="left"), samewise.read_graph(right, side="right")
        links = read_links(gold).select("left", "right")
        widowed = links["left"].unique().sort().gather_every(3)
        gone = links.filter(pl.col("left").is_in(widowed.implode()))["right"].implode()
        self.right = without(whole, gone)
        # A graph's gold links may leave some partners out, so only the entities that they name are asked.
        known = self.left.ids if self.left.table else links["left"].unique().sort()
        self.asked = known.sample(min(ASKED, len(known)), seed=0).sort()
        links = links.filter(~pl.col("right").is_in(gone), pl.col("left").is_in(self.asked.implode()))
        self.gold, self.partnered = set(links.rows()), set(links["left"])
        self.service = GraphService(self.right)
        asker = Source(self.left)
        self.records = [asker.record(number) for number in self.left.positions(self.asked).tolist()]
        self.shared = set(map(short_name, self.service.properties))
        self.shared -= set(map(short_name, asker.whole_names + asker.name_parts))

    def queries(self, *, properties: bool) -> list[Query]:
        shared = self.shared if properties else ()
        return [
            Query(record.entity.name, tuple(Value(about, text) for about, text in record.facts if about in shared))
            for record in self.records
        ]

    def looked_up(self, *, properties: bool) -> pl.DataFrame:
        """The first candidate of each query."""
        answers = zip(self.asked, self.service.find(self.queries(properties=properties)), strict=True)
        rows = [(left, found[0].entity.id, found[0].match, found[0].confidence) for left, found in answers if found]
        return pl.DataFrame(rows, ["left", "right", "match", "confidence"], orient="row")

    def aligned(self) -> pl.DataFrame:
        links = samewise.align(self.left, self.right).links
        firsts = links.filter(pl.col("left").is_in(self.asked.implode()), rank=1)
        return firsts.select("left", "right", "confidence", match=pl.col("decision") == "match")

    def measures(self, firsts: pl.DataFrame) -> list[float]:
        right = np.array([pair in self.gold for pair in firsts.select("left", "right").rows()])
        match, stranger = firsts["match"].to_numpy(), ~firsts["left"].is_in(self.partnered).to_numpy()
        found, partnered = (match & right).sum(), len(self.partnered)
        confidence = firsts["confidence"].fill_null(0).to_numpy()
        gaps = np.bincount((confidence * 10).astype(int).clip(max=9), confidence - right)
        return [
            right.sum() / max(partnered, 1),
            found / max(match.sum(), 1),
            found / max(partnered, 1),
            (match & stranger).sum() / (len(self.asked) - partnered),
            np.abs(gaps).sum() / len(right),
        ]


def without(graph: samewise.Graph, gone: pl.Series) -> samewise.Graph:
    def kept(frame: pl.DataFrame, *ends: str) -> pl.DataFrame:
        named = frame.with_columns(**{end: graph.ids.gather(frame[end]) for end in ends})
        return named.filter(~pl.col(end).is_in(gone) for end in ends)

    triples = kept(graph.attributes, "entity"), kept(graph.relations, "head", "tail"), kept(graph.types, "entity")
    return samewise.Graph.from_triples(
        graph.name, *triples, hidden=graph.ids.filter(~graph.alignable), table=graph.table
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", nargs="+")
    arguments = parser.parse_args()
    tasks = [Task(*arguments.files[start : start + 3]) for start in range(0, len(arguments.files), 3)]
    print(
        "task", "asked by", "first is right", "precision", "recall", "strangers matched", "calibration error", sep="\t"
    )
    for task in tasks:
        ways = {"name": task.looked_up(properties=False), "properties": task.looked_up(properties=True)}
        for way, firsts in (ways | {"align": task.aligned()}).items():
            print(task.name, way, *(f"{value:.3f}" for value in task.measures(firsts)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
