"""The list of commands."""

from __future__ import annotations

from inspect import getdoc
from typing import Annotated

import typer

from samewise.apps.cli import align, ask, cve, dedupe, links, research, resolve, review, serve

app = typer.Typer(
    help="Tells which things in different sources are the same, how sure that is, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"samewise {version('samewise')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for module in (align, dedupe, resolve, review, ask, serve, links, research):
    app.add_typer(module.commands)
app.add_typer(cve.commands, name="cve", short_help=cve.commands.info.help)


def _with_whole_summaries(group: typer.Typer) -> None:
    """Or the list of commands cuts each summary to one line."""
    for command in group.registered_commands:
        command.short_help = (getdoc(command.callback) or "").partition("\n\n")[0]
    for inner in filter(None, (each.typer_instance for each in group.registered_groups)):
        _with_whole_summaries(inner)


_with_whole_summaries(app)
