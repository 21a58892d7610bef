"""The arguments that the cve commands share, and how they end."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samewise.cli.console import say

if TYPE_CHECKING:
    from samewise.vulns.readers import Reading
    from samewise.vulns.report import Problem

Reports = Annotated[
    list[Path],
    typer.Argument(
        metavar="REPORTS...",
        help="Files, folders or archives: CSAF, OSV, CVE JSON 5, scanner exports, mail, text or plain reports.",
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


def read(paths: Sequence[Path], encoding: str | None = None) -> Reading:
    """Read the reports and say what was found."""
    from samewise.vulns.readers import read_reports

    reading = read_reports(paths)
    say(f"Read {count(len(reading.reports), 'report')}.")
    return reading


def finish(problems: Sequence[Problem]) -> None:
    """Once the output is written: name every record that could not be read, and exit with status 3 if there is one."""
    if problems:
        say(*(f"samewise: {problem}" for problem in problems))
        say(f"{count(len(problems), 'record')} could not be read; all others are in the result.")
        raise typer.Exit(3)
