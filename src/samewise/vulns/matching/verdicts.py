"""What a decisions file says of reports and CVEs, also by way of other reports, and what that teaches the ranker."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from samewise.core.files import FilePath
from samewise.core.logistic import expit, logit
from samewise.io.verdicts import Verdicts, read_verdicts
from samewise.score.teaching.recalibration import Recalibration
from samewise.vulns.catalog import Catalog
from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.matching.claims import Note, displaced
from samewise.vulns.ranking.queries import advisory_of
from samewise.vulns.report import Report

FEWEST_VERDICTS = 10  # the ranker is well calibrated, so fewer would only add noise


@dataclass(frozen=True)
class Said:
    on_cves: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # for each report, the verdict on each CVE
    apart: Sequence[tuple[str, str]] = ()  # reports that are different flaws
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, decisions: Verdicts | FilePath, reports: Sequence[Report], catalog: Catalog) -> Said:
        read, known = read_cve_verdicts(decisions), {report.id: report for report in reports}
        on_cves: dict[str, dict[str, str]] = defaultdict(dict)
        on_reports = {}
        for left, right, verdict in read.pairs.sort("line").select("left", "right", "verdict").iter_rows():
            if CVE_ID.fullmatch(right):
                on_cves[left][right] = verdict
            else:
                on_reports[min(left, right), max(left, right)] = verdict
        warnings = read.warnings
        if unknown := sorted(on_cves.keys() - known.keys()):
            others = f" and {len(unknown) - 1:,} more" * (len(unknown) > 1)
            warnings += (f"{read.file} has verdicts on reports that were not read: {unknown[0]}{others}.",)

        flaw = _flaws([pair for pair, verdict in on_reports.items() if verdict == "same"])
        apart = [
            (one, other)
            for (left, right), verdict in on_reports.items()
            if verdict == "different" and right not in flaw.get(left, ())
            for one in flaw.get(left, [left])
            for other in flaw.get(right, [right])
        ]
        for report, cve, through in list(_ruled_out(on_cves, flaw, apart, known, catalog)):
            on_cves[report].setdefault(cve, f"different by way of {through}")
        return cls(on_cves, apart, warnings)

    def contested(self, ranked: pl.DataFrame, notes: Sequence[Note]) -> Iterator[Note]:
        """Where the ranker gives one CVE to two reports that are marked different, the weaker claim is doubtful."""
        if not self.apart:
            return
        pairs = pl.DataFrame([*self.apart, *(pair[::-1] for pair in self.apart)], ["left", "other"], orient="row")
        likely = ranked.filter((pl.col("place") == 0) | (pl.col("confidence") >= 0.5))
        both = likely.join(pairs, on="left").join(likely, left_on=["other", "right"], right_on=["left", "right"])
        weaker = both.filter(pl.col("confidence") <= pl.col("confidence_right")).group_by("left", "right")
        noted = {(note.left, note.right) for note in notes}
        for left, right, other in weaker.agg(pl.col("other").min()).iter_rows():
            if (left, right) not in noted:
                yield Note(left, right, f"it also fits {other}, which is marked different", doubted=True)

    def recalibrated(
        self, ranked: pl.DataFrame, reports: Sequence[Report], rank_unaided: Callable[[list[Report]], pl.DataFrame]
    ) -> pl.DataFrame:
        """The ranker's confidence, corrected by how well it foresees the verdicts when it is not told them."""
        rows = [(left, *entry) for left, verdicts in self.on_cves.items() for entry in verdicts.items()]
        if len(rows) < FEWEST_VERDICTS:
            return ranked
        advisories = {advisory_of(report) for report in reports if report.id in self.on_cves}
        unaided = rank_unaided([report for report in reports if advisory_of(report) in advisories])
        verdicts = pl.DataFrame(rows, ["left", "right", "verdict"], orient="row")
        unaided = unaided.join(verdicts, on=["left", "right"], how="left").sort("left", "right")
        same, different = (unaided["verdict"].eq_missing(word).to_numpy() for word in ("same", "different"))
        judged = np.flatnonzero(same | different)
        recalibration = Recalibration.learned(logit(unaided["confidence"].to_numpy()), {}, judged, same[judged])
        return ranked.with_columns(
            confidence=expit(recalibration.corrected(logit(ranked["confidence"].to_numpy()), {}))
        )


def with_standard_ids(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each CVE in `right` in its standard spelling, so that a later verdict or `undo` finds it however it was typed."""
    typed = (right for right in pairs["right"].drop_nulls().unique() if CVE_ID.fullmatch(right))
    spelled = {right: cve for right in typed if (cve := cve_ids(right)[0]) != right}
    return pairs.with_columns(pl.col("right").replace(spelled)) if spelled else pairs


def read_cve_verdicts(decisions: Verdicts | FilePath) -> Verdicts:
    read = decisions if isinstance(decisions, Verdicts) else read_verdicts(decisions)
    return replace(read, rows=with_standard_ids(read.rows))


def _flaws(same: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """For each report in these pairs, all that they make it one flaw with."""
    flaw: dict[str, list[str]] = {}
    for pair in same:
        small, large = sorted((flaw.setdefault(report, [report]) for report in pair), key=len)
        if small is not large:
            large += small
            flaw.update(dict.fromkeys(small, large))
    return flaw


def _ruled_out(
    on_cves: Mapping[str, Mapping[str, str]],
    flaw: Mapping[str, Sequence[str]],
    apart: Sequence[tuple[str, str]],
    reports: Mapping[str, Report],
    catalog: Catalog,
) -> Iterator[tuple[str, str, str]]:
    """A report, a CVE that it cannot have, and the other report that this follows from."""

    def judged(report: str, wanted: str) -> list[str]:
        return [cve for cve, verdict in on_cves.get(report, {}).items() if verdict == wanted]

    def settled(report: str) -> set[str]:
        confirmed, own = judged(report, "same"), reports.get(report, Report(report))
        cited = current(own.cve) - displaced(own, confirmed, catalog)
        return (current(confirmed) | cited) - current(judged(report, "different"))

    def current(cves: Sequence[str]) -> set[str]:
        return {successor for cve in cves for successor in catalog.current(cve)}

    for report, others in flaw.items():
        for cve in judged(report, "different"):
            yield from ((other, cve, report) for other in others)
    for pair in apart:
        for report, other in pair, pair[::-1]:
            yield from ((other, cve, report) for cve in sorted(settled(report) - settled(other)))
