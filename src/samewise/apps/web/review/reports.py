"""Vulnerability reports under review, each against its candidate CVEs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import polars as pl

from samewise.apps.web.review.report_cards import report_card
from samewise.apps.web.review.subject import Card, Standing
from samewise.core.files import FilePath
from samewise.core.progress import Progress, silent
from samewise.io.verdicts import Verdicts
from samewise.score.teaching.worth import worth
from samewise.vulns.catalog.store import Folder
from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.matching import Matcher
from samewise.vulns.matching.claims import displaced
from samewise.vulns.matching.links import MATCH
from samewise.vulns.ranking.queries import advisory_of
from samewise.vulns.ranking.rank import RANKED, Question
from samewise.vulns.readers import Reading

CANDIDATES = 5  # of each report
LONGEST_LABEL = 100

# The descriptions of siblings begin alike.
_ID_FIRST = pl.concat_str("right", "right_label", separator=" ", ignore_nulls=True).alias("right_label")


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
        self._report_card = lru_cache(maxsize=256)(partial(report_card, matcher))

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """A CVE need not be in the catalogue yet."""
        known = [
            left in self._reports and bool(CVE_ID.fullmatch(right)) for left, right in pairs["left", "right"].rows()
        ]
        pairs, index = pairs.filter(pl.Series(known, dtype=pl.Boolean)), self._catalog.index
        rows = index.rows_of(map(self.standard_id, pairs["right"]))
        descriptions = iter(index.profile.text.texts(rows[rows >= 0], LONGEST_LABEL))
        return pairs.with_columns(
            left_label=pl.Series([_label(self._reports[left].text) for left in pairs["left"]], dtype=pl.String),
            right_label=pl.Series([_label(next(descriptions)) if row >= 0 else None for row in rows], dtype=pl.String),
        ).with_columns(_ID_FIRST)

    def standard_id(self, right: str) -> str:
        return cve_ids(right)[0]

    def caution(self, left: str, right: str, verdicts: Verdicts) -> str | None:
        own = verdicts.pairs.filter(left=left).sort("line")["right", "verdict"].rows()
        said = {self.standard_id(cve): verdict for cve, verdict in own if CVE_ID.fullmatch(cve)}
        report, cve = self._reports[left], self.standard_id(right)
        if said.get(cve) == "same":
            return None
        if confirmed := ", ".join(sorted(other for other, verdict in said.items() if verdict == "same")):
            return f"This report is confirmed as {confirmed}. Same files it under this CVE as well."
        cited = {current for claim in report.cve for current in self._catalog.current(claim)}
        if cve in cited or not (standing := sorted(cited - said.keys())):
            return None
        if displaced(report, [cve], self._catalog):
            return f"This report cites {', '.join(standing)}. Same puts this CVE in its place."
        return "This report cites several CVEs. Same adds this one; mark a wrong one Different."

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
        card = self._report_card(self._reports[left], self.standard_id(right))
        evidence = links.filter(left=left, right=right)["evidence"].drop_nulls()
        remarks = [clause[:1].upper() + clause[1:] + "." for line in evidence for clause in line.split("; ")]
        return replace(card, remarks=remarks + card.remarks)


def _label(text: str) -> str:
    return text.partition("\n")[0][:LONGEST_LABEL]
