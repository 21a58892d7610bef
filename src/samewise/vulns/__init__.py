"""Tying vulnerability reports to their CVEs, and merging those that describe one flaw.

The names in `__all__` are the public ones. Each is imported when it is first used, so that commands start quickly.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samewise.vulns.auditing import Audit, audit
    from samewise.vulns.catalog import Catalog, Cve, index
    from samewise.vulns.flaws.flaw import Flaw
    from samewise.vulns.flaws.merging import Merged, merge
    from samewise.vulns.knowledge.schema import SecurityGraph, graph
    from samewise.vulns.matching import Matches, match
    from samewise.vulns.nvd.sync import Synced, sync
    from samewise.vulns.readers import Reading, read_reports
    from samewise.vulns.report import Asset, Finding, Problem, Report
    from samewise.vulns.training import train

_HOMES = {
    "auditing": ("Audit", "audit"),
    "catalog": ("Catalog", "Cve", "index"),
    "flaws.flaw": ("Flaw",),
    "flaws.merging": ("Merged", "merge"),
    "knowledge.schema": ("SecurityGraph", "graph"),
    "matching": ("Matches", "match"),
    "nvd.sync": ("Synced", "sync"),
    "readers": ("Reading", "read_reports"),
    "report": ("Asset", "Finding", "Problem", "Report"),
    "training": ("train",),
}

__all__ = [
    "Asset",
    "Audit",
    "Catalog",
    "Cve",
    "Finding",
    "Flaw",
    "Matches",
    "Merged",
    "Problem",
    "Reading",
    "Report",
    "SecurityGraph",
    "Synced",
    "audit",
    "graph",
    "index",
    "match",
    "merge",
    "read_reports",
    "sync",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
