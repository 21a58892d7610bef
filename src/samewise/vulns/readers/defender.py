"""Microsoft Defender's vulnerabilities by device: pages of its API, its exported lines, and hunting results."""

from __future__ import annotations

from functools import partial
from typing import Any

from samewise.vulns.cvss import rating
from samewise.vulns.hosts import host
from samewise.vulns.readers.fields import day, moment, share
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import FIXED, OPEN, Asset, Finding, Report


def entries(document: Json) -> Entries:
    if document.get("@odata.nextLink"):
        yield "it is one page of several. Give the pages behind @odata.nextLink too."
    rows: Any = document.get("value", document.get("Results", [document]))
    yield from (partial(_report, row) for row in rows)


def _report(typed: Json) -> Report | None:
    row = {name.lower(): value for name, value in typed.items() if value is not None}

    def first(*names: str) -> str:
        return next((str(row[name]).strip() for name in names if name in row), "")

    if not (name := first("id" if "exposedmachines" in row else "cveid")):
        return None  # software without a known flaw
    product, version, vendor = (first(f"software{part}", f"product{part}") for part in ("name", "version", "vendor"))
    finding = Finding(
        host(first("devicename", "computerdnsname"), first("deviceid", "machineid")),
        Asset("product", product, version, vendor),
        given(*row["diskpaths"]) if isinstance(row.get("diskpaths"), list) else (),
        FIXED if first("status") == "Fixed" else OPEN,
        time=moment(first("eventtimestamp", "lastseentimestamp")),
    )
    update = first("recommendedsecurityupdateid", "fixingkbid")
    remedy = " ".join(given(first("recommendedsecurityupdate"), f"KB{update}" if update.isdigit() else update))
    return scan_report(
        "defender",
        name,
        "",
        first("description"),
        [finding._replace(note=remedy and f"Install {remedy}")] if finding.asset else [],
        cvss=[rating(first("cvssvector"), first("cvssscore", "cvssv3"))],
        severity=first("vulnerabilityseveritylevel", "severity"),
        solution=remedy and f"Install {remedy}.",
        published=day(first("publishedon")),
        epss=share(first("epss")),
    )
