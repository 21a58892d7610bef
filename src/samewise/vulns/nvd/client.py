"""Asking NVD politely: pauses between requests, and back-off while it is busy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import sleep
from typing import TypeVar

import httpx

from samewise.core.errors import InputError

T = TypeVar("T")

ATTEMPTS = 8
FIRST_WAIT, LONGEST_WAIT = 6.0, 300.0
RUN_AGAIN = "Run `samewise cve sync` again later: it resumes where it stopped."


class Busy(Exception):
    """A fault that may pass."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class NotFound(InputError):
    """Status 404, which is also how the API refuses a key or a parameter."""


@dataclass
class Client:
    http: httpx.Client
    notify: Callable[[str], None]

    def persist(
        self, url: str, attempt: Callable[[], T], gained: Callable[[], int] = int, attempts: int = ATTEMPTS
    ) -> T:
        """Repeat `attempt` with growing waits. One that raises `gained` (bytes on disk) starts the count afresh."""
        failures, best = 0, gained()
        while True:
            try:
                return attempt()
            except (Busy, httpx.RequestError) as fault:
                failures, best = (1 if gained() > best else failures + 1), max(best, gained())
                cause = str(fault).rstrip(".") or type(fault).__name__
                if failures == attempts:
                    raise InputError(f"failed {attempts} times ({cause})", RUN_AGAIN, file=url) from fault
                asked = fault.wait if isinstance(fault, Busy) else 0
                wait = min(max(FIRST_WAIT * 2 ** (failures - 1), asked), LONGEST_WAIT)
                self.notify(f"{url}: {cause}. Trying again in {wait:.0f} s.")
                sleep(wait)

    def pause(self, seconds: float) -> None:
        sleep(seconds)

    @contextmanager
    def get(
        self, url: str, headers: Mapping[str, str], params: Mapping[str, str] | None = None
    ) -> Iterator[httpx.Response]:
        # httpx would hand the key on to wherever a redirect leads.
        follow = "apiKey" not in headers
        with self.http.stream("GET", url, headers=headers, params=params, follow_redirects=follow) as response:
            status, message = response.status_code, response.headers.get("message", "")
            if status in (403, 408, 429) or status >= 500:  # 403 is how NVD throttles
                wait = response.headers.get("retry-after", "")
                raise Busy(f"status {status} {message}".strip(), float(wait) if wait.isdecimal() else 0)
            if not response.is_success and not (status == 416 and "Range" in headers):
                remedy = "Check the API key, or leave it out." if "key" in message.lower() else "Check the address."
                cause = f"the server answered {status}{': ' if message else ''}{message}"
                raise (NotFound if status == 404 else InputError)(cause, remedy, file=url)
            yield response
