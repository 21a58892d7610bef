"""How many of the wrong clusters the page's first cards and the `review` column lead to, and what answering mends.

python benchmarks/review_reach.py SOURCE CLUSTERS     CLUSTERS has `id` and `cluster`
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from samewise.apps.web.review.clusters.desk import ClusterDesk
from samewise.apps.web.review.clusters.statement import Statement
from samewise.io.readers.tables import read_table
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.deduplication import Deduplication
from samewise.pipeline.options import Options

CARDS, ANSWERED = (20, 50, 100), (20, 50)
UNFOLDED = 3  # records of a neighbour that the page shows by itself


def gold_clusters(path: str) -> dict[str, str]:
    return dict(read_table(path).cells["id", "cluster"].rows())


def judged(desk: ClusterDesk, gold: dict[str, str]) -> pl.DataFrame:
    """A record is `wrong` unless its cluster holds exactly the records of its thing."""
    found = desk.board.clustered.frame.with_columns(thing=pl.col("id").replace_strict(gold))
    both, size = pl.len().over("cluster", "thing"), pl.len().over("thing")
    wrong = (both != size) | (both != pl.col("cluster_size"))
    return found.with_columns(precision=both / pl.col("cluster_size"), recall=both / size, wrong=wrong)


def wrong_clusters(records: pl.DataFrame) -> set[str]:
    return set(records.filter("wrong")["cluster"])


def standing(desk: ClusterDesk, gold: dict[str, str]) -> str:
    records = judged(desk, gold)
    precision, recall = records.select("precision", "recall").mean().row(0)
    f1, expected = 2 * precision * recall / (precision + recall), desk.board.expected_wrong
    return f"{len(wrong_clusters(records))} wrong, {expected:.0f} expected, B-cubed F1 {f1:.3f}"


def reach(desk: ClusterDesk, gold: dict[str, str]) -> None:
    """Without verdicts. A card leads to its cluster and, if that lacks their records, to those of its neighbours."""
    records = judged(desk, gold)
    wrong, flagged = wrong_clusters(records), set(records.drop_nulls("review")["cluster"])
    print(f"{records['cluster'].n_unique()} clusters: {standing(desk, gold)}")
    print(f"The column flags {len(flagged)}, of which {len(flagged & wrong)} are wrong.")
    reached, cards = set(), 0
    for row in desk.overview("queue", "", 4 * max(CARDS))["rows"]:
        if row["cluster"] in reached or cards == max(CARDS):
            continue
        groups = desk.card(row["record"])["groups"]
        things = [{gold[record["id"]] for record in group["records"]} for group in groups]
        reached |= {group["cluster"] for group, own in zip(groups, things, strict=True) if own & things[0]}
        if (cards := cards + 1) in CARDS:
            print(f"The first {cards} cards lead to {len(reached & wrong)}.")


def answer(desk: ClusterDesk, gold: dict[str, str]) -> None:
    """The gold answers the first card of the queue, again and again."""
    for number in range(1, max(ANSWERED) + 1):
        if not (queue := desk.overview("queue", "", 1)["rows"]):
            break
        groups = [[record["id"] for record in group["records"]] for group in desk.card(queue[0]["record"])["groups"]]
        together = [record for group in groups for record in group if gold[record] == gold[groups[0][0]]]
        shown = [*groups[0], *(record for group in groups[1:] for record in group[:UNFOLDED])]
        outside = [record for record in shown if record not in together]
        desk.save(Statement(together, [], outside, list(set(together) ^ set(groups[0]))))
        desk.catch_up()
        if number in ANSWERED:
            print(f"After answering {number}: {standing(desk, gold)}")


def main(source: str, gold_path: str) -> None:
    with TemporaryDirectory() as folder:
        desk = ClusterDesk(Deduplication.pose(source, Options()), Journal(Path(folder, "verdicts.tsv")))
        reach(desk, gold := gold_clusters(gold_path))
        answer(desk, gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
