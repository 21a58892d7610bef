"""A master list of three sources, and its update a week later."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from samewise.core.graph import Graph
from samewise.io.readers import read_graph
from samewise.pipeline.resolving import resolve

SOURCES = "crm.csv", "billing.csv", "support.csv"
NEXT_WEEK = "next-week/crm.csv"
ENTITIES_SHOWN = 4


def show(folder: Path, say: Callable[[str], None]) -> None:
    def read(name: str) -> Graph:
        return replace(read_graph(folder / name), name=name)

    with TemporaryDirectory(ignore_cleanup_errors=True) as store:
        first = resolve(list(map(read, SOURCES)), store=store)
        second = resolve(read(NEXT_WEEK), store=store)
    for row in first.golden().filter(pl.col("records") > 2).head(ENTITIES_SHOWN).iter_rows(named=True):
        members = first.records.filter(entity=row["entity"]).select(pl.format("{}:{}", "source", "id")).to_series()
        say(f"  {row['entity']:<5}{row['name']}, {row['street']}, {row['town']}  <-  {', '.join(members)}")
    say(f"\n{first}\n\nA week later, with ids that last: samewise resolve {NEXT_WEEK} --store master\n")
    for change, entity, former, source, record in second.changes.iter_rows():
        say(f"  {change:<9}{entity or former:<5}{f'{source}:{record}' if record else ''}".rstrip())
