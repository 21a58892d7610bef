"""Two entities' values, laid side by side."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.apps.web.review.subject import Cell, Row
from samewise.compare.comparing import EQUAL
from samewise.core.graph import short_name
from samewise.explain.compared import KINDS, kinds_of
from samewise.explain.evidence import Evidence
from samewise.profile.types.base import Comparing


class _Record:
    """Hands out each attribute once."""

    def __init__(self, evidence: Evidence, side: int, entity: int | None) -> None:
        self.values: dict[str, dict[int, str]] = {}
        held = evidence.holdings[side].filter(pl.col("entity").eq_missing(entity))
        for attribute, value, written in held.select("attribute", "value", "written").iter_rows():
            self.values.setdefault(attribute, {})[value] = written
        self.numbers = set(held["value"])

    def has(self, attributes: Sequence[str]) -> bool:
        return any(attribute in self.values for attribute in attributes)

    def take(self, attributes: Sequence[str], other: _Record) -> Cell:
        """Within an attribute, the values that the other record has too come first."""
        written = []
        for attribute in attributes:
            values = self.values.pop(attribute, {})
            written += [values[value] for value in sorted(values, key=lambda value: value not in other.numbers)]
        return Cell.of(" + ".join(map(short_name, attributes)), written)

    def rest(self, other: _Record) -> list[Cell]:
        return [self.take([attribute], other) for attribute in list(self.values)]


def side_by_side(
    evidence: Evidence, left: int | None, right: int | None
) -> tuple[list[Row], tuple[list[Cell], list[Cell]]]:
    """The paired fields, then attributes that share a value or a name; and what is left of each record."""
    own, theirs = _Record(evidence, 0, left), _Record(evidence, 1, right)
    rows = []

    def pair(attributes: Sequence[str], their_attributes: Sequence[str], kind: str, field: str = "") -> None:
        rows.append(Row(own.take(attributes, theirs), theirs.take(their_attributes, own), kind, field))

    comparisons = sorted(
        evidence.comparisons, key=lambda each: (each.comparing is not Comparing.NAME, each.comparing is Comparing.PROSE)
    )
    for comparison in comparisons:
        field = comparison.field
        if own.has(field.left) and theirs.has(field.right):
            level = comparison.levels(np.array([left], np.int32), np.array([right], np.int32))
            pair(
                field.left, field.right, KINDS[kinds_of(comparison, level)[0]] if level[0] >= EQUAL else "", field.name
            )
    for attribute, values in list(own.values.items()):
        sharing = (other for other, held in theirs.values.items() if not held.keys().isdisjoint(values))
        namesakes = (other for other in theirs.values if short_name(other).lower() == short_name(attribute).lower())
        if other := next(sharing, None):
            pair([attribute], [other], "same")
        elif other := next(namesakes, None):
            pair([attribute], [other], "")
    return rows, (own.rest(theirs), theirs.rest(own))
