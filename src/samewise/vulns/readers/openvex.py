"""OpenVEX, from version 0.0.1 on, alone or as the predicate of an in-toto statement."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from samewise.vulns.citations import cve_ids
from samewise.vulns.packages import identified, image
from samewise.vulns.readers.fields import BrokenRecord, moment
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import FIXED, INVESTIGATING, NOT_AFFECTED, OPEN, VEX, Asset, Finding, Report

STATES = {"affected": OPEN, "under_investigation": INVESTIGATING, "fixed": FIXED, "not_affected": NOT_AFFECTED}


def entries(whole: Json) -> Entries:
    document = whole.get("predicate", whole)
    subjects = [
        image(subject.get("name", ""), f"sha256:{subject.get('digest', {}).get('sha256', '')}")
        for subject in whole.get("subject", ())
    ]
    yield from (partial(_report, statement, document, subjects) for statement in document["statements"] or ())


def _report(statement: Json, document: Json, subjects: list[Asset]) -> Report:
    flaw, status = statement["vulnerability"], statement["status"]
    flaw = {"name": flaw, "description": statement.get("vuln_description")} if isinstance(flaw, str) else flaw
    if status not in STATES:
        raise BrokenRecord(f"has the status {status!r}. OpenVEX knows {', '.join(STATES)}.")
    remarks = (statement.get(name) for name in ("impact_statement", "action_statement", "status_notes"))
    said = Finding(
        state=STATES[status],
        justification=statement.get("justification", ""),
        note=" ".join(given(*remarks)),
        by=document.get("author", ""),
        time=moment(statement.get("last_updated") or statement.get("timestamp") or document.get("timestamp")),
        basis=VEX,
    )
    findings = [said._replace(asset=asset, package=inner) for asset, inner in _products(statement, subjects)]
    if not findings:
        raise BrokenRecord("names no product, so it holds for none. Add its `products`.")
    name = flaw.get("name") or flaw["@id"]
    name = next(iter(cve_ids(name)), name) if "/" in name else name
    return scan_report("openvex", name, "", flaw.get("description"), findings, aliases=flaw.get("aliases") or ())


def _products(statement: Json, subjects: list[Asset]) -> Iterator[tuple[Asset, Asset]]:
    shared = statement.get("subcomponents") or []  # before version 0.2
    listed = [
        (_component(product), shared if isinstance(product, str) else product.get("subcomponents") or shared)
        for product in statement.get("products") or ()
    ]
    for product, parts in listed or [(subject, shared) for subject in subjects]:
        if product and parts:
            yield from ((product, inner) for inner in map(_component, parts) if inner)
        elif product:
            yield (Asset(), product) if product.kind == "package" else (product, Asset())


def _component(component: Json | str) -> Asset:
    if isinstance(component, str):
        return identified([component])
    digest = (component.get("hashes") or {}).get("sha-256")
    known = (component.get("identifiers") or {}).values()
    return identified([component.get("@id", ""), *known, f"sha256:{digest}" if digest else ""])
