"""Reports and CVEs as records of CEAM's schema. No artifact holds an id of either."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import polars as pl

from samewise.papers.methods.ceam.schema import ARTIFACTS, Schema
from samewise.vulns.catalog import Cve
from samewise.vulns.citations import CVE_ID
from samewise.vulns.knowledge.extraction import MAX_CHARACTERS, artifacts_of
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.knowledge.phrases import impacts_in, weaknesses_in
from samewise.vulns.knowledge.words import words
from samewise.vulns.report import Cvss, Report
from samewise.vulns.weaknesses import names

PROFILING = "vendor", "product", "weakness", "impact"
SCHEMA = Schema((*PROFILING, "version", "cwe", "cvss vector", "cvss score"), PROFILING, opaque=("cwe",))
"""What the paper's reports share with NVD. The frames also hold `text`, which the paper does not use."""

MOST_VALUES = 24  # of one relation; a mean of more says nothing
MOST_CHARACTERS = 1500  # of one value
_VERSION = re.compile(r"\d+(?:\.\d\w{0,20})*")

Record = Mapping[str, Iterable[str]]


def report_artifacts(reports: Sequence[Report], gazetteer: Gazetteer) -> pl.DataFrame:
    """As ARTIFACTS, where a record is a place in `reports`."""

    def record(report: Report) -> Record:
        found = artifacts_of(report, gazetteer)
        vendors = *found.vendors, *(product.vendor for product in found.products)
        named = _named(vendors, [product.name for product in found.products], found.versions)
        return {**named, **_rated(found.cwe, found.cvss), "impact": found.impacts, "text": [report.text]}

    return _frame(map(record, reports))


def cve_artifacts(cves: Sequence[Cve]) -> pl.DataFrame:
    """As ARTIFACTS, where a record is a place in `cves`."""

    def record(cve: Cve) -> Record:
        text = f"{cve.title}\n{cve.description}"[:MAX_CHARACTERS]
        rated = _rated([cwe for cwe in cve.cwes if cwe.startswith("CWE-")] or weaknesses_in(text), cve.cvss)
        return {**_named(cve.vendors, cve.products, cve.versions), **rated, "impact": impacts_in(text), "text": [text]}

    return _frame(map(record, cves))


def _named(vendors: Iterable[str], products: Iterable[str], versions: Iterable[str]) -> Record:
    """Sources word their ranges differently, so a version is a number that a range names."""
    return {
        "vendor": (" ".join(words(name)) for name in vendors),
        "product": (" ".join(words(name)) for name in products),
        "version": (number for stated in versions for number in _VERSION.findall(stated)),
    }


def _rated(cwes: Sequence[str], ratings: Sequence[Cvss]) -> Record:
    """Only the newest version of CVSS counts. A vector's words are its metrics, such as AV_N."""
    newest = [rating for rating in ratings if rating.version == max(other.version for other in ratings)]
    return {
        "weakness": [names().get(cwe, "") for cwe in cwes],
        "cwe": cwes,
        "cvss vector": [re.sub(r"^CVSS:[\d.]+/", "", rating.vector).replace(":", "_") for rating in newest],
        "cvss score": [f"{rating.score:.1f}" for rating in newest if rating.score is not None],
    }


def _frame(records: Iterable[Record]) -> pl.DataFrame:
    rows = [
        (number, relation, CVE_ID.sub("", value)[:MOST_CHARACTERS])
        for number, record in enumerate(records)
        for relation, values in record.items()
        for value in islice(dict.fromkeys(filter(None, values)), MOST_VALUES)
    ]
    return pl.DataFrame(rows, ARTIFACTS, orient="row")
