"""How `align` does on few rows and on little overlap, in samples of two tables with known links.

python benchmarks/overlap.py LEFT RIGHT GOLD
"""

import sys

import polars as pl

import samewise
from samewise.io.readers import read_links

SAMPLES = 5
CASES = [(8, 8, 6), (8, 8, 0), (50, 850, 40), (50, 850, 0), (450, 450, 90), (450, 450, 22), (450, 450, 0)]


def rows_of(graph: samewise.Graph, ids: pl.Series) -> pl.DataFrame:
    cells = graph.attributes.with_columns(id=graph.ids.gather(graph.attributes["entity"]))
    return cells.filter(pl.col("id").is_in(ids.implode())).pivot("attribute", index="id", values="value")


def main(left_path: str, right_path: str, gold_path: str) -> None:
    left, right = samewise.read_graph(left_path, side="left"), samewise.read_graph(right_path, side="right")
    gold = read_links(gold_path).select("left", "right").filter(pl.all_horizontal(pl.all().is_unique()))
    print("left", "right", "shared", "right matches", "wrong matches", "true pairs in review", sep="\t")
    for left_count, right_count, shared in CASES:
        totals = [0, 0, 0]
        for seed in range(SAMPLES):
            links = gold.sort("left").sample(fraction=1, shuffle=True, seed=seed)
            lefts, rights = links.head(left_count), links.slice(left_count - shared, right_count)
            result = samewise.align(rows_of(left, lefts["left"]), rows_of(right, rights["right"]))
            true = result.links.join(gold, on=["left", "right"])
            found = true.filter(decision="match").height
            counts = found, result.matches.height - found, true.filter(decision="review").height
            totals = [total + count for total, count in zip(totals, counts, strict=True)]
        print(left_count, right_count, shared, *(total / SAMPLES for total in totals), sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
