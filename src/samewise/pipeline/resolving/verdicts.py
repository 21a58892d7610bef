"""Verdicts on the records of several sources, which go by `SOURCE:ID`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl

from samewise.core.errors import InputError
from samewise.io.readers import read_links
from samewise.io.verdicts import Verdicts, read_verdicts
from samewise.io.verdicts.journal import Journal
from samewise.io.writers.spreadsheet import guard_table, unguard_table
from samewise.pipeline.resolving.sources import SEPARATOR

STORED = "the store's verdicts"


def stored_verdicts(pairs: pl.DataFrame) -> Verdicts:
    rows = pairs.select("left", "right", "verdict", line=pl.lit(0, pl.Int64), by=pl.lit(""))
    return Verdicts(guard_table(rows), STORED, unordered=True)


def with_seeds(verdicts: Verdicts, seeds: Any, keys: pl.Series, sources: Sequence[str]) -> Verdicts:
    if seeds is None:
        return verdicts
    links = read_links(seeds).drop_nulls("right")
    links = links.filter(decision="match") if "decision" in links.columns else links
    given = stored_verdicts(links.with_columns(verdict=pl.lit("same")))
    given = replace(given, file=str(seeds) if isinstance(seeds, str | PathLike) else "seeds")
    return with_decisions(verdicts, given, keys, sources)


def with_decisions(verdicts: Verdicts, decisions: Any, keys: pl.Series, sources: Sequence[str]) -> Verdicts:
    """The later `decisions`, which are Verdicts, a path or a frame, outrank the `verdicts`."""
    if decisions is None:
        return verdicts
    read = decisions if isinstance(decisions, Verdicts) else read_verdicts(decisions)
    rows = unguard_table(read.rows)
    rows = rows.with_columns(_qualified(rows, end, keys, sources, read.file) for end in ("left", "right"))
    rows = pl.concat([verdicts.rows, guard_table(rows).select(verdicts.rows.columns)])
    return Verdicts(rows, read.file, read.warnings, unordered=True)


def among(verdicts: Verdicts, keys: pl.Series) -> Verdicts:
    """Those on these records alone."""
    rows = unguard_table(verdicts.rows)
    known = rows.select(pl.all_horizontal(pl.col("left", "right").is_in(keys.implode()))).to_series()
    return replace(verdicts, rows=verdicts.rows.filter(known))


def _qualified(rows: pl.DataFrame, end: str, keys: pl.Series, sources: Sequence[str], file: str) -> pl.Series:
    """A bare id will do if one source has it. With two sources, `left` is in the first, as for `align`."""
    ids = rows[end]
    bare = ids.filter(~ids.is_in(keys.implode())).unique(maintain_order=True).to_frame("id")
    found = bare.join(pl.DataFrame({"source": sources}, {"source": pl.String}), how="cross", maintain_order="left")
    found = found.with_columns(key=pl.col("source") + SEPARATOR + pl.col("id"))
    found = found.filter(pl.col("key").is_in(keys.implode()))
    if len(sources) == 2:
        found = found.filter(pl.col("id").is_unique() | (pl.col("source") == sources[end == "right"]))
    if (doubtful := found.filter(pl.col("id").is_duplicated())).height:
        name = doubtful["id"][0]
        holders, line = doubtful.filter(id=name), rows.filter(ids == name)["line"][0]
        cause = f"the sources {' and '.join(holders['source'])} each have a record {name!r}"
        remedy = f"Write the source before the id, as in {holders['key'][0]}."
        raise InputError(cause, remedy, file=file, place=f"line {line}" if line else None)
    return ids.replace(found["id"], found["key"])


def lend(verdicts: Verdicts, journal: Journal) -> None:
    """Append those of a store's verdicts that a decisions file knows nothing of, so that a review can change them."""
    with journal.locked():
        told = unguard_table(journal.verdicts().rows).select(
            left=pl.min_horizontal("left", "right"), right=pl.max_horizontal("left", "right")
        )
        if (
            rows := verdicts.pairs.join(told, on=["left", "right"], how="anti", maintain_order="left")
            .drop("line")
            .rows()
        ):
            journal.extend(rows, "store", lambda _: None)
