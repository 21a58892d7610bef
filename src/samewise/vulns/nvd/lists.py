"""Downloading KEV and EPSS. The catalogue is of use without them, so a failure is a notice and no error."""

from __future__ import annotations

from pathlib import Path

from samewise.core.errors import InputError
from samewise.vulns.archives import documents, noting_damage
from samewise.vulns.catalog.exploitation import Listing, kind_of, read_listing
from samewise.vulns.nvd.client import Busy, Client
from samewise.vulns.report import Problem

ATTEMPTS = 3
MAX_BYTES = 128 << 20  # EPSS has 10 MB unpacked


def fetch_listing(client: Client, kind: str, url: str, downloads: Path, problems: list[Problem]) -> Listing | None:
    def attempt() -> Listing:
        with client.get(url, {}) as response, (downloads / kind).open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > MAX_BYTES:
                    raise InputError(f"is larger than {MAX_BYTES >> 20} MiB", file=url)
        broken: list[Problem] = []
        for document in documents(downloads / kind, broken):
            with noting_damage(url, broken):
                if kind_of(document) == kind and not (listing := read_listing(document, kind, broken)).rows.is_empty():
                    problems.extend(Problem(url, problem.place, problem.cause) for problem in broken)
                    return listing._replace(whole=not broken)
        raise Busy(f"the reply is cut short or is no {kind.upper()} list")

    try:
        return client.persist(url, attempt, attempts=ATTEMPTS)
    except InputError as error:
        client.notify(f"{url}: {error.cause}. {kind.upper()} stays as it was, and the next sync tries again.")
        return None
