"""A stand-in for the paper's CERT-NVD, of the same size, from CSAF advisories and NVD."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import polars as pl

from samewise.core.errors import InputError
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.papers.reproduce.ceam.benchmark import Benchmark, complete
from samewise.papers.reproduce.ceam.paper import TABLE_3, TABLE_4
from samewise.papers.reproduce.ceam.protocol import Protocol, draw
from samewise.vulns.catalog import Catalog, Cve, index
from samewise.vulns.ceam.artifacts import SCHEMA, cve_artifacts, report_artifacts
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.knowledge.words import words
from samewise.vulns.readers import read_reports
from samewise.vulns.report import Report

LINKED, CVES = TABLE_4["cert"][0], TABLE_3["nvd"][0]
UNLINKED = TABLE_3["cert"][0] - LINKED
MOST_ENTRIES = 15  # of one advisory; some list hundreds of a bundled system's CVEs
RUN = 4  # words

Record = TypeVar("Record", Report, Cve)


def open_nvd(catalog: Path | None, files: Path | None, store: Path, progress: Progress) -> Catalog:
    """The catalogue that the user names, or else one made of NVD's files, or else the user's own."""
    if catalog or not files:
        return Catalog.open(catalog)
    content = hashlib.sha256()
    for path in sorted(filter(Path.is_file, files.rglob("*"))):
        with path.open("rb") as file:
            content.update(hashlib.file_digest(file, "sha256").digest())
    folder = store / f"catalog-{content.hexdigest()[:16]}"
    return Catalog.open(folder) if Catalog.exists(folder) else index(files, folder, progress=progress).catalog


def cert_nvd(advisories: Path, catalog: Catalog, progress: Progress) -> Protocol:
    """Whole advisories are drawn, so that siblings compete. The other advisories' CVEs fill NVD's side first."""
    progress("Building CERT-NVD", 0, 1)
    entries = [report for report in read_reports(advisories).reports if report.advisory and len(report.cve) == 1]
    if not entries:
        raise InputError(
            "holds no CSAF entry with a CVE", "docs/papers/ceam.md says where to get the data.", file=advisories
        )
    cited = {report.cve[0] for report in entries}
    entries.sort(key=lambda report: (_lot(report.advisory), _lot(report.id)))
    entries = [one for _, own in groupby(entries, lambda report: report.advisory) for one in [*own][:MOST_ENTRIES]]

    others = sorted({cve.decode() for cve in catalog.index.ids.tolist()} - cited, key=_lot)[:CVES]
    cves = catalog.lookup([*cited, *others])
    right = _complete([cve for cve in cves.values() if not cve.rejected], cve_artifacts)
    usable = set(right["record"])

    gazetteer = Gazetteer(catalog.names())
    drawn = []
    for has_partner, count in ((True, LINKED), (False, UNLINKED)):
        kind = [one for one in entries if (one.cve[0] in usable) == has_partner][: 2 * count]  # some are dropped
        artifacts = _complete(kind, lambda reports: report_artifacts(reports, gazetteer))
        drawn.append(artifacts.join(artifacts.select("record").unique(maintain_order=True).head(count), on="record"))
    left = pl.concat(drawn)
    kept = set(left["record"])
    reports = [report for report in entries if report.id in kept]

    partners = {report.cve[0] for report in reports}
    targets = sorted(usable, key=lambda cve: (cve not in partners, cve not in cited, _lot(cve)))[:CVES]
    texts = [*(report.text for report in reports), *(cves[cve].description for cve in targets)]
    data = Benchmark.of("cert_nvd", advisories, SCHEMA, left, right.filter(pl.col("record").is_in(targets)), texts)
    linked = [report for report in reports if report.cve[0] in usable]
    reworded = [one for one in linked if not _copied(one.description or one.title, cves[one.cve[0]].description)]
    progress("Building CERT-NVD", 1, 1)
    return replace(draw(data, _links(data, linked)), reworded=_links(data, reworded))


def _links(data: Benchmark, reports: Sequence[Report]) -> Pairs:
    rows = [(report.id, report.cve[0]) for report in reports]
    return data.pairs(pl.DataFrame(rows, {"left": pl.String, "right": pl.String}, orient="row"))


def _copied(first: str, second: str) -> bool:
    """Whether half of the shorter text's runs of words stand in the other. NVD often takes an advisory's wording."""
    texts = words(first), words(second)
    ours, theirs = ({text[at : at + RUN] for at in range(len(text) - RUN + 1)} for text in texts)
    return 2 * len(ours & theirs) >= max(min(len(ours), len(theirs)), 1)


def _complete(records: Sequence[Record], artifacts_of: Callable[[Sequence[Record]], pl.DataFrame]) -> pl.DataFrame:
    """The artifacts of the records that have enough, in the records' order and under their ids."""
    artifacts = complete(artifacts_of(records), SCHEMA).sort("record", maintain_order=True)
    ids = pl.Series([record.id for record in records], dtype=pl.String)
    return artifacts.with_columns(record=ids.gather(artifacts["record"]))


def _lot(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
