"""Findings as an OpenVEX 0.2.0 document."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from samewise.vulns.flaws.flaw import EPOCH, Flaw
from samewise.vulns.ordering import is_range
from samewise.vulns.packages import iri
from samewise.vulns.report import ACCEPTED, FIXED, INVESTIGATING, NOT_AFFECTED, OPEN, Finding

Json = dict[str, Any]

_STATUSES = {OPEN: "affected", ACCEPTED: "affected", FIXED: "fixed", NOT_AFFECTED: "not_affected"}
_STATUSES |= {INVESTIGATING: "under_investigation"}
# OpenVEX's justifications, each with the labels of CycloneDX and GitHub that say the same.
_LABELS = {
    "component_not_present": "requires_dependency",
    "vulnerable_code_not_present": "code_not_present",
    "vulnerable_code_not_in_execute_path": "code_not_reachable not_used",
    "vulnerable_code_cannot_be_controlled_by_adversary": "",
    "inline_mitigations_already_exist": "protected_by_compiler protected_at_runtime",
}
_JUSTIFICATIONS = {label: own for own, others in _LABELS.items() for label in (own, *others.split())}


def openvex_document(flaws: Sequence[Flaw]) -> Json:
    statements = [statement for flaw in flaws if flaw.state in _STATUSES for statement in _statements(flaw)]
    return {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": uuid.uuid5(uuid.NAMESPACE_URL, orjson.dumps(statements).decode()).urn,
        "author": "samewise",
        "timestamp": max((statement["timestamp"] for statement in statements), default=EPOCH),
        "version": 1,
        "statements": statements,
    }


def _statements(flaw: Flaw) -> Iterator[Json]:
    """Findings of which the same is said share a statement. VEX has no ports, so one that is open speaks for all."""
    name = flaw.cve or next(iter(flaw.aliases), flaw.id)
    aliases = [*flaw.aliases, *(report.id for report in flaw.reports if not flaw.cve)]
    vulnerability = {"name": name, "description": flaw.title, "aliases": sorted(set(aliases) - {name})}
    products: dict[tuple[tuple[str, str], ...], list[Json]] = {}
    done = set()
    for finding in flaw.findings:
        names = tuple(iri(part) for part in (finding.asset, finding.package) if part)
        # A package URL cannot hold a range, and without a version it would stand for every one.
        is_too_wide = bool(finding.package.purl) and is_range(finding.package.version)
        if names and names not in done and finding.state in _STATUSES and not is_too_wide:
            done.add(names)
            product: Json = {"@id": names[0]} | ({"subcomponents": [{"@id": names[1]}]} if names[1:] else {})
            products.setdefault(tuple(_said(finding, flaw).items()), []).append(product)
    for said, listed in products.items():
        yield {
            "vulnerability": {key: value for key, value in vulnerability.items() if value},
            "products": listed,
            **dict(said),
        }


def _said(finding: Finding, flaw: Flaw) -> dict[str, str]:
    reason = " ".join(filter(None, ("" if finding.justification in _LABELS else finding.justification, finding.note)))
    said = {"status": _STATUSES[finding.state], "timestamp": finding.time or flaw.modified}
    said["status_notes"] = f"Stated by {finding.by}."
    if finding.state == NOT_AFFECTED:
        said["justification"] = _JUSTIFICATIONS.get(finding.justification, "")
        said["impact_statement"] = reason or ("" if said["justification"] else "The source gives no reason.")
    elif finding.state == ACCEPTED:
        said["action_statement"] = f"The risk was accepted. {reason}".strip()
    elif finding.state == OPEN:
        upgrade = finding.fixes and f"Upgrade to {' or '.join(finding.fixes)}."
        said["action_statement"] = upgrade or flaw.solution or reason or "No remedy is known."
    else:
        said["status_notes"] = f"{said['status_notes']} {reason}".strip()
    return {name: value for name, value in said.items() if value}
