"""What the page needs of whatever is under review: two sources, or reports against the CVE catalogue."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import polars as pl

from samewise.core.alignment import Alignment
from samewise.io.verdicts import Verdicts

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
MOST_VALUES, LONGEST_VALUE = 2000, 6000  # the page folds a long list; these only bound what is sent


def shortened_values(values: Sequence[str]) -> list[str]:
    shown = [value[:LONGEST_VALUE] + "…" * (len(value) > LONGEST_VALUE) for value in values[:MOST_VALUES]]
    return shown + [f"({len(values) - len(shown):,} more are not shown)"] * (len(values) > len(shown))


@dataclass(frozen=True)
class Cell:
    name: str
    values: list[str]

    @classmethod
    def of(cls, name: str, values: Sequence[str]) -> Cell:
        return cls(name, shortened_values(values))


@dataclass(frozen=True)
class Row:
    """Two cells that tell of the same thing."""

    left: Cell
    right: Cell
    kind: str  # same, similar or different; empty where they were not compared
    field: str = ""  # as the parts of the score call it
    note: str = ""  # how they differ
    unit: str = "word"  # what is marked: each `word`, or each `metric` of a vector


@dataclass(frozen=True)
class Part:
    """Of a score."""

    title: str
    meaning: str
    adds: float
    usual: float | None  # among matches; None where the parts are no terms of a sum
    figure: str
    fact: str


@dataclass(frozen=True)
class Neighbour:
    """Of one record or of both. Where a side has none, its id, title and relation are None."""

    left: str | None
    left_title: str | None
    left_role: str | None
    right: str | None
    right_title: str | None
    right_role: str | None
    confidence: float | None  # that the two are the same
    decision: str | None


@dataclass(frozen=True)
class Card:
    """Two records side by side, or one alone."""

    rows: list[Row]
    unpaired: tuple[list[Cell], list[Cell]] = ([], [])
    classes: tuple[list[str], list[str]] = ([], [])
    parts: list[Part] = field(default_factory=list)
    neighbours: list[Neighbour] = field(default_factory=list)
    neighbour_counts: tuple[int, ...] = (0, 0, 0, 0)  # matches, mere candidates, only the left's, only the right's
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Standing:
    """The candidates under some verdicts."""

    pairs: pl.DataFrame  # left, right, left_label, right_label, rank, confidence, decision, worth and question
    card: Callable[[str | None, str | None], Card]  # of any two known ids, or of one
    alignment: Callable[[], Alignment]
    warnings: tuple[str, ...]


class Subject(Protocol):
    names: tuple[str, str]

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Those rows whose `left` and `right` are known ids or null, with `left_label` and `right_label` added."""

    def standard(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """With each `right` id as the candidates spell it."""

    def ids(self, side: Side) -> pl.Series:
        """Of the records that are expected to have a partner."""

    def find(self, side: Side, typed: str) -> pl.Series:
        """The ids of all records that hold these words, the best first."""

    def texts(self, side: Side, ids: Sequence[str]) -> dict[str, str]:
        """All that each of these records says."""

    def offered(self, left: str, standing: Standing, verdicts: Verdicts) -> list[str]:
        """The candidates that would be offered one after the other, if each were rejected."""

    def caution(self, left: str, right: str, verdicts: Verdicts) -> str | None:
        """What `same` would do besides joining this pair."""

    def check(self, verdicts: Verdicts) -> None:
        """Raise an InputError if a later run would refuse these."""

    def standing(self, verdicts: Verdicts) -> Standing:
        """Decide again on kept scores."""

    def relearn(self, verdicts: Verdicts) -> bool:
        """Do the slow part of learning, and tell whether `standing` will now differ."""
