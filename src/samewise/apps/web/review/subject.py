"""What the page needs of whatever is under review: two sources, or reports against the CVE catalogue."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from samewise.core.alignment import Alignment
from samewise.io.verdicts import Verdicts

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


@dataclass(frozen=True)
class Channel:
    name: str
    adds: float
    usual: float | None  # among matches; None where the channels are no terms of a sum


@dataclass(frozen=True)
class Neighbour:
    label: str
    left: str | None  # its relation to the left entity, if it has one
    right: str | None


@dataclass(frozen=True)
class Card:
    """Two records side by side."""

    rows: list[Row]
    unpaired: tuple[list[Cell], list[Cell]] = ([], [])
    channels: list[Channel] = field(default_factory=list)
    neighbours: list[Neighbour] = field(default_factory=list)
    neighbour_counts: tuple[int, int, int] = (0, 0, 0)  # shared, only the left's, and only the right's
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Standing:
    """The candidates under some verdicts."""

    pairs: pl.DataFrame  # left, right, left_label, right_label, rank, confidence, decision, worth and question
    card: Callable[[str, str], Card]  # of any two known ids
    alignment: Callable[[], Alignment]
    warnings: tuple[str, ...]


class Subject(Protocol):
    names: tuple[str, str]

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Those rows whose `left` and `right` are known ids, with `left_label` and `right_label` added."""

    def standard_id(self, right: str) -> str:
        """A known id as the candidates spell it."""

    def caution(self, left: str, right: str, verdicts: Verdicts) -> str | None:
        """What `same` would do besides joining this pair."""

    def check(self, verdicts: Verdicts) -> None:
        """Raise an InputError if a later run would refuse these."""

    def standing(self, verdicts: Verdicts) -> Standing:
        """Decide again on kept scores."""

    def relearn(self, verdicts: Verdicts) -> bool:
        """Do the slow part of learning, and tell whether `standing` will now differ."""
