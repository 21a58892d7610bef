"""How well and how fast `dedupe` works. The ids of rows are replaced by hashes.

python benchmarks/dedupe.py febrl FILE               a Febrl file, whole and in parts
python benchmarks/dedupe.py stacked LEFT RIGHT GOLD  two tables as one, beside `align`
python benchmarks/dedupe.py graphs LEFT RIGHT GOLD   two graphs as one, beside `align`
python benchmarks/dedupe.py growth ROWS              time and memory on the people that people.py generates
"""

import hashlib
import resource
import sys
import time

import numpy as np
import polars as pl
from people import pieces
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import samewise
from samewise.io.readers import read_links
from samewise.pipeline.joining.graphs import merged_graph

HEADER = "case,records,true pairs,found pairs,false copies,precision,recall,F1,F1 across,wrongly joined,expected,CPU s"


def table_of(path: str) -> pl.DataFrame:
    graph = samewise.read_graph(path)
    cells = graph.attributes.with_columns(id=graph.ids.gather(graph.attributes["entity"]))
    rows = cells.pivot("attribute", index="id", values="value")
    return rows.select("id", *(name for name in graph.table.columns if name in rows.columns and name != "id"))


def pair_count(records: pl.DataFrame, *by: str) -> int:
    sizes = records.group_by(by).len()["len"].cast(pl.Int64)
    return (sizes * (sizes - 1) // 2).sum()


def hidden(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(id=pl.Series([hashlib.sha256(name.encode()).hexdigest()[:14] for name in rows["id"]]))


def measure(case: str, rows: pl.DataFrame) -> pl.DataFrame:
    """`dedupe` sees neither the answer, in the column `thing`, nor the table that a row is from, in `side`."""
    rows, start = hidden(rows), time.process_time()
    secrets = pl.col("^(thing|side)$")
    records = samewise.dedupe(rows.drop(secrets)).records.join(rows.select("id", secrets), on="id")
    seconds = time.process_time() - start
    groupings = ["thing"], ["cluster"], ["thing", "cluster"]
    true, found, right = counts = np.array([pair_count(records, *by) for by in groupings])
    across = counts - [pair_count(records, "side", *by) for by in groupings] if "side" in rows else 0 * counts
    shares = (right, found), (right, true), (2 * right, true + found), (2 * across[2], across[0] + across[1])
    # A record is wrongly joined if most of the others in its cluster are something else.
    joined = records.filter(pl.col("cluster_size") > 1)
    wrong = joined.filter(2 * (pl.len().over("cluster", "thing") - 1) < pl.col("cluster_size") - 1).height
    # Identical rows that the answer calls different things: no method could tell.
    cells = rows.drop("id", secrets).columns
    copies = pair_count(rows, *cells) - pair_count(rows, "thing", *cells)
    figures = [copies] + [f"{part / whole:.3f}" if whole else "-" for part, whole in shares]
    expected = (1 - joined["confidence"]).sum()
    print(case, rows.height, true, found, *figures, wrong, f"{expected:.0f}", f"{seconds:.1f}", sep="\t", flush=True)
    return records


def people_of(path: str) -> pl.DataFrame:
    return table_of(path).with_columns(thing=pl.col("id").str.extract(r"\d+", 0).cast(int))


def febrl(path: str) -> None:
    rows = people_of(path)
    measure("whole", rows)
    measure("without social security numbers", rows.drop("soc_sec_id"))
    measure("names, suburb and birth date", rows.select("id", "thing", "^.*name$", "suburb", "date_of_birth"))
    measure("originals alone", rows.filter(pl.col("id").str.contains("org")))
    measure("20 people repeat", rows.filter(pl.col("id").str.contains("org") | (pl.col("thing") < 20)))
    measure("10 people", rows.filter(pl.col("thing") < 10))


def with_things(left: pl.DataFrame, right: pl.DataFrame, gold: pl.DataFrame) -> list[pl.DataFrame]:
    """Rows that links join, directly or by way of others, are one thing."""
    sides = [
        rows.with_columns(id=prefix + pl.col("id"), side=pl.lit(prefix)) for prefix, rows in (("L", left), ("R", right))
    ]
    number = {name: at for at, name in enumerate([*sides[0]["id"], *sides[1]["id"]])}
    ends = np.array([(number["L" + a], number["R" + b]) for a, b in gold.rows()], int).reshape(-1, 2).T
    things = connected_components(coo_array((np.ones(gold.height), ends), shape=(len(number),) * 2))[1]
    return [rows.with_columns(thing=own) for rows, own in zip(sides, np.split(things, [left.height]), strict=True)]


def stacked(left_path: str, right_path: str, gold_path: str) -> None:
    gold = read_links(gold_path).select("left", "right").drop_nulls().unique()
    left, right = with_things(table_of(left_path), table_of(right_path), gold)
    measure("stacked by column name", pl.concat([left, right], how="diagonal"))
    if left.columns != right.columns and left.width == right.width:
        measure(
            "stacked by position", pl.concat([left, right.rename(dict(zip(right.columns, left.columns, strict=True)))])
        )
    measure("left alone", left)
    measure("right alone", right)
    matches = samewise.align(left_path, right_path).matches
    right_count = matches.join(gold, on=["left", "right"]).height
    print(f"F1 of align: {2 * right_count / max(matches.height + gold.height, 1):.3f}")


def graphs(left_path: str, right_path: str, gold_path: str) -> None:
    """Pairs between the two graphs are judged if either end has a gold link."""
    left, right = samewise.read_graph(left_path), samewise.read_graph(right_path)
    gold = read_links(gold_path).select("left", "right").drop_nulls().unique()
    unmatched = pl.DataFrame(schema={"left": pl.Int32, "right": pl.Int32})
    records = samewise.dedupe(merged_graph(left, right, unmatched)).records
    ends = [
        records.filter(pl.col("id").is_in(graph.ids.implode())).select("cluster", pl.col("id").alias(side))
        for side, graph in (("left", left), ("right", right))
    ]
    across = ends[0].join(ends[1], on="cluster").filter(pl.col("left") != pl.col("right"))
    linked = pl.any_horizontal(pl.col(side).is_in(gold[side].implode()) for side in gold.columns)
    for command, found in ("dedupe", across), ("align", samewise.align(left, right).matches):
        right_count = found.join(gold, on=["left", "right"]).height
        print(f"F1 of {command}: {2 * right_count / (found.filter(linked).height + gold.height):.3f}")


def growth(count: str) -> None:
    measure("generated", pl.concat(pieces(int(count))).rename({"cluster": "thing"}))
    print(f"Peak MB: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}")


if __name__ == "__main__":
    if sys.argv[1] != "graphs":
        print(*HEADER.split(","), sep="\t")
    {"febrl": febrl, "stacked": stacked, "graphs": graphs, "growth": growth}[sys.argv[1]](*sys.argv[2:])
