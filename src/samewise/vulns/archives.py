"""Walking files, folders and archives, within limits on what they unpack to. Everything streams."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeVar

from samewise.core.errors import InputError
from samewise.core.files import is_standard
from samewise.vulns.report import Problem

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
Data = TypeVar("Data", bytes, bytearray)

MAX_UNPACKED = 16 << 30  # bytes out of one file, archives within it included
MAX_EXPANSION = 200  # times its size on disk; NVD and advisories reach about 30
ALWAYS_ALLOWED = 128 << 20
MAX_DOCUMENT = 1 << 30  # bytes that must be held at once: a JSON document, a line, a table, a mailbox
BLOCK = 12 << 20
MAX_LAYERS = 4  # archives and compressions around a document

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"BZh91AY": bz2.open,
}
_DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile, RuntimeError)
_COMPANIONS = (".json.asc", ".sha256", ".sha512", ".meta", "Thumbs.db", "desktop.ini")  # signatures, checksums


class LimitError(Exception):
    """A file goes past a stated limit, so no more of it is read."""


@dataclass(frozen=True)
class Document:
    """One file, unpacked. Its stream is valid until the next document is taken."""

    name: str  # "feeds.zip!2024.json" for a member of an archive
    stream: IO[bytes]
    head: bytes

    def read(self) -> bytes:
        return within_limit(self.stream.read(MAX_DOCUMENT + 1))

    def blocks(self) -> Iterator[bytes]:
        """The rest of the stream, in pieces of about BLOCK bytes that end with a line if they can.

        What stands before a fault is given first.
        """
        pieces, size = [], 0
        try:
            while piece := self.stream.read1(BLOCK // 16):  # type: ignore[attr-defined]
                pieces.append(piece)
                if (size := size + len(piece)) >= BLOCK:
                    pieces.append(self.stream.readline(BLOCK))
                    block, pieces, size = b"".join(pieces), [], 0
                    yield block
        except (LimitError, *_DAMAGE):
            yield b"".join(pieces)
            raise
        yield b"".join(pieces)


def documents(paths: Paths, problems: list[Problem]) -> Iterator[Document]:
    """Every file under the paths, unpacked. Read each inside `noting_damage`."""
    for path in _files(paths):
        with noting_damage(str(path), problems), path.open("rb") as stream:
            allowed = max(ALWAYS_ALLOWED, MAX_EXPANSION * path.stat().st_size) if path.is_file() else MAX_UNPACKED
            yield from _unpacked(str(path), stream, _Budget(min(allowed, MAX_UNPACKED)), 0, problems)


@contextmanager
def noting_damage(name: str, problems: list[Problem]) -> Iterator[None]:
    """Turn a damaged or oversized file into a problem, keeping what was read before the fault."""
    try:
        yield
    except LimitError as error:
        problems.append(Problem(name, "", str(error)))
    except InputError as error:
        problems.append(Problem(name, error.place or "", f"{error.cause.rstrip('.')}. {error.remedy}".rstrip()))
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        problems.append(Problem(name, "", f"cannot be read to its end ({cause}). Get a fresh copy."))


def _files(paths: Paths) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        path = Path("/dev/stdin") if is_standard(path) else path
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", file=path)
        inside = (file for file in path.rglob("*") if file.is_file() and not _hidden(file.relative_to(path).as_posix()))
        found += sorted(inside) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _hidden(name: str) -> bool:
    in_hiding = any(part.strip(".") and part.startswith((".", "__MACOSX", "~$")) for part in name.split("/"))
    return in_hiding or name.endswith(_COMPANIONS)


@dataclass
class _Budget:
    allowed: int
    used: int = 0

    def check(self, more: int = 0) -> None:
        if self.used + more > self.allowed:
            limit = f"{MAX_EXPANSION} times its size, and {MAX_UNPACKED >> 30} GiB"
            raise LimitError(f"unpacks to more than the limit ({limit}). Unpack it yourself if you trust it.")


class _Metered(io.RawIOBase):
    """A stream whose first bytes were already taken, and whose bytes count against a budget."""

    def __init__(self, head: bytes, rest: IO[bytes], budget: _Budget) -> None:
        self.head, self.budget = memoryview(head), budget
        self.read_some = getattr(rest, "read1", rest.read)  # read1 hands over what stands before a fault

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[: len(buffer)] or self.read_some(min(len(buffer), 1 << 20))
        self.head = self.head[len(data) :]
        self.budget.used += len(data)
        self.budget.check()
        buffer[: len(data)] = data
        return len(data)


def _unpacked(name: str, raw: IO[bytes], budget: _Budget, layers: int, problems: list[Problem]) -> Iterator[Document]:
    if layers > MAX_LAYERS:
        raise LimitError(f"is packed more than {MAX_LAYERS} layers deep. Unpack it first.")
    head = raw.read(512)
    stream = io.BufferedReader(_Metered(head, raw, budget), 1 << 16)
    magic = re.sub(rb"^BZh\d", b"BZh9", head)
    if decompress := next((opener for mark, opener in _DECOMPRESSORS.items() if magic.startswith(mark)), None):
        yield from _unpacked(name, decompress(stream), budget, layers + 1, problems)
    elif head[257:262] == b"ustar":
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            members = ((entry.name, tar.extractfile(entry)) for entry in tar if entry.isfile())
            for member, content in members:
                if content and not _hidden(member):
                    with noting_damage(f"{name}!{member}", problems):
                        yield from _unpacked(f"{name}!{member}", content, budget, layers + 1, problems)
                    if budget.used > budget.allowed:
                        return
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        seekable = raw if layers == 0 and raw.seekable() else io.BytesIO(Document(name, stream, head).read())
        yield from _zipped(name, seekable, budget, layers, problems)
    else:
        yield Document(name, stream, head)


def _zipped(name: str, raw: IO[bytes], budget: _Budget, layers: int, problems: list[Problem]) -> Iterator[Document]:
    with zipfile.ZipFile(raw) as archive:
        budget.check(sum(entry.file_size for entry in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():  # a spreadsheet is one document
            raw.seek(0)
            yield Document(name, raw, b"PK\x03\x04")
            return
        for entry in archive.infolist():
            if not entry.is_dir() and not _hidden(entry.filename) and budget.used <= budget.allowed:
                with noting_damage(member := f"{name}!{entry.filename}", problems), archive.open(entry) as content:
                    yield from _unpacked(member, content, budget, layers + 1, problems)


def within_limit(data: Data) -> Data:
    if len(data) > MAX_DOCUMENT:
        raise LimitError(f"holds a document of more than {MAX_DOCUMENT >> 20} MiB. Split it, or use JSON Lines.")
    return data
