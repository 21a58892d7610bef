"""The command that answers look-ups in one source."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import say
from samewise.apps.cli.listening import Host, Origins, Port, Token
from samewise.apps.cli.options import align_options, option

commands = typer.Typer()


@commands.command()
@align_options("ignore", "encoding")
def serve(
    source: Annotated[Path, typer.Argument(metavar="GRAPH", help="The graph or table to look things up in.")],
    host: Host = "127.0.0.1",
    port: Port = 8000,
    token: Token = None,
    origins: Origins = None,
    source_id: Annotated[
        str | None, option("COLUMN", "The column of ids, if the one found is wrong; '' for none.")
    ] = None,
    **options: Any,
) -> None:
    """Answer look-ups over HTTP, for OpenRefine among others."""
    from samewise.apps.web.reconcile import OPENREFINE, reconciling_app
    from samewise.apps.web.server import Server
    from samewise.io.readers import read_whole
    from samewise.io.readers.names import check_names, without
    from samewise.pipeline.lookup.graphs import GraphService

    server = Server(host, port, token, [*OPENREFINE, *(origins or ())])
    ignored = options.get("ignore", ())
    graph = read_whole(source, "source", source_id, ignored, options.get("encoding"))
    check_names([graph], ignored, "--ignore")
    service = GraphService(without(graph, ignored))
    say(service.summary, *graph.notes, f"Reconcile at {server.url}reconcile. Ctrl-C stops.")
    server.run(reconciling_app(service))
