"""Records that share an id: repeats, revisions, one check on many hosts, or different reports by accident."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from samewise.vulns.readers.fields import content_id, grouped
from samewise.vulns.report import Report

_SCANNERS = ("nessus", "qualys", "openvas")
_CONTENT = [field.name for field in fields(Report) if field.compare]


class Copies:
    """Gathers records and keeps each distinct one once, so that memory follows the checks and not the rows."""

    def __init__(self) -> None:
        self.records = 0
        self._hosts: dict[Report, set[str]] = {}

    def add(self, report: Report) -> None:
        self.records += 1
        self._hosts.setdefault(replace(report, hosts=()) if report.hosts else report, set()).update(report.hosts)

    def reports(self) -> tuple[list[Report], list[str]]:
        """One report for each id, whatever the order of arrival, and the ids that had to be told apart."""
        by_id: dict[str, list[Report]] = {}
        for report, hosts in self._hosts.items():
            by_id.setdefault(report.id, []).append(replace(report, hosts=tuple(sorted(hosts))) if hosts else report)
        reports, clashes = [], []
        for identifier, copies in by_id.items():
            kept = copies if len(copies) == 1 else _reconciled(copies)
            if len(kept) > 1:
                clashes.append(identifier)
                kept = [replace(report, id=f"{identifier}~{content_id(_spelled(report))[:8]}") for report in kept]
            reports += kept
        return sorted(reports, key=lambda report: report.id), sorted(clashes)


def _reconciled(copies: list[Report]) -> list[Report]:
    by_origin: dict[tuple[str, str], list[Report]] = {}
    for report in sorted(copies, key=lambda report: (-len(report.description), _spelled(report))):
        # A mail's id is global, while a list may rewrite its sender and add a footer.
        by_origin.setdefault((report.source, "" if report.source == "mail" else report.publisher), []).append(report)
    kept = []
    for (source, _), reports in by_origin.items():
        newest = max(report.modified for report in reports)
        current = [report for report in reports if report.modified == newest]
        one_thing = source in (*_SCANNERS, "mail", "csaf", "osv", "cve5", "nvd") or _same_words(current)
        kept += [_united(current)] if one_thing else current
    return kept


def _same_words(reports: Iterable[Report]) -> bool:
    return len({tuple(report.text.split()) for report in reports}) == 1


def _united(reports: list[Report]) -> Report:
    """All values of the lists, and the first that is given of the rest."""
    values: dict[str, Any] = {}
    for name in _CONTENT:
        given = [value for report in reports if (value := getattr(report, name))]
        if given:
            is_list = isinstance(given[0], tuple)
            values[name] = tuple(dict.fromkeys(item for items in given for item in items)) if is_list else given[0]
    cves = set(values.get("cve", ()))
    values |= {
        "cve": tuple(sorted(cves)),
        "mentions": tuple(sorted(set(values.get("mentions", ())) - cves)),
        "hosts": tuple(sorted(values.get("hosts", ()))),
        "affected": grouped(values.get("affected", ())),
        "informational": all(report.informational for report in reports),
    }
    return replace(reports[0], **values)


def _spelled(report: Report) -> str:
    return repr([getattr(report, name) for name in _CONTENT if name != "hosts"])
