"""Vulnerability reports under review, each against its candidate CVEs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

import polars as pl

from samewise.files import FilePath
from samewise.progress import Progress, silent
from samewise.teaching.worth import worth
from samewise.verdicts import Verdicts
from samewise.vulns.catalog.store import Folder
from samewise.vulns.citations import CVE_ID
from samewise.vulns.disagreements import CHECKS
from samewise.vulns.matching import Matcher
from samewise.vulns.matching.links import MATCH
from samewise.vulns.ranking.queries import advisory_of
from samewise.vulns.ranking.rank import RANKED, Question
from samewise.vulns.readers import Reading
from samewise.vulns.readers.cve import as_report
from samewise.vulns.report import Report
from samewise.vulns.weaknesses import names
from samewise.web.review.subject import Card, Cell, Row, Standing

CANDIDATES = 5  # of each report
LONGEST_LABEL = 100

# The descriptions of siblings begin alike.
_ID_FIRST = pl.concat_str("right", "right_label", separator=" ", ignore_nulls=True).alias("right_label")
_FIELDS: dict[str, Callable[[Report], Sequence[str]]] = {
    "title": lambda report: [report.title],
    "description": lambda report: [report.description],
    "vendor": lambda report: report.vendor,
    "product": lambda report: report.product,
    "versions": lambda report: report.version,
    "weakness": lambda report: [f"{cwe} {names().get(cwe, '')}".strip() for cwe in report.cwe],
    "cvss": lambda report: [str(rating) for rating in report.cvss],
    "published": lambda report: [str(report.published or "")],
    "credit": lambda report: report.credit,
    "references": lambda report: report.references,
}


class RememberingMatcher(Matcher):
    """Ranks an advisory again only when a verdict has changed its questions. For one thread and one `top`."""

    def __init__(self, catalog: Folder, model: FilePath | None, exclude: FilePath | Iterable[str]) -> None:
        super().__init__(catalog, model, exclude)
        self._numbers: dict[tuple[Question, ...], int] = {}
        self._ranked = RANKED.to_frame().with_columns(asked=pl.Series(dtype=pl.Int64))

    def rank(self, questions: Sequence[Question], top: int, progress: Progress) -> pl.DataFrame:
        advisories: dict[tuple[str, ...], list[Question]] = {}
        for question in questions:
            advisories.setdefault(advisory_of(question.report), []).append(question)
        known = len(self._numbers)
        asked = {self._numbers.setdefault(tuple(group), len(self._numbers)): group for group in advisories.values()}
        new = {one.report.id: (number, one) for number, group in asked.items() if number >= known for one in group}
        ranked = super().rank([question for _, question in new.values()], top, progress)
        numbers = pl.Series([new[left][0] for left in ranked["left"]], dtype=pl.Int64)
        self._ranked = pl.concat([self._ranked, ranked.with_columns(asked=numbers)], rechunk=True)
        return self._ranked.filter(pl.col("asked").is_in(list(asked))).drop("asked")


class Reports:
    def __init__(
        self, reading: Reading, matcher: Matcher, precision: float | None, progress: Progress = silent
    ) -> None:
        self.names = "Reports", "CVE catalogue"
        self._match = partial(matcher.match, reading, top=CANDIDATES, precision=precision, progress=progress)
        self._catalog, self._reports = matcher.catalog, {report.id: report for report in reading.reports}
        self._record = lru_cache(maxsize=256)(matcher.catalog.get)

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """A CVE need not be in the catalogue yet."""
        known = [
            left in self._reports and bool(CVE_ID.fullmatch(right)) for left, right in pairs["left", "right"].rows()
        ]
        pairs, index = pairs.filter(pl.Series(known, dtype=pl.Boolean)), self._catalog.index
        rows = index.rows_of(pairs["right"].str.to_uppercase())
        descriptions = iter(index.profile.text.texts(rows[rows >= 0], LONGEST_LABEL))
        return pairs.with_columns(
            left_label=pl.Series([_label(self._reports[left].text) for left in pairs["left"]], dtype=pl.String),
            right_label=pl.Series([_label(next(descriptions)) if row >= 0 else None for row in rows], dtype=pl.String),
        ).with_columns(_ID_FIRST)

    def check(self, verdicts: Verdicts) -> None:
        """A report may have any number of CVEs, and a CVE any number of reports."""

    def standing(self, verdicts: Verdicts) -> Standing:
        found = self._match(decisions=verdicts)
        links = found.links.drop_nulls("right")
        rejected = pl.col("evidence").str.starts_with("your verdict is different").fill_null(False)
        pairs = links.filter(~rejected)
        pairs = pairs.with_columns(_ID_FIRST, worth=worth(pairs, [], MATCH), question=pl.lit(None, pl.String))
        return Standing(pairs, partial(self._card, links), lambda: found.alignment, found.warnings)

    def relearn(self, verdicts: Verdicts) -> bool:
        return False

    def _card(self, links: pl.DataFrame, left: str, right: str) -> Card:
        report, record = self._reports[left], self._record(right.upper())
        cve = as_report(record, "catalog") if record else Report(right)
        rows = [row for name in _FIELDS if (row := _row(name, report, cve)).left.values or row.right.values]
        evidence = links.filter(left=left, right=right)["evidence"].drop_nulls()
        remarks = [clause[:1].upper() + clause[1:] + "." for line in evidence for clause in line.split("; ")]
        return Card(rows, remarks=remarks + ["This CVE is not in the catalogue."] * (record is None))


def _row(name: str, report: Report, cve: Report) -> Row:
    own, theirs = ([value for value in _FIELDS[name](side) if value] for side in (report, cve))
    shared = {value.casefold() for value in own} & {value.casefold() for value in theirs}
    clash = name in CHECKS and CHECKS[name](report, cve)
    cells = (Cell.of(name, sorted(side, key=lambda value: value.casefold() not in shared)) for side in (own, theirs))
    return Row(next(cells), next(cells), "different" if clash else "same" if shared else "")


def _label(text: str) -> str:
    return text.partition("\n")[0][:LONGEST_LABEL]
