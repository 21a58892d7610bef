"""The commands that tie vulnerability reports to CVEs."""

from __future__ import annotations

import typer

from samewise.apps.cli.cve import matching, reports, review, serve, sync

commands = typer.Typer(
    help="Tie vulnerability reports to their CVEs, and merge what is the same.", no_args_is_help=True
)
commands.add_typer(sync.commands)
commands.add_typer(matching.commands)
commands.add_typer(review.commands)
commands.add_typer(reports.commands)
commands.add_typer(serve.commands)
