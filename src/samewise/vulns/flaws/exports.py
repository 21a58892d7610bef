"""Flaws as JSON Lines, a table, OSV or STIX."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import orjson
import polars as pl

from samewise.io.writers.formats import TABLE_FORMATS, Output, check_output
from samewise.io.writers.tables import opened, write_table
from samewise.vulns.flaws import FLAW_FORMATS
from samewise.vulns.flaws.flaw import Flaw
from samewise.vulns.flaws.osv import osv_record
from samewise.vulns.flaws.stix import stix_bundle

_COLUMNS = "id cve title status withdrawn published reports sources links aliases hosts products cwe cvss severity"
_COLUMNS += " disagreements candidates description"


def write_flaws(flaws: Sequence[Flaw], path: Output) -> None:
    ending = check_output(path, FLAW_FORMATS)
    if ending in TABLE_FORMATS:
        schema = dict.fromkeys(_COLUMNS.split(), pl.String)
        return write_table(pl.DataFrame([_row(flaw) for flaw in flaws], schema, orient="row"), path)
    with opened(path) as stream:
        if ending == ".stix.json":
            stream.write(_indented(stix_bundle(flaws)))
        elif ending == ".osv.json":
            stream.write(_indented([osv_record(flaw) for flaw in flaws]))
        elif ending == ".osv.zip":
            stream.write(_zipped(map(osv_record, flaws)))
        else:
            records = map(osv_record if ending == ".osv.jsonl" else Flaw.to_dict, flaws)
            stream.writelines(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    return None


def _indented(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _zipped(records: Iterable[dict[str, Any]]) -> bytes:
    """A file for each record, as OSV's databases publish them. ZipInfo's fixed date keeps the bytes the same."""
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        for record in records:
            archive.writestr(zipfile.ZipInfo(f"{record['id']}.json"), _indented(record), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _row(flaw: Flaw) -> list[str | None]:
    """One row for the flaw. A cell with several values has one a line, and names whose each is."""
    sources = [*filter(None, [flaw.record]), *flaw.reports]
    cells = [
        [flaw.id],
        [flaw.cve or ""],
        [flaw.title],
        [flaw.status],
        [report.id for report in flaw.reports if report.withdrawn],
        [str(flaw.published or "")],
        [report.id for report in flaw.reports],
        sorted({report.source for report in flaw.reports}),
        [f"{member.link}{' (bundle)' * member.bundle}" for member in flaw.members],
        flaw.aliases,
        flaw.hosts,
        [f"{r.id}: {'; '.join(_product(*item[:3]) for item in r.products)}" for r in sources if r.products],
        [f"{report.id}: {', '.join(report.cwe)}" for report in sources if report.cwe],
        [f"{report.id}: {cvss}" for report in sources for cvss in report.cvss],
        [f"{report.id}: {report.severity}" for report in sources if report.severity],
        [str(disagreement) for disagreement in flaw.disagreements],
        [f"{candidate.cve} ({candidate.confidence:.2f})" for candidate in flaw.candidates],
        [flaw.description],
    ]
    return ["\n".join(values) or None for values in cells]


def _product(vendor: str, name: str, versions: Sequence[str]) -> str:
    return " ".join(filter(None, ("" if vendor in name else vendor, name, " | ".join(versions))))
