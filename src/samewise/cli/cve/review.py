"""The command that reviews reports against their candidate CVEs."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.console import progress_bars
from samewise.cli.cve.reports import Model
from samewise.cli.cve.shared import CatalogFolder, Encoding, Reports, finish, read
from samewise.cli.listening import Host, Port, Token
from samewise.cli.options import option
from samewise.cli.review import Decisions, Sample, hold_review
from samewise.files import refuse_overwriting

commands = typer.Typer()


@commands.command()
def review(
    reports: Reports,
    decisions: Decisions,
    catalog: CatalogFolder = None,
    sample: Sample = None,
    precision: Annotated[float | None, option("P", "Take the most matches whose mean confidence is P.")] = None,
    exclude: Annotated[Path | None, option("FILE", "CVEs to leave out, one a line.")] = None,
    model: Model = None,
    encoding: Encoding = None,
    host: Host = "127.0.0.1",
    port: Port = 0,
    token: Token = None,
) -> None:
    """Judge the doubtful CVEs of reports in a local web page."""
    from samewise.verdicts.journal import Journal
    from samewise.web.review import reports as subject
    from samewise.web.review.desk import Desk
    from samewise.web.review.learner import Learner
    from samewise.web.server import Server

    refuse_overwriting([*reports, exclude, model], [decisions])
    server = Server(host, port, token)
    matcher, reading = subject.RememberingMatcher(catalog, model, exclude or ()), read(reports, encoding)
    with progress_bars() as progress:
        desk = Desk(subject.Reports(reading, matcher, precision, progress), Journal(decisions), sample)
    hold_review(server, desk, Learner())
    finish(reading.problems)
