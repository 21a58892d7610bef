"""Findings and reports as JSON holds them."""

from __future__ import annotations

from datetime import date
from functools import lru_cache
from typing import Any

from samewise.vulns.report import Asset, Finding, Report

_STATED = """publisher advisory title description cve mentions aliases upstream vendor product version affected cwe cvss
severity published modified credit references solution hosts"""


@lru_cache(maxsize=1 << 14)  # the CVEs of one bundle share their findings
def finding_dict(finding: Finding) -> dict[str, Any]:
    """Without what is empty."""
    return {"subject": finding.subject} | _filled(finding)


def finding_of(stored: dict[str, Any]) -> Finding:
    return Finding(**_restored(stored, Finding._fields))


def _restored(stored: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {
        name: tuple(value) if type(value) is list else value for name, value in stored.items() if name in names
    }
    for name in values.keys() & ("asset", "package"):
        values[name] = Asset(**_restored(values[name], Asset._fields))
    return values


def _filled(value: Finding | Asset) -> dict[str, Any]:
    given = ((name, part) for name, part in value._asdict().items() if part)
    return {name: _filled(part) if isinstance(part, Asset) else as_json(part) for name, part in given}


def report_dict(report: Report) -> dict[str, Any]:
    return {name: as_json(value) for name in _STATED.split() if (value := getattr(report, name))}


def as_json(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: as_json(part) for name, part in value._asdict().items()}
    if isinstance(value, tuple):
        return [as_json(part) for part in value]
    return value.isoformat() if isinstance(value, date) else value
