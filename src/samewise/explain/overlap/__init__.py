"""One self-contained HTML page about a master list: how its sources overlap, as an UpSet plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from samewise.core.files import FilePath, replacing
from samewise.core.graph import short_name

COMBINATIONS_SHOWN = 24
COLUMNS_SHOWN = 40
CHANGES_SHOWN = 30


def write_overlap_report(
    records: pl.DataFrame,
    sources: Sequence[str],
    columns: Mapping[str, Mapping[str, Sequence[str]]],
    changes: pl.DataFrame,
    summary: Sequence[str],
    path: FilePath,
) -> None:
    """`records` have a `source` and an `entity`. `columns` give each paired column's attributes in each source."""
    held = records.select("source", "entity").unique()
    combinations = (
        held.group_by("entity")
        .agg(pl.col("source").sort())
        .group_by("source")
        .len()
        .sort("len", pl.col("source").list.join("\n"), descending=[True, False])
    )
    paired = sorted(columns.items(), key=lambda column: -len(column[1]))
    templates = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        sources=sources,
        summary=summary,
        combinations=combinations.head(COMBINATIONS_SHOWN).rows(),
        others=combinations["len"].slice(COMBINATIONS_SHOWN),
        totals=_totals(records, held, sources),
        columns=[
            (name, [" + ".join(map(short_name, parts.get(source, ()))) for source in sources])
            for name, parts in paired[:COLUMNS_SHOWN]
        ],
        changes=changes.filter(pl.col("change").is_in(["merged", "split", "moved", "removed"])),
        changes_shown=CHANGES_SHOWN,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")


def _totals(records: pl.DataFrame, held: pl.DataFrame, sources: Sequence[str]) -> list[dict[str, Any]]:
    """For each source: its records, its entities, those that no other has, and those that it shares with each."""
    shared = held.join(held, on="entity").group_by("source", "source_right").len()
    counts = {(own, other): count for own, other, count in shared.rows()}
    sizes, alone = (
        dict(rows.group_by("source").len().rows()) for rows in (records, held.filter(pl.col("entity").is_unique()))
    )
    return [
        {
            "name": source,
            "records": sizes.get(source, 0),
            "entities": counts.get((source, source), 0),
            "alone": alone.get(source, 0),
            "shared": [counts.get((source, other), 0) for other in sources],
        }
        for source in sources
    ]
