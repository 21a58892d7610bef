"""Ids for the rows of a table that has none, and finding rows again by the ids that they had in other runs."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations

import polars as pl

from samewise.core.graph import Graph
from samewise.io.readers.table import fold_name, numbered

SEARCH_CELLS = 3_000_000
"""How many cells are hashed at most to recognise ids, beyond the first try."""
_LEAST_CELLS = 10_000  # what a try costs however small the table is
_EXPECTED_HITS = 10
_DAYS_BACK = 92
_CONTENT_ID = r"^row-[0-9a-f]{16}(-\d+)?$"


def content_ids(cells: pl.DataFrame, ignored: Collection[str] = ()) -> pl.Series:
    """Users keep these ids in their decisions files, so the recipe must never change."""
    ids = "row-" + pl.Series("id", _digests(cells, ignored), dtype=pl.String)
    if not len(rows := ids.is_duplicated().arg_true()):
        return ids
    # Rows that differ only in ignored columns are numbered by those, and not by their order in the file.
    twins = pl.DataFrame({"id": ids.gather(rows), "rest": _contents(cells[rows], set(cells.columns) - set(ignored))})
    copy = pl.col("rest").rank("ordinal").over("id")
    return ids.scatter(
        rows, twins.select(pl.when(copy > 1).then(pl.format("{}-{}", "id", copy)).otherwise("id")).to_series()
    )


def former_ids(graph: Graph, ids: pl.Series, *, any_columns: bool = False) -> Iterator[pl.Series]:
    """Other ids for all of a table's rows, in the order of its own, among which are some of `ids` that it lacks.

    A row's id depends on the columns that a run ignores, and neither links nor verdicts say which those were. Those
    that are ignored now are tried. With `any_columns` all are, and the caller must check the outcome: a row that is
    gone may equal another less some columns.
    """
    if graph.table is None or graph.table.cells is None or graph.table.id_column:
        return
    cells, ids = graph.table.cells, ids.drop_nulls().unique()
    if cells.width == len(graph.table.columns) and not any_columns:
        return
    missing = set(ids.filter(ids.str.contains(_CONTENT_ID) & ~ids.is_in(graph.ids.implode())))
    wanted, spent = {name[4:20] for name in missing}, 0
    for number, (columns, ignored) in enumerate(_recipes(cells, graph.table.columns, any_columns)):
        if not missing:
            return
        # Where many ids are missing, a few rows show whether a recipe is theirs.
        sample = cells.gather_every(max(len(wanted) // _EXPECTED_HITS, 1) if number else 1)
        if number and (spent := spent + max(sample.height * sample.width, _LEAST_CELLS)) > SEARCH_CELLS:
            return
        if not wanted.isdisjoint(_digests(sample.with_columns(**columns), ignored)):
            others = content_ids(cells.with_columns(**columns), ignored)
            if not missing.isdisjoint(others):
                yield others
                missing -= set(others)
                wanted = {name[4:20] for name in missing}


def current_ids(graph: Graph, ids: pl.Series) -> pl.Series:
    """`ids`, with the graph's own in the place of those that its rows had in other runs."""
    for former in former_ids(graph, ids):
        is_former = graph.positions(former) < 0
        ids = ids.replace(former.filter(is_former), graph.ids.filter(is_former))
    return ids


def _recipes(
    cells: pl.DataFrame, used: Sequence[str], any_columns: bool
) -> Iterator[tuple[dict[str, pl.Expr], tuple[str, ...]]]:
    """Columns to replace and columns to ignore, the likeliest first."""
    yield {}, ()
    ignored = sorted(set(cells.columns) - set(used))
    # Ids that count an ignored day of export were made on an earlier day.
    days = {name: day for name in ignored if (day := _only_day(cells[name]))}
    for back in range(1, _DAYS_BACK * bool(days) + 1):
        yield {name: pl.lit(str(day - timedelta(back))) for name, day in days.items()}, ()
    choices = [*ignored, *reversed(used)] if any_columns else ignored
    for size in range(1, len(choices)):
        yield from (({}, names) for names in combinations(choices, size))


def _only_day(column: pl.Series) -> date | None:
    if column.dtype != pl.String or column.n_unique() > 1:
        return None
    day: date | None = column.head(1).str.extract(r"^(2\d{3}-\d\d-\d\d)$").str.to_date("%F", strict=False).item()
    return day


def _digests(cells: pl.DataFrame, ignored: Collection[str]) -> list[str]:
    return [hashlib.sha256(text).hexdigest()[:16] for text in _contents(cells, ignored).cast(pl.Binary)]


def _contents(cells: pl.DataFrame, ignored: Collection[str]) -> pl.Series:
    parts, kinds = [], cells.dtypes
    for name, position in sorted((fold_name(name), n) for n, name in enumerate(cells.columns) if name not in ignored):
        text = pl.col(str(position))
        parts.append(
            pl.lit(name + "\x1f") + (text if kinds[position] == pl.String else text.list.sort().list.join("\x1d"))
        )
    if not parts:
        return pl.repeat("", cells.height, eager=True)
    joined = pl.concat_str(parts, separator="\x1e", ignore_nulls=True)
    return numbered(cells).select(joined.str.replace_all("\r\n", "\n").str.normalize("NFC")).to_series()
