"""One severity for a flaw, on the scale of CVSS, from whatever its sources give."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from samewise.vulns.cvss import base_score
from samewise.vulns.report import Report

RATINGS = ("none", "low", "medium", "high", "critical")
_FLOORS = (0.0, 0.1, 4.0, 7.0, 9.0)
_WORDS = (
    "none info informational log",
    "low minor minimal note negligible unimportant",
    "medium moderate warning",
    "high important serious severe error",
    "critical urgent",
)
_OF_WORD = {word: floor for words, floor in zip(_WORDS, _FLOORS, strict=True) for word in words.split()}
_OF_NUMBER = {
    "nessus": dict(zip("01234", _FLOORS, strict=True)),
    "qualys": dict(zip("12345", (0.1, 0.1, 4.0, 7.0, 9.0), strict=True)),
    "nexpose": {str(number): float(number) for number in range(11)},
}
_GENERATION = {"4": 2, "3": 2, "": 1, "2": 0}  # version 2 rates most flaws lower than its successors do


class Severity(NamedTuple):
    score: float | None = None
    by: str = ""  # the report, and its word if it gave no score

    @property
    def rating(self) -> str | None:
        return None if self.score is None else rating_of(self.score)


def rating_of(score: float) -> str:
    return RATINGS[bisect_right(_FLOORS, score) - 1]


def severity_of(accounts: Sequence[Report], bundles: Sequence[Report]) -> Severity:
    """The catalogue's score, else the highest of the reports', else their highest word. A bundle's word comes last."""
    scored = [
        (_GENERATION.get(cvss.version, 1), report.source == "catalog", score, report.id)
        for report in accounts
        for cvss in (report.cvss[:1] if report.source == "catalog" else report.cvss)
        if (score := base_score(cvss)) is not None
    ]
    if scored:
        return Severity(*max(scored)[2:])
    for reports in accounts, bundles:
        worded = [(floor, f"{one.id} ({one.severity})") for one in reports if (floor := _floor(one)) is not None]
        if worded:
            return Severity(*max(worded))
    return Severity()


def _floor(report: Report) -> float | None:
    word = report.severity.strip().lower().removesuffix(".0")
    return _OF_NUMBER.get(report.source, {}).get(word, _OF_WORD.get(word))
