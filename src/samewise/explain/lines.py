"""One line of evidence for each row of the links file."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from samewise.core.blocks import each
from samewise.core.columns.numbers import places_in_runs
from samewise.core.columns.texts import listed
from samewise.explain.evidence import Evidence
from samewise.profile.labels import on_one_line

FACTS_OF_A_KIND = 2
LONGEST_QUOTE = 40

Wording = Callable[[pl.DataFrame], list[pl.Series | str]]


def evidence_lines(evidence: Evidence, rows: pl.DataFrame) -> pl.Series:
    """`rows` has `left`, `right` and `reason`, which is null unless something other than the data settled the pair."""
    pairs = rows.select("left", "right").with_row_index("row")
    finders = evidence.compared_values, evidence.shared_values, evidence.shared_neighbours
    compared, shared, neighbours = each(lambda find: find(pairs), finders)
    titles = evidence.titles[0]
    same = pl.concat(facts.select("row", "name", "written") for facts in (compared.filter(kind="same"), shared))

    def both(between: str) -> Wording:
        return lambda facts: [facts["name"], " ‘", _cut(facts["written"]), between, _cut(facts["written_right"]), "’"]

    kinds: list[tuple[str, pl.DataFrame, Wording]] = [
        (
            "same",
            same.sort("row", maintain_order=True),
            lambda facts: [facts["name"], " ‘", _cut(facts["written"]), "’"],
        ),
        ("similar", compared.filter(kind="similar"), both("’ ~ ‘")),
        ("different", compared.filter(kind="different"), both("’ / ‘")),
        ("both next to", neighbours, lambda facts: ["‘", _cut(titles.gather(facts["neighbour"])), "’"]),
    ]
    clauses = each(lambda kind: _clauses(*kind, rows.height), kinds)
    # A pair that nothing above speaks for gets what fainter reasons it has.
    bare = pairs.filter(rows["reason"].is_null() & clauses[0].is_null() & clauses[1].is_null() & clauses[3].is_null())
    words = evidence.shared_words(bare)
    further = evidence.shared_second_neighbours(bare)
    clauses[2:2] = [_clauses("words in common", words, lambda facts: ["‘", _cut(facts["word"]), "’"], rows.height)]
    clauses.append(_clauses("both two steps from", further, kinds[3][2], rows.height))
    line = pl.select(pl.concat_str(rows["reason"], *clauses, separator="; ", ignore_nulls=True)).to_series()
    return line.replace("", "no value, word or neighbour in common").rename("evidence")


def _clauses(kind: str, facts: pl.DataFrame, wording: Wording, count: int) -> pl.Series:
    """For each of `count` rows, its first facts of one kind and how many more there are; or null."""
    row = facts["row"].to_numpy()
    first = np.flatnonzero(places_in_runs(row) < FACTS_OF_A_KIND)
    more = (np.bincount(row, minlength=count) - FACTS_OF_A_KIND).clip(0)
    numbers, place = np.unique(more, return_inverse=True)
    endings = pl.Series([f" and {number} more" if number else "" for number in numbers], dtype=pl.String)
    told = listed(_joined(*wording(facts[first])), row[first], count, FACTS_OF_A_KIND, ", ")
    return _joined(f"{kind} ", told, endings.gather(place))


def _joined(*parts: pl.Series | str) -> pl.Series:
    return pl.select(pl.concat_str(pl.lit(part) for part in parts)).to_series()


def _cut(texts: pl.Series) -> pl.Series:
    if len(long := (texts.str.len_chars() > LONGEST_QUOTE).arg_true()):
        texts = texts.clone().scatter(long, texts.gather(long).str.head(LONGEST_QUOTE - 1) + "…")
    return on_one_line(texts)
