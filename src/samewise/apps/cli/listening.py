"""The options of every command that starts a server."""

from __future__ import annotations

from typing import Annotated

from typer import Option

Host = Annotated[str, Option("--host", metavar="ADDRESS", help="Where to listen. Beyond loopback, it needs --token.")]
Port = Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")]
Token = Annotated[
    str | None,
    Option("--token", metavar="TEXT", envvar="SAMEWISE_TOKEN", help="A secret that every request must hold."),
]
Origins = Annotated[
    list[str] | None,
    Option("--allow-origin", metavar="URL", help="Let this site's pages ask too, beside OpenRefine's. Repeatable."),
]
