"""The command that answers look-ups in the catalogue."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from samewise.apps.cli.console import say
from samewise.apps.cli.cve.shared import CatalogFolder, count
from samewise.apps.cli.listening import Host, Origins, Port, Token

commands = typer.Typer()


@commands.command()
def serve(
    catalog: CatalogFolder = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    token: Token = None,
    origins: Origins = None,
    exclude: Annotated[Path | None, typer.Option(metavar="FILE", help="CVEs to leave out, one a line.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A ranker from `samewise cve train`.")] = None,
) -> None:
    """Answer over HTTP which CVE a report describes, for programs and for OpenRefine."""
    from samewise.apps.web.cve import cve_app
    from samewise.apps.web.reconcile import OPENREFINE
    from samewise.apps.web.server import Server
    from samewise.vulns.matching import Matcher

    server = Server(host, port, token, [*OPENREFINE, *(origins or ())])
    matcher = Matcher(catalog, model, exclude or ())
    say(
        f"Serving {count(len(matcher.catalog), 'CVE')}. Ctrl-C stops.",
        f"Post a report to  {server.url}match",
        f"Reconcile at      {server.url}reconcile",
    )
    server.run(cve_app(matcher))
