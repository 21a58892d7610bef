"""Measure how `cve merge` groups reports that have no CVE, on reports whose CVEs are known but blanked.

    python benchmarks/cve_grouping.py SOURCE.jsonl.xz... [--retold-by CATALOG]

Each file is one source, with its answers (columns left and right) beside it in SOURCE.gold.tsv. Nothing is matched,
so all reports are grouped by their wording alone. Two reports are truly one flaw if they share a CVE.
With --retold-by, the catalogue's description of each of those CVEs is one more report, as from a second writer.
"""

from __future__ import annotations

import argparse
import csv
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from samewise.vulns import Catalog, Report, read_reports
from samewise.vulns.citations import CVE_ID
from samewise.vulns.flaws.linking import Linker
from samewise.vulns.readers.cve import as_report


def pairs(groups: Iterable[Iterable[str]]) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def main(paths: list[str], retold_by: str | None) -> None:
    reports, by_cve = [], dict[str, set[str]]()
    for path in paths:
        reports += [replace(report, source=Path(path).name) for report in read_reports(path).reports]
        for row in csv.DictReader(
            Path(path.replace(".jsonl.xz", ".gold.tsv")).read_text().splitlines(), delimiter="\t"
        ):
            by_cve.setdefault(row["right"], set()).add(row["left"])
    for cve, record in (Catalog.open(retold_by).lookup(by_cve) if retold_by else {}).items():
        reports.append(Report(cve, description=CVE_ID.sub("", as_report(record, "nvd").description), source="nvd"))
        by_cve[cve].add(cve)
    true = pairs(by_cve.values())
    for name, given in ("sources named", reports), ("sources unnamed", [replace(r, source="plain") for r in reports]):
        linker = Linker(sorted(given, key=lambda report: report.id), ())
        linker.join_lookalikes(lambda cve: False)
        found = pairs(group.reports for group in linker.groups)
        twins = sum(linker.reports[one].text == linker.reports[other].text for one, other in found - true)
        print(f"{name}: {len(given):,} reports, {len(true):,} true pairs; {len(found & true):,} merged rightly", end="")
        print(f" and {len(found - true):,} wrongly, {twins:,} of those with the very same text")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", metavar="SOURCE")
    parser.add_argument("--retold-by", metavar="CATALOG")
    main(**vars(parser.parse_args()))
