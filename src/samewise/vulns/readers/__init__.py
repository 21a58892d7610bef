"""Files of any known kind -> Reports."""

from __future__ import annotations

from dataclasses import dataclass, replace

from samewise.vulns.readers.plain import plain_report
from samewise.vulns.report import Problem, Report
from samewise.vulns.sources import Paths, json_records


@dataclass(frozen=True)
class Reading:
    reports: list[Report]
    problems: list[Problem]


def read_reports(paths: Paths) -> Reading:
    problems: list[Problem] = []
    found = (replace(plain_report(r.value), file=r.file, place=r.place) for r in json_records(paths, problems))
    return Reading(sorted({r.id: r for r in found}.values(), key=lambda r: r.id), problems)
