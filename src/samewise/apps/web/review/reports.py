"""Vulnerability reports under review, each against its candidate CVEs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from threading import Lock

import polars as pl

from samewise.apps.web.review.finder import Finder
from samewise.apps.web.review.report_cards import all_words, report_card, sentence
from samewise.apps.web.review.subject import Card, Side, Standing
from samewise.core.files import FilePath
from samewise.core.progress import Progress, silent
from samewise.io.verdicts import Verdicts
from samewise.score.teaching.expected_gain import expected_gain
from samewise.vulns.auditing import miscited
from samewise.vulns.catalog.store import Folder
from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.matching import Matcher
from samewise.vulns.matching.claims import displaced
from samewise.vulns.matching.links import MATCH, REVIEW
from samewise.vulns.matching.verdicts import with_standard_ids
from samewise.vulns.ranking.queries import advisory_of
from samewise.vulns.ranking.rank import RANKED, Question
from samewise.vulns.readers import Reading
from samewise.vulns.readers.cve import as_report
from samewise.vulns.report import Report

CANDIDATES = 5  # of each report
MOST_OFFERED = 200
LONGEST_LABEL = 160
DOUBTED = "The report cites {}, but its words fit {}. The export follows the citation until you decide."

# The descriptions of siblings begin alike.
_ID_FIRST = (
    pl.concat_str("right", "right_label", separator=" ", ignore_nulls=True).replace("", None).alias("right_label")
)


class RememberingMatcher(Matcher):
    """Ranks an advisory again only when a verdict has changed its questions.

    That holds for the page's lists, which one thread at a time asks for. With another `top`, nothing is kept.
    """

    def __init__(self, catalog: Folder, model: FilePath | None, exclude: FilePath | Iterable[str]) -> None:
        super().__init__(catalog, model, exclude)
        self._numbers: dict[tuple[Question, ...], int] = {}
        self._ranked = RANKED.to_frame().with_columns(asked=pl.Series(dtype=pl.Int64))

    def rank(self, questions: Sequence[Question], top: int, progress: Progress) -> pl.DataFrame:
        if top != CANDIDATES:
            return super().rank(questions, top, progress)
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
        self._matcher, self._catalog = matcher, matcher.catalog
        self._reports = {report.id: report for report in reading.reports}
        self._miscited = miscited(reading.reports, matcher, progress)
        self._report_card = lru_cache(maxsize=256)(partial(report_card, matcher))
        self._cves: dict[str, Report | None] = {}
        self._finder, self._indexing = cache(self._finder_of), Lock()

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """A CVE need not be in the catalogue yet."""
        known = [
            (left is None or left in self._reports) and (right is None or bool(CVE_ID.fullmatch(right)))
            for left, right in pairs["left", "right"].rows()
        ]
        pairs, index = pairs.filter(pl.Series(known, dtype=pl.Boolean)), self._catalog.index
        rows = index.rows_of(pairs["right"].fill_null(""))
        descriptions = iter(index.profile.text.texts(rows[rows >= 0], 2 * LONGEST_LABEL))
        return pairs.with_columns(
            left_label=pl.Series([left and _label(self._reports[left]) for left in pairs["left"]], dtype=pl.String),
            right_label=pl.Series([_line(next(descriptions)) if row >= 0 else None for row in rows], dtype=pl.String),
        ).with_columns(_ID_FIRST)

    def standard(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return with_standard_ids(pairs)

    def ids(self, side: Side) -> pl.Series:
        return pl.Series(list(self._reports) if side == "left" else [], dtype=pl.String)

    def find(self, side: Side, typed: str) -> pl.Series:
        with self._indexing:
            ids, finder = self._finder(side)
        if side == "right" and CVE_ID.fullmatch(typed.strip()):
            return pl.concat([pl.Series(cve_ids(typed)), ids.gather(finder.find(typed))]).unique(maintain_order=True)
        return ids.gather(finder.find(typed))

    def texts(self, side: Side, ids: Sequence[str]) -> dict[str, str]:
        records = self._reports if side == "left" else self._records(ids)
        return {id: all_words(record) for id in ids if (record := records[id])}

    def offered(self, left: str, standing: Standing, verdicts: Verdicts) -> list[str]:
        """A rejected CVE leaves its share to its siblings, so the report is ranked again until none is likely."""
        advisory = advisory_of(self._reports[left])
        entries = [report for report in self._reports.values() if advisory_of(report) == advisory]
        offered = dict.fromkeys(standing.pairs.filter(left=left)["right"])
        confirmed = verdicts.pairs.filter(left=left, verdict="same")["right"]
        while len(offered) < MOST_OFFERED:
            rejected = [(left, cve, "different", 2**31, "") for cve in offered if cve not in confirmed]
            rows = pl.concat([verdicts.rows, pl.DataFrame(rejected, verdicts.rows.schema, orient="row")])
            links = self._matcher.match(entries, top=MOST_OFFERED, decisions=replace(verdicts, rows=rows)).links
            is_open = (pl.col("decision") != "no") | (pl.col("confidence") >= REVIEW / 2)
            if not (new := [cve for cve in links.filter(is_open, left=left)["right"] if cve not in offered]):
                break
            offered |= dict.fromkeys(new)
        return list(offered)

    def caution(self, left: str, right: str, verdicts: Verdicts) -> str | None:
        own = verdicts.pairs.filter(left=left)["right", "verdict"].rows()
        said, report, cve = {cve: verdict for cve, verdict in own if CVE_ID.fullmatch(cve)}, self._reports[left], right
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
        links = self._with_doubted_citations(found.links, verdicts)
        rejected = pl.col("evidence").str.starts_with("your verdict is different").fill_null(False)
        pairs = links.drop_nulls("right").filter(~rejected).with_columns(_ID_FIRST)
        pairs = pairs.with_columns(worth=expected_gain(pairs, [], MATCH) + pairs["question"].is_not_null().to_numpy())
        return Standing(pairs, partial(self._card, links), lambda: found.alignment, found.warnings)

    def relearn(self, verdicts: Verdicts) -> bool:
        """There is nothing slow to learn, but this is the time to make the catalogue ready for a search."""
        with self._indexing:
            self._finder("right")
        return False

    def _with_doubted_citations(self, links: pl.DataFrame, verdicts: Verdicts) -> pl.DataFrame:
        """Until a verdict settles it, a citation that looks wrong is to be reviewed, beside the CVE that fits."""
        said = verdicts.pairs.filter(pl.col("verdict") != "unsure")
        settled = {*said["left", "right"].rows(), *said.filter(verdict="same")["left"]}
        links = links.with_columns(question=pl.lit(None, pl.String))
        doubts = [
            (one.report, cve, chance, "review", rank, evidence, DOUBTED.format(one.cited, one.better))
            for one in self._miscited
            if settled.isdisjoint([one.report, (one.report, one.cited), (one.report, one.better)])
            for rank, (cve, chance, evidence) in enumerate(
                [(one.better, one.confidence, one.evidence), (one.cited, one.doubt, "the report cites it")], 1
            )
        ]
        columns = ["left", "right", "confidence", "decision", "rank", "evidence", "question"]
        doubted = pl.DataFrame(doubts, links.select(columns).schema, orient="row")
        doubted = self.labelled(doubted).with_columns(pl.col("right_label").str.replace(r"^\S+ ?", ""))
        return pl.concat([links.join(doubted, on="left", how="anti", maintain_order="left"), doubted], how="diagonal")

    def _records(self, ids: Sequence[str]) -> dict[str, Report | None]:
        """None for a CVE that is not in the catalogue."""
        missing = [id for id in ids if id not in self._cves]
        found = self._catalog.lookup(missing)
        self._cves |= {id: as_report(found[id], "catalog") if id in found else None for id in missing}
        return {id: self._cves[id] for id in ids}

    def _finder_of(self, side: Side) -> tuple[pl.Series, Finder]:
        if side == "right":
            newest_first = self._catalog.texts().reverse()
            return newest_first["id"], Finder(*newest_first["id", "title", "text"])
        reports = self._reports.values()
        titles = pl.Series([_label(report) for report in reports], dtype=pl.String)
        texts = [" ".join((all_words(report), *report.cve, *report.aliases)) for report in reports]
        return self.ids(side), Finder(self.ids(side), titles, pl.Series(texts, dtype=pl.String))

    def _card(self, links: pl.DataFrame, left: str | None, right: str | None) -> Card:
        cve = self._records([right])[right] if right else None
        card = self._report_card(self._reports[left] if left else None, cve)
        evidence = links.filter(pl.col("left").eq_missing(left), pl.col("right").eq_missing(right))["evidence"]
        remarks = [sentence(clause) for line in evidence.drop_nulls() for clause in line.split("; ")]
        return replace(card, remarks=remarks + ["This CVE is not in the catalogue."] * bool(right and not cve))


def _label(report: Report) -> str:
    return _line(report.text or " ".join((*report.product, *report.version)))


def _line(text: str) -> str:
    line = text.partition("\n")[0]
    return line[:LONGEST_LABEL] + "…" * (len(line) > LONGEST_LABEL)
