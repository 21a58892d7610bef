"""NVD's yearly bulk feeds: checked against their checksums, and resumed where a download broke off."""

from __future__ import annotations

import gzip
import hashlib
import re
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from samewise.vulns.nvd.client import Busy, Client

FIRST_YEAR = 2002


@dataclass(frozen=True)
class Meta:
    modified: datetime
    size: int  # size and hash are those of the unpacked feed
    sha256: str


@dataclass
class Feed:
    client: Client
    base_url: str
    year: int
    downloads: Path

    def fetch(self, known_sha256: str | None) -> tuple[Meta, Path | None]:
        """The feed's description, and its file unless the catalogue holds that very feed."""

        def attempt() -> tuple[Meta, Path | None]:
            meta = self._meta()  # afresh each time: a wrong checksum may mean that a new feed has just come out
            return meta, None if meta.sha256 == known_sha256 else self._download(meta)

        return self.client.persist(self._url("json.gz"), attempt, self._bytes_on_disk)

    def _url(self, ending: str) -> str:
        return f"{self.base_url.rstrip('/')}/nvdcve-2.0-{self.year}.{ending}"

    def _bytes_on_disk(self) -> int:
        return sum(part.stat().st_size for part in self.downloads.glob(f"{self.year}-*.part"))

    def _meta(self) -> Meta:
        with self.client.get(self._url("meta"), {}) as response:
            response.read()
        fields = {key: value.strip() for key, _, value in (line.partition(":") for line in response.text.splitlines())}
        try:
            modified = datetime.fromisoformat(fields["lastModifiedDate"])
            (sha256,) = re.findall("^[0-9a-f]{64}$", fields["sha256"].lower())
            return Meta(modified if modified.tzinfo else modified.replace(tzinfo=UTC), int(fields["size"]), sha256)
        except (KeyError, ValueError) as error:
            raise Busy("the .meta file is not in NVD's form") from error

    def _download(self, meta: Meta) -> Path:
        whole = self.downloads / f"{self.year}-{meta.sha256}.json.gz"
        if not whole.exists():
            part = whole.with_suffix(".part")
            self._complete(part, meta)
            if not _intact(part, meta):
                part.unlink()
                raise Busy("the download does not match its checksum")
            part.replace(whole)
        return whole

    def _complete(self, part: Path, meta: Meta) -> None:
        part.touch()
        have = part.stat().st_size
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        with self.client.get(self._url("json.gz"), headers) as response:
            if response.status_code == 416:  # nothing is left to send
                return
            with part.open("ab" if response.status_code == 206 else "wb") as file:
                for chunk in response.iter_raw():
                    file.write(chunk)
                    if file.tell() > meta.size + (1 << 20):  # packed, it cannot be larger than unpacked
                        return


def _intact(file: Path, meta: Meta) -> bool:
    digest = hashlib.sha256()
    try:
        with gzip.open(file) as content:
            while content.tell() <= meta.size and (block := content.read(1 << 20)):
                digest.update(block)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
    return digest.hexdigest() == meta.sha256
