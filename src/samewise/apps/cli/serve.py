"""The command that answers look-ups in one source."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.apps.cli.console import say
from samewise.apps.cli.listening import Host, Origins, Port, Token
from samewise.apps.cli.many import Store
from samewise.apps.cli.options import align_options, option
from samewise.core.errors import InputError

commands = typer.Typer()


@commands.command()
@align_options("ignore", "encoding")
def serve(
    source: Annotated[
        Path | None, typer.Argument(metavar="[GRAPH]", help="The graph or table to look things up in.")
    ] = None,
    store: Store = None,
    model: Annotated[Path | None, option("DIR", "Weigh pairs as verdicts have taught this saved model.")] = None,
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

    if store and (source or model or options or source_id is not None):
        raise InputError("a store is served as it is", "Give --store alone, or a source and its options.")
    if not (store or source):
        raise InputError("there is nothing to serve", "Name a graph or a table, or a store with --store DIR.")
    server = Server(host, port, token, [*OPENREFINE, *(origins or ())])
    ready = f"Reconcile at {server.url}reconcile. Ctrl-C stops."
    if store:
        from samewise.pipeline.resolving.service import StoreService

        say((following := StoreService(store)).summary, ready)
        server.run(reconciling_app(following))
        return
    ignored = options.get("ignore", ())
    graph = read_whole(source, "source", source_id, ignored, options.get("encoding"))
    check_names([graph], ignored, "--ignore")
    service = GraphService(without(graph, ignored), model)
    say(service.summary, *graph.notes, ready)
    server.run(reconciling_app(service))
