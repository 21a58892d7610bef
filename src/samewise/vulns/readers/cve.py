"""A CVE record (CVE JSON 5, or NVD's) as one more report about its own CVE."""

from __future__ import annotations

from functools import partial

from samewise.vulns.catalog.parsing import parse_cve
from samewise.vulns.catalog.record import Cve
from samewise.vulns.readers.fields import make_report, moment
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.report import Product, Report


def entries(record: Json) -> Entries:
    yield partial(_report, record)


def _report(record: Json) -> Report:
    cve, meta = parse_cve(record), record.get("cveMetadata")
    return as_report(cve, "cve5", meta.get("assignerShortName", "")) if meta else as_report(cve, "nvd")


def as_report(cve: Cve, source: str, publisher: str = "") -> Report:
    return make_report(
        f"{source}:{cve.id}",
        cve.title,
        cve.description,
        source=source,
        publisher=publisher,
        cve=[cve.id],
        affected=[Product(*affected) for affected in cve.affected],
        cwe=cve.cwes,
        cvss=cve.cvss,
        published=cve.published,
        modified=moment(cve.modified.isoformat()) if cve.modified else "",
        credit=cve.credits,
        references=cve.references,
        withdrawn=cve.rejected,
    )
