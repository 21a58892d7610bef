"""What every method is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from samewise.decide.cardinality import Cardinality
from samewise.graph import Graph
from samewise.progress import Progress, silent
from samewise.search.pairs import Floats, Pairs

ColumnPair = tuple[tuple[str, ...], tuple[str, ...]]
"""Left attributes that, joined, hold what some right attributes hold."""


@dataclass(frozen=True)
class ModelOptions:
    """Options of the trained methods. None means that the user did not ask."""

    encoder: str | None = None
    device: str | None = None
    model: Path | None = None
    save_model: Path | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """Two graphs and what the user knows about them. Test links are never here."""

    left: Graph
    right: Graph
    seeds: Pairs  # known to be the same
    rejected: Pairs  # known to differ
    cardinality: Cardinality | None = None  # None: find out
    column_pairs: tuple[ColumnPair, ...] = ()
    must_agree: tuple[ColumnPair, ...] = ()
    model_options: ModelOptions = field(default_factory=ModelOptions)
    progress: Progress = silent

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)


def no_details(left: int, right: int) -> list[str]:
    return []


@dataclass(frozen=True, eq=False)
class Scores:
    """A method's opinion of its candidate pairs. Ranking, thresholds, evidence and writing are shared from here on."""

    pairs: Pairs
    score: Floats  # higher is better; breaks ties in confidence
    confidence: Floats  # the probability that each pair is right
    channels: Mapping[str, Floats]  # what each channel adds to the score
    cardinality: Cardinality
    notes: tuple[str, ...] = ()  # sentences for the closing summary
    details: Callable[[int, int], list[str]] = no_details  # the method's own lines for `explain`, given two entities


Method = Callable[[Problem], Scores]
