"""The command that reviews reports against their candidate CVEs."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from samewise.apps.cli.console import progress_bars
from samewise.apps.cli.cve.reports import Model
from samewise.apps.cli.cve.shared import CatalogFolder, Encoding, Reports, finish, inputs, read
from samewise.apps.cli.listening import Host, Port, Token
from samewise.apps.cli.options import option
from samewise.apps.cli.review import Decisions, Sample, review_pairs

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
    from samewise.apps.web.review import reports as subject
    from samewise.apps.web.review.desk import Desk
    from samewise.apps.web.review.learner import Learner
    from samewise.apps.web.server import Server
    from samewise.io.verdicts.journal import Journal

    inputs(reports, catalog, exclude, model).protect(decisions)
    server = Server(host, port, token)
    matcher, reading = subject.RememberingMatcher(catalog, model, exclude or ()), read(reports, encoding)
    with progress_bars() as progress:
        desk = Desk(subject.Reports(reading, matcher, precision, progress), Journal(decisions), sample)
    review_pairs(server, desk, Learner())
    finish(reading.problems)
