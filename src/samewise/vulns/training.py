"""Training a ranker on reports whose CVEs are known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING

from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.progress import Progress, silent
from samewise.vulns.catalog.store import Catalog, Folder
from samewise.vulns.ceam import is_network
from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.inputs import inputs_of
from samewise.vulns.matching import listed_cves
from samewise.vulns.matching.links import MATCH
from samewise.vulns.ranking.queries import advisory_of
from samewise.vulns.ranking.ranker import Ranker
from samewise.vulns.readers import Sources, read_reports
from samewise.vulns.report import Problem, Report

if TYPE_CHECKING:
    from samewise.papers.methods.ceam.model import Model

FEWEST_REPORTS = 20
FEWEST_AFRESH = 500


@dataclass(frozen=True, eq=False)
class Training:
    """A trained ranker. The figures come from held-out reports, with a fifth of the answers withheld."""

    _ranker: Ranker | Model
    reports: int  # that it learned from
    hits: float  # the share of reports with an answer whose first candidate is right
    precision: float  # the share of matches that are right
    recall: float  # the share of reports with an answer that get a right match
    problems: list[Problem]
    inputs: Inputs

    def write(self, path: FilePath) -> None:
        """Store the ranker, for `match(..., model=path)`."""
        self.inputs.protect(path)
        self._ranker.save(path)


def train(
    reports: Sources,
    catalog: Catalog | Folder = None,
    *,
    links: FilePath | Sequence[FilePath] = (),
    hold_out: FilePath | Iterable[str] = (),
    fresh: bool = False,
    method: str = "default",
    device: str | None = None,
    progress: Progress = silent,
) -> Training:
    """Fit the ranker that comes with samewise to your reports, or with `fresh` train one on them alone.

    A report's CVEs are those that `links` give it, or else those that it cites; other reports are not used. Nor are
    the advisories that hold a CVE of `hold_out`. `method="ceam"` trains that network, which is stored as a folder.
    """
    from samewise.vulns.ranking.fitting import fit
    from samewise.vulns.ranking.lessons import lessons

    network = is_network(method, {"device": device}, {"fresh": fresh})
    catalog, held, reading = Catalog.open(catalog), listed_cves(hold_out), read_reports(reports)
    links = [links] if isinstance(links, str | PathLike) else links
    known = _linked(links)
    linked = _with_answers(reading.reports, known, catalog, held)
    usable = sum(bool(report.cve) for report in linked)
    if usable < (fewest := FEWEST_AFRESH if fresh else FEWEST_REPORTS):
        cause = f"only {usable} of the reports have a known CVE that is in the catalogue, and training needs {fewest}"
        raise InputError(cause, "Give more reports that cite their CVE, or a file of links from report ids to CVEs.")
    ranker: Ranker | Model
    if network:
        from samewise.vulns.ceam.training import drawn, fit_network

        ranker, confidence, right, answered = fit_network(linked := drawn(linked), catalog, method, device, progress)
    else:
        taught = lessons(linked, catalog.index)
        ranker, confidence, right = fit(taught, catalog.index, None if fresh else Ranker.load(), progress)
        confidence, right = confidence[: len(linked)], right[: len(linked)]  # the thin lessons come after these
        answered = max(sum(lesson.answered.sum() for lesson in taught if not lesson.thin), 1)
    matched = confidence >= MATCH
    return Training(
        ranker,
        len(linked),
        hits=float(right[range(len(right)), confidence.argmax(axis=1)].sum() / answered),
        precision=float((matched & right).sum() / max(matched.sum(), 1)),
        recall=float((matched & right).any(axis=1).sum() / answered),
        problems=reading.problems,
        inputs=inputs_of(reading, catalog, hold_out, *links),
    )


def _linked(paths: Sequence[FilePath]) -> dict[str, list[str]]:
    """The CVEs of each report in files of links. A row without a CVE says that its report has none."""
    from samewise.io.readers import read_links

    known: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        rows = read_links(path)
        if "decision" in rows.columns:
            rows = rows.filter(decision="match")
        for left, right, line in rows.select("left", "right", "line").iter_rows():
            if right and not CVE_ID.fullmatch(right):
                remedy = "Put a report's id under `left` and its CVE under `right`."
                raise InputError(f"{right[:40]!r} is no CVE id", remedy, file=path, place=f"line {line}")
            known[left] += cve_ids(right or "")
    return known


def _with_answers(reports: list[Report], known: dict[str, list[str]], catalog: Catalog, held: set[str]) -> list[Report]:
    linked = []
    for report in reports:
        given = known.get(report.id, report.cve)
        cves = sorted({current for cve in given for current in catalog.current(cve)})
        if cves or (report.id in known and not given):
            linked.append(replace(report, cve=tuple(cves)))
    spoiled = {advisory_of(report) for report in linked if not held.isdisjoint(report.cve)}
    # Reports of CVEs that the catalogue lacks would teach that reports like them seldom have an answer.
    linked = [report for report in linked if not report.cve or any(cve in catalog for cve in report.cve)]
    return [report for report in linked if advisory_of(report) not in spoiled]
