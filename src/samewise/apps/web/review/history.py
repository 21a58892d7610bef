"""History: the verdicts that each pair has had, so that undo can take back one of them and leave the others."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from samewise.io.verdicts import Verdicts
from samewise.io.writers.spreadsheet import unguard_table

Pair = tuple[str, str]
_UNDOES = re.compile(r"\(undoes ([0-9]{1,9})\)")


class Entry(NamedTuple):
    number: int  # among the rows of its pair, from 1; unlike its line, this outlasts edits elsewhere in the file
    verdict: str


def reviewer() -> str:
    return os.environ.get("USER") or os.environ.get("USERNAME", "")


def mark(undone: Entry) -> str:
    """Stands in `by` of the row that an undo adds, whose verdict is the one that holds afterwards."""
    return f"(undoes {undone.number})"


class History:
    def __init__(self, verdicts: Verdicts) -> None:
        self._inherited = verdicts.rows.height
        self._undoes: dict[tuple[Pair, int], int] = {}  # the marks of this process, for a file without `by`

    def latest(self, verdicts: Verdicts, pair: Pair) -> Entry:
        rows = _rows_of(verdicts, pair)
        return Entry(rows.height, rows["verdict"][-1])

    def in_force(self, verdicts: Verdicts, pair: Pair) -> list[Entry]:
        """The pair's verdicts that nobody has taken back. The last holds."""
        return self._in_force(pair, _rows_of(verdicts, pair))

    def note_undo(self, verdicts: Verdicts, pair: Pair, undone: Entry) -> None:
        self._undoes[pair, self.latest(verdicts, pair).number] = undone.number

    def disputed(self, verdicts: Verdicts) -> Iterator[tuple[Pair, list[Entry]]]:
        """The pairs that have got differing verdicts since this review began, with those verdicts."""
        rows = _rows(verdicts).with_columns(is_new=pl.int_range(pl.len()) >= self._inherited)
        rows = rows.filter(pl.col("is_new").sum().over("left", "right") > 1)
        for (left, right), own in rows.group_by("left", "right", maintain_order=True):
            entries = [entry for entry in self._in_force((left, right), own) if own["is_new"][entry.number - 1]]
            if len({entry.verdict for entry in entries}) > 1:
                yield (left, right), entries

    def _in_force(self, pair: Pair, rows: pl.DataFrame) -> list[Entry]:
        entries: list[Entry] = []
        for number, (verdict, by) in enumerate(rows["verdict", "by"].iter_rows(), 1):
            undone = int(found[1]) if (found := _UNDOES.search(by)) else self._undoes.get((pair, number))
            entries = [entry for entry in entries if entry.number != undone]
            if undone is None or verdict != holding(entries):  # somebody may have edited the row of an undo
                entries.append(Entry(number, verdict))
        return entries


def holding(entries: list[Entry]) -> str:
    return entries[-1].verdict if entries else "undo"


def _rows(verdicts: Verdicts) -> pl.DataFrame:
    return unguard_table(verdicts.rows.drop("by")).with_columns(verdicts.rows["by"])


def _rows_of(verdicts: Verdicts, pair: Pair) -> pl.DataFrame:
    return _rows(verdicts).filter(left=pair[0], right=pair[1])
