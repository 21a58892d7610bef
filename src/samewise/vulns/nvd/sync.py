"""Bringing the catalogue up to date: download everything first, then change the catalogue in one step."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from samewise.core.errors import InputError
from samewise.core.progress import Progress, silent
from samewise.vulns.catalog import Catalog, update_catalog
from samewise.vulns.catalog.bulk import read_in_bulk
from samewise.vulns.catalog.store import Folder, locate
from samewise.vulns.nvd import API_URL, EPSS_URL, FEEDS_URL, KEV_URL
from samewise.vulns.nvd.changes import Changes
from samewise.vulns.nvd.client import Client, NotFound
from samewise.vulns.nvd.feeds import FIRST_YEAR, Feed
from samewise.vulns.nvd.lists import fetch_listing
from samewise.vulns.report import Problem

_UNTIL = "nvd:until"  # up to when the catalogue is complete
_FEEDS = "nvd:feeds"  # when the feeds were last read
_WEEK = timedelta(days=7)  # the API leaves out changes without a sign, and only the feeds can make up for that


@dataclass(frozen=True)
class Synced:
    """The catalogue after a sync, the time up to which it is complete, and the records that could not be read."""

    catalog: Catalog
    until: datetime
    problems: list[Problem]


def sync(
    catalog: Folder = None,
    *,
    api_key: str | None = None,
    feeds_url: str = FEEDS_URL,
    api_url: str = API_URL,
    kev_url: str | None = None,
    epss_url: str | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
) -> Synced:
    """Download NVD's bulk feeds, the first time and then once a week, and from its API what has changed since.

    If the API fails, the rest is stored before the error is raised. KEV and EPSS come from their makers, unless NVD
    comes from a mirror: then only the addresses that are given are asked. An empty address leaves its list out.
    """
    folder, now, api_key = locate(catalog), datetime.now(UTC).replace(microsecond=0), (api_key or "").strip()
    mirrored = (feeds_url, api_url) != (FEEDS_URL, API_URL)
    lists = {
        kind: usual if given is None else given
        for kind, given, usual in (("kev", kev_url, KEV_URL), ("epss", epss_url, EPSS_URL))
        if given or (given is None and not mirrored)
    }
    _check(api_key, feeds_url, api_url, *lists.values())
    problems: list[Problem] = []
    with _downloads(folder) as downloads, httpx.Client(timeout=httpx.Timeout(180, connect=20)) as http:
        state = dict(Catalog.open(folder).state) if Catalog.exists(folder) else {}
        client, feeds = Client(http, notify), list[Path]()
        if not all(key in state and abs(now - datetime.fromisoformat(state[key])) < _WEEK for key in (_UNTIL, _FEEDS)):
            try:
                feeds, state = _feeds(client, feeds_url, downloads, state, now, progress)
            except InputError as error:
                if _UNTIL not in state:
                    raise
                notify(f"{error.file}: {error.cause}. The API alone is used now, and the next sync tries the feeds.")
        listings = [
            one for kind, url in lists.items() if (one := fetch_listing(client, kind, url, downloads, problems))
        ]
        since = min(datetime.fromisoformat(state[_UNTIL]), now)
        try:
            pages, until = Changes(client, api_url, api_key, downloads, progress).fetch(since, now)
        except InputError:
            if feeds or listings:
                parts = chain(listings, read_in_bulk(feeds, problems))
                stored = update_catalog(folder, parts, state=state, progress=progress)
                for file in feeds:
                    file.unlink()
                for problem in problems:
                    notify(str(problem))
                notify(f"The feeds are stored: the catalogue holds {len(stored):,} CVEs, up to {since:%Y-%m-%d}.")
            raise
        state[_UNTIL] = until.isoformat()
        parts = chain(listings, read_in_bulk(feeds + pages, problems))
        updated = update_catalog(folder, parts, state=state, progress=progress)
        shutil.rmtree(downloads)
    return Synced(updated, until, problems)


def _feeds(
    client: Client, url: str, downloads: Path, state: Mapping[str, str], now: datetime, progress: Progress
) -> tuple[list[Path], dict[str, str]]:
    """The feeds that have changed, and the state with them. The API must take over from the time of the oldest."""
    files, times, hashes, years = [], [], {}, range(FIRST_YEAR, now.year + 1)
    for done, year in enumerate(years):
        progress("Downloading feeds", done, len(years))
        try:
            meta, file = Feed(client, url, year, downloads).fetch(state.get(f"nvd:{year}"))
        except NotFound:
            if (year, now.month) == (now.year, 1):  # the new year's feed is not out yet
                continue
            raise
        hashes[f"nvd:{year}"] = meta.sha256
        files += [file] if file else []
        times.append(meta.modified)
    oldest = min(times).astimezone(UTC).replace(microsecond=0)
    return files, {**state, **hashes, _UNTIL: oldest.isoformat(), _FEEDS: now.isoformat()}


def _check(api_key: str, *urls: str) -> None:
    if not (api_key.isascii() and api_key.isprintable()):
        raise InputError("the API key holds characters that no key has", "Copy it again from NVD's mail.")
    for url in urls:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError("is not a web address", "Give one that starts with https://.", file=url)


@contextmanager
def _downloads(folder: Path) -> Iterator[Path]:
    """A folder that outlives a broken run, so that the next one need not fetch the same again."""
    try:
        (folder / "nvd-downloads").mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "sync.lock", blocking=False):
            yield folder / "nvd-downloads"
    except Timeout as error:
        raise InputError("another sync of this catalogue is running", "Wait until it ends.", file=folder) from error
    except OSError as error:
        cause = f"the downloads cannot be written: {error.strerror or error}"
        raise InputError(cause, "Choose a writable folder with room to spare.", file=folder) from error
