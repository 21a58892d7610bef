"""What every request must pass before a route sees it: its host, its origin, the token and the size of its body."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 2**20
HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{1,5})?")
CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'self'"
)


@dataclass(frozen=True)
class Access:
    token: str | None = None
    origins: tuple[str, ...] = ()  # other sites whose pages may read the answers and frame the pages


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    """CORS goes outermost, so that a page that may read can read a refusal's cause too."""
    return CORSMiddleware(
        _Guards(app, access), access.origins, allow_methods=("GET", "POST"), allow_headers=("Authorization",)
    )


def own_page(request: Request) -> None:
    """A dependency for routes that change something. Browsers name the origin of a POST, and no page can forge it."""
    if not _is_own_origin(request.headers):
        raise HTTPException(403, "Only this server's own page may send this.")


def refusal(status: int, cause: str) -> Response:
    # Escaped to ASCII, as a cause may quote text that UTF-8 cannot hold.
    return Response(json.dumps({"detail": cause}), status, media_type="application/json")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class _Guards:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._harden(MutableHeaders(scope=message))
            await send(message)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        request = Request(scope, receive)
        try:
            self._check_host(request.headers)
            self._check_origin(request.headers)
            self._check_token(request)
            unread = [{"type": "http.request", "body": await _limited_body(request)}]
        except HTTPException as error:
            response = refusal(error.status_code, error.detail)
            response.headers.update(error.headers or {})
            await response(scope, receive, send_hardened)
        except ClientDisconnect:
            return
        else:
            await self.app(scope, receive_again, send_hardened)

    def _check_host(self, headers: Headers) -> None:
        """A site can point its own name at this machine. That gains it nothing where it would also need the token."""
        host = HOST.fullmatch(headers.get("host", "").lower())
        if not host or not (self.access.token or is_loopback(host["address"] or host["name"])):
            raise HTTPException(400, "The Host header does not name this server. Use the address that it printed.")

    def _check_origin(self, headers: Headers) -> None:
        origin = headers.get("origin")
        if origin is not None and not _is_own_origin(headers) and {origin, "*"}.isdisjoint(self.access.origins):
            remedy = " Start it with --allow-origin to let them." if self.access.origins else ""
            raise HTTPException(403, f"Pages from {origin} may not use this server.{remedy}")

    def _check_token(self, request: Request) -> None:
        """OpenRefine and a browser can send no header, so the token may be the first part of the path instead."""
        if (token := self.access.token) is None:
            return
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        first_part = request.scope["path"].removeprefix("/").partition("/")[0]
        if compare_digest(first_part.encode(), token.encode()):
            request.scope["root_path"] = f"/{token}"
        elif scheme.lower() != "bearer" or not compare_digest(bearer.strip().encode(), token.encode()):
            cause = "The token is missing or wrong. Begin the path with it, or send `Authorization: Bearer TOKEN`."
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})

    def _harden(self, headers: MutableHeaders) -> None:
        framers = " ".join(self.access.origins) or "'none'"
        headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; frame-ancestors {framers}"
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Referrer-Policy"] = "same-origin"  # the address may hold the token
        headers["Cache-Control"] = "no-store"


def _is_own_origin(headers: Headers) -> bool:
    return headers.get("origin") in [f"{scheme}://{headers['host'].lower()}" for scheme in ("http", "https")]


async def _limited_body(request: Request) -> bytes:
    too_large = f"The body is larger than {LARGEST_BODY:,} bytes. Send less at a time."
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise HTTPException(413, too_large)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, too_large)
    return bytes(body)
