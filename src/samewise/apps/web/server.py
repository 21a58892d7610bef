"""Starting a server: the address that it listens on, and an app that answers a bad request with its cause."""

from __future__ import annotations

import gc
import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from samewise.apps.web.guards import HOST, Access, guarded, is_loopback, refusal
from samewise.core.errors import InputError

TOKEN = re.compile(r"[A-Za-z0-9_~-][A-Za-z0-9._~-]*")  # what stands in a path as it is
CAUSES_NAMED = 3
IDLE = 120  # seconds; a connection that closes sooner than its client expects loses the request that is under way


def new_app(title: str) -> FastAPI:
    """An app without FastAPI's documentation pages, which load their scripts from outside."""
    schema = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
    refused = {"description": "A refusal and its cause.", "content": {"application/json": {"schema": schema}}}
    app = FastAPI(title=title, version=version("samewise"), docs_url=None, redoc_url=None, responses={"4XX": refused})

    @app.exception_handler(InputError)
    async def refuse_input(_: Request, error: InputError) -> Response:
        return refusal(400, str(error))

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, causes(error.errors()))

    return app


def causes(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one line, without the input that they would echo."""
    return "; ".join(f"{'.'.join(map(str, error['loc']))[:200]}: {error['msg']}" for error in errors[:CAUSES_NAMED])


class Server:
    """Takes its address at once, so that a fault in the options shows before the data is read. Port 0 is any."""

    def __init__(
        self, host: str = "127.0.0.1", port: int = 0, token: str | None = None, origins: Iterable[str] = ()
    ) -> None:
        if token is None and not is_loopback(host):
            cause = f"other machines could reach a server on {host!r}, so it needs a token"
            raise InputError(cause, "Give a long random one with --token, or in SAMEWISE_TOKEN.")
        if token is not None and not TOKEN.fullmatch(token):
            raise InputError("the token cannot stand in an address", "Use letters, digits, - and _.")
        self.access = Access(token, tuple(map(_origin, origins)))
        self._socket = _listen(host, port)
        shown = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}/{token + '/' if token else ''}"
        config = uvicorn.Config(
            "", log_level="warning", lifespan="off", ws="none", timeout_keep_alive=IDLE, timeout_graceful_shutdown=5
        )
        self._server = uvicorn.Server(config)

    def run(self, app: FastAPI) -> None:
        """Answer until Ctrl-C or `stop`."""
        self._server.config.app = guarded(app, self.access)
        gc.set_threshold(1000)  # a command hardly ever collects, but an error's traceback may hold a request's body
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = f"cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}"
        raise InputError(cause, "Choose another --host or --port; --port 0 takes any free one.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits 40 ms behind its headers
    return listener


def _origin(given: str) -> str:
    """As a browser writes it."""
    scheme, _, host = given.lower().removesuffix("/").partition("://")
    if given != "*" and not (scheme in ("http", "https") and HOST.fullmatch(host)):
        raise InputError(f"{given!r} is no origin", "Give a scheme, a host and any port, as in http://127.0.0.1:3333.")
    return given if given == "*" else f"{scheme}://{host.removesuffix(':80' if scheme == 'http' else ':443')}"
