"""Files, folders, archives and data frames of any known kind -> Reports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from samewise.core.databases import address_of
from samewise.core.errors import InputError
from samewise.core.files import Inputs
from samewise.vulns.archives import documents, noting_damage
from samewise.vulns.readers.collector import Collector
from samewise.vulns.readers.completing import completed
from samewise.vulns.readers.lists import Lists
from samewise.vulns.readers.plain import warnings_of
from samewise.vulns.report import Problem, Report
from samewise.vulns.sources import Record

Source = str | PathLike[str] | Report | Mapping[str, Any]
Sources = Source | Iterable[Source] | Any
"""Paths, Reports or parsed JSON records, one or many; a Reading; or a pandas, Polars or Arrow table."""


@dataclass(frozen=True)
class Reading:
    """The reports in order of their ids, the records that could not be read, and what else a user should know."""

    reports: list[Report]
    problems: list[Problem]
    records: int = 0  # more than the reports where records repeat or a check stands once for each host
    warnings: tuple[str, ...] = ()
    inputs: Inputs = field(default=Inputs(), compare=False, repr=False)
    lists: Lists = field(default_factory=Lists, compare=False, repr=False)  # KEV and EPSS among the files


def read_reports(sources: Sources, encoding: str | None = None) -> Reading:
    """Read reports of every known kind. A broken record joins `problems`; InputError if nothing else is there."""
    if isinstance(sources, Reading):
        return sources
    collector = Collector(encoding)
    given: list[Source] = []
    if type(sources).__name__ in ("DataFrame", "LazyFrame") or hasattr(sources, "__arrow_c_stream__"):
        from samewise.vulns.readers.tables import known_frame

        collector.tables([known_frame(sources, "the data frame")])
    else:
        given = [sources] if isinstance(sources, str | PathLike | Report | Mapping) else list(sources)
        _collect(given, collector)
    if collector.copies.records:
        collector.notes += collector.lists.remarks()
    else:
        for report in collector.lists.reports():
            collector.copies.add(report)
    reports, clashes = collector.copies.reports()
    problems = list(dict.fromkeys(collector.problems))
    if problems and not reports:
        others = f" {len(problems) - 1:,} more could not be read, and no report could." * (len(problems) > 1)
        raise InputError(f"{problems[0].cause}{others}", file=problems[0].file, place=problems[0].place)
    files = {source.file for source in given if isinstance(source, Report) and source.file}
    inputs = Inputs.under(*given, *files)
    warnings = _warnings(collector, clashes)
    return Reading(completed(reports), problems, collector.copies.records, warnings, inputs, collector.lists)


def _collect(sources: list[Source], collector: Collector) -> None:
    paths = [path for path in sources if isinstance(path, str | PathLike)]
    for address in filter(None, map(address_of, paths)):
        from samewise.io.readers.columnar import database_frame
        from samewise.vulns.readers.tables import known_frame

        frame = database_frame(address)
        with noting_damage(str(address), collector.problems):
            collector.tables([known_frame(frame, str(address))])
    for document in documents([path for path in paths if not address_of(path)], collector.problems):
        with noting_damage(document.name, collector.problems):
            collector.document(document)
    for number, source in enumerate(sources, 1):
        if isinstance(source, Report):
            collector.copies.add(source)
        elif isinstance(source, Mapping):
            collector.record(Record(dict(source), "", f"record {number}"))
        elif not isinstance(source, str | PathLike):
            raise TypeError(f"expected a path, a Report or a mapping, not {type(source).__name__}")


def _warnings(collector: Collector, clashes: list[str]) -> tuple[str, ...]:
    warnings = [*dict.fromkeys(collector.notes), *warnings_of(collector.doubts)]
    if clashes:
        shown = ", ".join(clashes[:5]) + (f" and {len(clashes) - 5:,} more" if len(clashes) > 5 else "")
        warnings.append(f"Different reports share an id ({shown}). All are kept, each with ~ and a hash after the id.")
    return tuple(warnings)
