"""Accuracy on labelled tables, each with a scorer that was fitted without it. It rewrites the table in the docs.

python -m benchmarks.accuracy DATA HELD_OUT

HELD_OUT is the folder that `python -m benchmarks.scorer DATA --held-out` filled.
"""

import os
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import samewise
from benchmarks.scorer.sets import THING, labelled_tables
from samewise.explain.evaluation.metrics import calibration_error

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
HEADER = "| Set | Command | Records | Precision | Recall | F1 | ECE |\n| --- | --- | --- | --- | --- | --- | --- |\n"


def numbered(table: pl.DataFrame) -> pl.DataFrame:
    """Shuffled, so that neither order nor ids give anything away."""
    return table.sample(fraction=1, shuffle=True, seed=table.height).with_row_index("id")


def aligned(left: pl.DataFrame, right: pl.DataFrame) -> tuple[float, float, float]:
    """Precision and recall of the matches, and the calibration error of the first candidates."""
    links = samewise.align(left.drop(THING), right.drop(THING)).links.drop_nulls("right")
    links = links.with_columns(is_true=left[THING].gather(links["left"]) == right[THING].gather(links["right"]))
    matches, firsts = links.filter(decision="match")["is_true"], links.filter(rank=1)
    true_pairs = left.select(THING).join(right.select(THING), on=THING).height
    return matches.mean() or 0, matches.sum() / true_pairs, calibration_error(firsts)


def deduplicated(table: pl.DataFrame) -> tuple[float, float, float]:
    """B-cubed. A record is well placed if most of its cluster is its thing, or if it is rightly alone."""
    records = samewise.dedupe(table.drop(THING)).records.select("id", "cluster", "confidence")
    records = records.with_columns(table[THING].gather(records["id"]))
    both, found, true = (pl.len().over(*by) for by in (("cluster", THING), ("cluster",), (THING,)))
    well_placed = records.select(pl.when(found > 1).then(2 * (both - 1) >= found - 1).otherwise(true == 1))
    precision, recall = records.select(precision=(both / found).mean(), recall=(both / true).mean()).row(0)
    return precision, recall, calibration_error(records.with_columns(is_true=well_placed.to_series()))


def figures(values: np.ndarray) -> str:
    return " | ".join(f"{value:.3f}".removeprefix("0") for value in values)


def main(data: Path, held_out: Path) -> None:
    found, sizes, commands = defaultdict(list), defaultdict(int), {}
    for labelled in labelled_tables(data):
        name, tables = labelled.name.partition("/")[0], [numbered(table) for table in labelled.tables]
        os.environ["SAMEWISE_SCORER"] = str(held_out / f"{name}.json")
        precision, recall, error = aligned(*tables) if len(tables) == 2 else deduplicated(*tables)
        found[name].append([precision, recall, 2 * precision * recall / (precision + recall or 1), error])
        sizes[name] += sum(table.height for table in tables)
        commands[name] = {*commands.get(name, ()), "`align`" if len(tables) == 2 else "`dedupe`"}
    means = {name: np.mean(parts, axis=0) for name, parts in sorted(found.items())}
    rows = [
        f"| {name} | {', '.join(sorted(commands[name]))} | {sizes[name]:,} | {figures(means[name])} |\n"
        for name in means
    ]
    table = f"{HEADER}{''.join(rows)}| **Mean** | | | {figures(np.mean(list(means.values()), axis=0))} |\n"
    print(table)
    PAGE.write_text(re.sub(re.escape(HEADER) + r"(?:\|.*\n)*", table, PAGE.read_text()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
