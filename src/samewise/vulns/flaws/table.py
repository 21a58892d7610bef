"""The work list as a table: a flaw a row. A cell with several values has one a line, and names whose each is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from samewise.vulns.disagreements import Disagreement
from samewise.vulns.report import UNCLEARED, Cvss

Json = dict[str, Any]

_COLUMNS = """id cve title state change rating score kev epss open_assets assets fix solution cleared status withdrawn
published reports sources links aliases hosts products cwe cvss severity disagreements candidates description"""
_SCHEMA = dict.fromkeys(_COLUMNS.split(), pl.String()) | {
    "score": pl.Float64,
    "epss": pl.Float64,
    "open_assets": pl.Int64,
}


def flaw_table(flaws: Sequence[Json], longest: int | None = None) -> pl.DataFrame:
    """A cell of more than `longest` characters is cut, and says so."""
    rows = [{name: _cell(value, longest) for name, value in _row(flaw).items()} for flaw in flaws]
    return pl.DataFrame(rows, _SCHEMA)


def _cell(value: Any, longest: int | None) -> Any:
    text = "\n".join(value) if isinstance(value, list) else value
    if longest and isinstance(text, str) and len(text) > longest:
        return f"{text[: longest - 60]}\n… and {len(text) - longest + 60:,} more characters; see the CSV"
    return None if text == "" else text


def _row(flaw: Json) -> Json:
    reports: list[Json] = flaw["reports"]
    sources = [{"id": f"catalog:{flaw['cve']}"} | flaw["catalog"], *reports] if flaw["catalog"] else reports
    own = [report for report in sources if not report.get("bundle")]
    return {name: flaw.get(name) for name in _SCHEMA} | {
        "kev": flaw["kev"] and flaw["kev"]["added"],
        "assets": [_line(one) for one in flaw["findings"] if one["state"] in UNCLEARED],
        "cleared": [_line(one) for one in flaw["findings"] if one["state"] not in UNCLEARED],
        "withdrawn": [report["id"] for report in reports if report["withdrawn"]],
        "reports": [report["id"] for report in reports],
        "sources": sorted({report["source"] for report in reports}),
        "links": [f"{report['link']}{' (bundle)' * report['bundle']}" for report in reports],
        "products": [f"{report['id']}: {named}" for report in sources if (named := _products(report))],
        "cwe": [f"{report['id']}: {', '.join(report['cwe'])}" for report in own if "cwe" in report],
        "cvss": [f"{report['id']}: {Cvss(**cvss)}" for report in own for cvss in report.get("cvss", ())],
        "severity": [f"{report['id']}: {report['severity']}" for report in sources if "severity" in report],
        "disagreements": [str(Disagreement(**one)) for one in flaw["disagreements"]],
        "candidates": [f"{one['cve']} ({one['confidence']:.2f})" for one in flaw["candidates"]],
        "description": next((one["description"] for one in (*own, *reports) if "description" in one), ""),
    }


def _line(finding: Json) -> str:
    places = ", ".join(finding.get("locations", ()))
    line = " in ".join(filter(None, (finding["subject"], finding.get("file")))) or "no asset named"
    remarks = [finding["change"]] if finding.get("change", "gone") != "gone" else []
    if finding["state"] != "open":
        remarks += [finding["state"] + f" by {finding.get('by')}" * (finding["state"] != "gone")]
    remarks += filter(None, (finding.get("justification"), finding.get("note")))
    return line + f" [{places}]" * bool(places) + f": {'; '.join(remarks)}" * bool(remarks)


def _products(report: Json) -> str:
    vendor = report["vendor"][0] if len(report.get("vendor", ())) == 1 else ""
    unpaired = [
        {"vendor": vendor, "name": name, "versions": report.get("version", ())} for name in report.get("product", ())
    ]
    return "; ".join(
        " ".join(
            filter(
                None, ("" if one["vendor"] in one["name"] else one["vendor"], one["name"], " | ".join(one["versions"]))
            )
        )
        for one in report.get("affected", unpaired)
    )
