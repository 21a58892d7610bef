"""The list of commands."""

from __future__ import annotations

from typing import Annotated

import typer

from samewise.apps.cli import align, ask, cve, dedupe, links, research, resolve, review, serve

app = typer.Typer(
    help="Tells which things in two sources are the same, how sure that is, and why.",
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


app.add_typer(resolve.commands)
app.add_typer(align.commands)
app.add_typer(dedupe.commands)
app.add_typer(review.commands)
app.add_typer(ask.commands)
app.add_typer(serve.commands)
app.add_typer(links.commands)
app.add_typer(research.commands)
app.add_typer(cve.commands, name="cve")
