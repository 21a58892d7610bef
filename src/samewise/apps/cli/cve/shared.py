"""The arguments that the cve commands share, and how they end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samewise.apps.cli.console import say
from samewise.apps.cli.summary import tell
from samewise.core.files import Inputs

if TYPE_CHECKING:
    from samewise.vulns.readers import Reading
    from samewise.vulns.report import Problem

Reports = Annotated[
    list[Path],
    typer.Argument(
        metavar="REPORTS...",
        help="Files, folders or archives: scanners' results, VEX, CSAF, OSV, CVE records, mail, text or plain reports.",
    ),
]
CatalogFolder = Annotated[
    Path | None,
    typer.Option("--catalog", metavar="DIR", help="The catalogue's folder, if not the one in your data folder."),
]
Decisions = Annotated[
    Path | None, typer.Option("--decisions", metavar="FILE", help="Your verdicts, which overrule samewise.")
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252.")
]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def inputs(reports: Sequence[Path], catalog: Path | None, *others: Path | None) -> Inputs:
    """All that a command will read, so that it can refuse an output before any work is done."""
    from samewise.vulns.inputs import inputs_of

    return inputs_of(Inputs.under(*reports), catalog, *others)


def read(paths: Sequence[Path | dict[str, str]], encoding: str | None = None) -> Reading:
    """Read the reports and say what was found."""
    from samewise.vulns.readers import read_reports

    reading = read_reports(paths, encoding)
    tell(reports=len(reading.reports))
    kinds = Counter(report.source for report in reading.reports)
    by_kind = ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))
    line = f"Read {count(len(reading.reports), 'report')}" + (f" ({by_kind})" if 0 < len(kinds) <= 12 else "")
    if reading.records > len(reading.reports):
        line += f" from {reading.records:,} records; those that share an id count once"
    say(f"{line}." if reading.reports else f"{line}: the files hold no records.", *reading.warnings)
    return reading


def finish(problems: Sequence[Problem]) -> None:
    """Once the output is written: name every record that could not be read, and exit with status 3 if there is one."""
    tell(unreadable=len(problems))
    if problems:
        say(*(f"samewise: {problem}" for problem in problems))
        say(f"{count(len(problems), 'record')} could not be read; all others are in the result.")
        raise typer.Exit(3)
