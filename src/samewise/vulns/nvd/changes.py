"""What changed in NVD since a given time, page by page from its API 2.0."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import orjson

from samewise.core.files import replacing
from samewise.core.progress import Progress
from samewise.vulns.nvd.client import Busy, Client

LONGEST_WINDOW = timedelta(days=120)
OVERLAP = timedelta(hours=1)  # a change can reach the API some time after its own date
PAGE_SIZE = 2000
PAUSE, PAUSE_WITH_KEY = 6.1, 0.7  # NVD allows 5 requests in 30 s, or 50 with a key
_STAMP = "%Y%m%dT%H%M%S"


class Page(NamedTuple):
    records: int
    total: int
    answered: datetime


@dataclass
class Changes:
    client: Client
    url: str
    key: str | None
    downloads: Path
    progress: Progress
    asked: bool = False

    def fetch(self, since: datetime, now: datetime) -> tuple[list[Path], datetime]:
        """The pages, as files, and the time up to which they are complete.

        NVD at times answers that nothing has changed when much has, so that time never passes such an answer.
        """
        files: list[Path] = []
        start, complete, doubted = since - OVERLAP, since, False
        while start < now:
            end = self._end_of_broken_run(start) or min(start + LONGEST_WINDOW, now)
            pages = list(self._window(start, end))
            files += [file for file, _ in pages]
            answered = min(end, pages[0][1].answered)  # this machine's clock may be ahead of NVD's
            doubted |= any(page.total == 0 for _, page in pages)
            complete = complete if doubted else answered
            if answered < end - OVERLAP:
                break
            start = end
        if doubted:
            self.client.notify(f"NVD listed no changes after {complete:%Y-%m-%d %H:%M} UTC. The next sync asks again.")
        return files, complete

    def _end_of_broken_run(self, start: datetime) -> datetime | None:
        ends = (file.name.split("-")[2] for file in self.downloads.glob(f"api-{start:{_STAMP}}-*.json"))
        return max((datetime.strptime(end, _STAMP).replace(tzinfo=UTC) for end in ends), default=None)

    def _window(self, start: datetime, end: datetime) -> Iterator[tuple[Path, Page]]:
        index, total, number = 0, None, 0
        while total is None or index < total:
            file = self.downloads / f"api-{start:{_STAMP}}-{end:{_STAMP}}-{number}.json"
            page = _page(file.read_bytes(), index) if file.exists() else self._download(file, start, end, index)
            yield file, page
            # A record that changes again leaves the window and moves the later ones up, past the place reached.
            moved = max(0, (total or 0) - page.total)
            index, total, number = max(0, index - moved) if moved else index + page.records, page.total, number + 1
            self.progress("Downloading changes", min(index, total), total)

    def _download(self, file: Path, start: datetime, end: datetime, index: int) -> Page:
        params = {
            "lastModStartDate": start.isoformat(timespec="milliseconds"),
            "lastModEndDate": end.isoformat(timespec="milliseconds"),
            "resultsPerPage": str(PAGE_SIZE),
            "startIndex": str(index),
        }

        def attempt() -> Page:
            if self.asked:
                self.client.pause(PAUSE_WITH_KEY if self.key else PAUSE)
            self.asked = True
            with self.client.get(self.url, {"apiKey": self.key} if self.key else {}, params) as response:
                page = _page(response.read(), index)
            with replacing(file) as draft:
                draft.write_bytes(response.content)
            return page

        return self.client.persist(self.url, attempt)


def _page(content: bytes, index: int) -> Page:
    try:
        reply = orjson.loads(content)
        answered = datetime.fromisoformat(reply["timestamp"]).replace(microsecond=0)
        answered = answered.astimezone(UTC) if answered.tzinfo else answered.replace(tzinfo=UTC)
        page = Page(len(reply["vulnerabilities"]), int(reply["totalResults"]), answered)
    except (ValueError, KeyError, TypeError) as error:
        raise Busy("the reply is cut short or is not a page of CVEs") from error
    if not page.records and index < page.total:
        raise Busy("the page is empty although more CVEs are due")
    return page
