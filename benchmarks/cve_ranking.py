"""Measure how the ranker of `cve match` carries over to what it was not trained on.

    python benchmarks/cve_ranking.py sources CATALOG LINKING    train without each source, and test on it
    python benchmarks/cve_ranking.py small CATALOG LINKING      catalogues that hold the CVEs of 100 of 200 reports
    python benchmarks/cve_ranking.py titles CATALOG CVE5        the titles of CVE JSON 5 records as reports
    python benchmarks/cve_ranking.py errors CATALOG LINKING     the wrong first candidates, by their cause
    python benchmarks/cve_ranking.py fit CATALOG DATA           make the built-in ranker and common_terms.npy anew

LINKING is a folder with SOURCE.{train,test}.jsonl.xz, their answers in SOURCE.{train,test}.gold.tsv, and the CVEs
to leave out of the catalogue in withheld.txt. DATA has two such folders, linking and short, beside cisa-csaf, cve5
and osv.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from samewise.vulns import Catalog, Report, match, read_reports, train
from samewise.vulns.catalog import read_cves, update_catalog
from samewise.vulns.ranking.queries import Queries, Trust
from samewise.vulns.ranking.ranker import SHIPPED
from samewise.vulns.ranking.rarity import COMMON_TERMS, common_terms

PER_SOURCE = 2000  # training reports at most, so that no source outweighs the rest


def answered(folder: Path, source: str, split: str) -> list[Report]:
    gold = pl.read_csv(folder / f"{source}.{split}.gold.tsv", separator="\t").group_by("left").agg("right")
    cves = dict(gold.iter_rows())
    reports = read_reports(folder / f"{source}.{split}.jsonl.xz").reports
    return [replace(report, cve=tuple(sorted(cves[report.id]))) for report in reports]


def written(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def scanner_titles() -> list[Report]:
    rows = enumerate(written("scanner_titles.txt"))
    return [Report(f"scanner-{at}", title, cve=tuple(cves.split()), source="scanner") for at, (cves, title) in rows]


def without_cve() -> list[Report]:
    rows = [[*row, "", ""] for row in written("findings_without_cve.txt")]
    return [Report(f"none-{at}", *row[:2], cwe=tuple(row[2].split()), source="none") for at, row in enumerate(rows)]


def record_titles(catalog: Catalog, records: Path) -> tuple[list[Report], list[Report]]:
    """The titles of CVE JSON 5 records: those of the earlier ids to train on, and of the later ones to measure with."""
    titled = {cve.id: cve.title for cve in read_cves(records, []) if len(cve.title.split()) > 3 and cve.id in catalog}
    ordered = sorted(titled, key=lambda cve: (len(cve), cve))
    reports = [Report(f"title-{at}", titled[cve], cve=(cve,), source="cve5") for at, cve in enumerate(ordered)]
    return reports[: len(reports) // 2], reports[len(reports) // 2 :]


def bare(report: Report) -> Report:
    """As a ticket would have it: the package, and one of the references."""
    name, link = report.product[0].rpartition("/")[2], report.references[len(report.title) % len(report.references)]
    return Report(f"bare-{report.id}", name, product=(name,), references=(link,), cve=report.cve, source="bare")


def fit_built_in(catalog: Catalog, data: Path) -> None:
    folders = data / "linking", data / "short"
    tests = (
        pl.read_csv(file, separator="\t")["right"] for folder in folders for file in folder.glob("*.test.gold.tsv")
    )
    files = sorted(file for folder in folders for file in folder.glob("*.train.jsonl.xz"))
    # The original CSAF and OSV records supply the references that the blinded reports lack.
    reports, none = read_reports([data / "cisa-csaf", data / "osv"]).reports, without_cve()
    reports += [bare(one) for one in reports if one.source == "osv" and one.cve and one.product and one.references]
    reports += scanner_titles() + record_titles(catalog, data / "cve5")[0]
    reports += [replace(report, source=file.name) for file in files for report in read_reports(file).reports]
    with TemporaryDirectory() as scratch:
        (empty := Path(scratch, "none.tsv")).write_text("left\tright\n" + "".join(f"{one.id}\t\n" for one in none))
        links = [*(file.with_name(file.name.replace("jsonl.xz", "gold.tsv")) for file in files), empty]
        held = [cve for column in tests for cve in column.drop_nulls()]
        done = train(reports + none, catalog, links=links, hold_out=held, fresh=True)
    done.write(SHIPPED)
    np.save(COMMON_TERMS, common_terms(catalog.index))
    print(f"reports={done.reports} hits1={done.hits:.3f} precision={done.precision:.3f} recall={done.recall:.3f}")


def source_names(folder: Path) -> list[str]:
    return sorted(path.name.partition(".")[0] for path in folder.glob("*.test.jsonl.xz"))


def measure(
    name: str,
    reports: list[Report],
    catalog: Catalog,
    absent: Collection[str],
    model: Path | None,
    method: str = "default",
) -> None:
    blind = [replace(report, cve=(), mentions=()) for report in reports]
    true = {(report.id, cve) for report in reports for cve in report.cve if cve in catalog and cve not in absent}
    links = match(blind, catalog, exclude=absent, model=model, method=method).links
    links = links.with_columns(true=pl.Series([pair in true for pair in links.select("left", "right").iter_rows()]))
    firsts, matches, answerable = links.filter(rank=1), links.filter(decision="match"), len(dict(true))
    bins = firsts.group_by((pl.col("confidence") * 10).floor()).agg(gap=(pl.col("confidence") - pl.col("true")).sum())
    figures = {
        "hits1": firsts["true"].sum() / answerable,
        "precision": matches["true"].sum() / len(matches),
        "recall": matches.filter("true")["left"].n_unique() / answerable,
        "ece": bins["gap"].abs().sum() / len(firsts),
    }
    print(name, f"reports={len(reports)}", *(f"{key}={value:.3f}" for key, value in figures.items()), flush=True)


def sources(catalog: Catalog, folder: Path) -> None:
    withheld = set((folder / "withheld.txt").read_text().split())
    known = {source: answered(folder, source, "train")[:PER_SOURCE] for source in source_names(folder)}
    for unseen in known:
        with TemporaryDirectory() as scratch:
            others = [report for source, reports in known.items() if source != unseen for report in reports]
            train(others, catalog, fresh=True).write(model := Path(scratch, "ranker.json"))
            measure(unseen, answered(folder, unseen, "test"), catalog, withheld, model)


def small(catalog: Catalog, folder: Path) -> None:
    for source in source_names(folder):
        reports = answered(folder, source, "test")[:200]
        with TemporaryDirectory() as scratch:
            cves = catalog.lookup(cve for report in reports[::2] for cve in report.cve)
            measure(source, reports, update_catalog(scratch, cves.values()), (), None)


def titles(catalog: Catalog, records: Path) -> None:
    reports = record_titles(catalog, records)[1]
    measure("titles", reports, catalog, {report.cve[0] for report in reports[::5]}, None)


def errors(catalog: Catalog, folder: Path) -> None:
    """An error is undecidable if the wrong CVE has every term that the report shares with any right one, and was
    published no further from the report's day."""
    withheld, index = set((folder / "withheld.txt").read_text().split()), catalog.index
    for source in source_names(folder):
        reports = [one for one in answered(folder, source, "test") if not withheld.issuperset(one.cve)]
        links = match(folder / f"{source}.test.jsonl.xz", catalog, exclude=withheld, top=1).links.filter(rank=1)
        firsts = {left: rest for left, *rest in links.select("left", "right", "decision").iter_rows()}
        counts = Counter(answerable=len(reports))
        for report in reports:
            first, decision = firsts[report.id]
            if first in report.cve:
                counts["right but no match"] += decision != "match"
                continue
            rows = index.rows_of([first or "", *(cve for cve in report.cve if cve not in withheld)])
            asked = Queries.of([report], index, Trust.even())
            wrong, *rights = (set(index.terms[row]) & set(asked.numbers.values) for row in rows)
            apart = abs(index.profile.day[rows] - asked.profile.day[0]) * bool(report.published)
            counts["wrong"] += 1
            counts["undecidable"] += all(right <= wrong for right in rights) and bool(apart[0] <= apart[1:].min())
            products = [set(index.profile.products[row].tobytes().split(b", ")) - {b""} for row in rows]
            counts["of the right product"] += any(products[0] & other for other in products[1:])
            counts["wrong and a match"] += decision == "match"
        print(source, dict(counts), flush=True)


if __name__ == "__main__":
    job, catalog_folder, data = sys.argv[1:]
    jobs = {"sources": sources, "small": small, "titles": titles, "errors": errors, "fit": fit_built_in}
    jobs[job](Catalog.open(catalog_folder), Path(data))
