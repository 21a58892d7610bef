"""Opening a possibly compressed file, and turning its bytes into text."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from encodings import utf_8
from functools import lru_cache
from math import inf
from pathlib import Path
from threading import Lock
from typing import IO, Any

import numpy as np
import polars as pl

from samewise.core.errors import STANDARD_STREAM, InputError
from samewise.core.files import FilePath, is_standard

GIB = 2**30
MAX_FILE_BYTES = 2 * GIB
"""For a file that is held in memory whole."""
MAX_STREAM_BYTES = 64 * GIB
"""For a file that is read a block at a time."""
MAX_PACKING_RATIO = 500
"""Real data packs 5 to 100 times. The ratio is only held against files that unpack to more than RATIO_FREE_BYTES."""
RATIO_FREE_BYTES = 128 * 2**20
MAX_CELL_CHARACTERS = 2**24
MAX_LINE_CHARACTERS = 4 * MAX_CELL_CHARACTERS
BLOCK_BYTES = 2**22

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_FIRST_BYTES = {  # of standard input, which has no extension; anything else is delimited text
    rb"PAR1": ".parquet",
    rb"ARROW1|\xff{4}": ".arrow",
    rb"PK\x03\x04": ".xlsx",
    rb'\s*(\[\s*)?\{\s*"': ".json",
    rb"\s*<(\?xml|rdf:RDF)": ".rdf",
    rb"(\s*#.*\n)*\s*((?i:@?(prefix|base))\s+[\w:-]*\s*<|(<[^>\s]+>|_:\S+) +<)": ".ttl",
}
_READING = Lock()
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]  # the first that fits counts; UTF-16 only with its byte-order mark
_ENCODING_REMEDY = "Name its encoding with --encoding or, if it is a workbook or compressed, correct its extension."


def format_suffix(path: FilePath) -> str:
    """The extension that names the format, in lower case: `.csv` for `People.CSV.gz`."""
    if is_standard(path):
        head = _standard_input()[:4096].removeprefix(codecs.BOM_UTF8)
        return next((suffix for start, suffix in _FIRST_BYTES.items() if re.match(start, head)), "")
    name = Path(Path(path).name.lower())
    return (Path(name.stem) if name.suffix in COMPRESSIONS else name).suffix


def byte_blocks(path: FilePath, limit: int = MAX_STREAM_BYTES) -> Iterator[bytes]:
    """The unpacked bytes of a file, in blocks that end with a line if they can."""
    with _opened(path) as stream:
        packed = Path(path).stat().st_size if Path(path).is_file() else limit  # a pipe has no size
        unpacked = 0
        while block := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
            unpacked += len(block)
            check_unpacked_size(path, packed, unpacked, limit)
            yield block


def check_unpacked_size(path: FilePath, packed: int, unpacked: int, limit: int = MAX_FILE_BYTES) -> None:
    if max(packed, unpacked) > limit:
        cause = f"holds more than {limit / GIB:g} GiB, the limit for this format"
        raise InputError(cause, "Split it, or save a table as Parquet and a graph as N-Triples.", file=path)
    if unpacked > max(RATIO_FREE_BYTES, packed * MAX_PACKING_RATIO):
        cause = f"unpacks to more than {MAX_PACKING_RATIO} times its size, which is the limit"
        raise InputError(cause, "If you trust the file, unpack it first.", file=path)


def read_bytes(path: FilePath, limit: int = MAX_FILE_BYTES) -> bytes:
    return b"".join(byte_blocks(path, limit))


def read_text(path: FilePath, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def decode(raw: bytes, path: FilePath, encoding: str | None = None) -> str:
    """Bytes as text, without a byte-order mark. `path` is for messages."""
    text = _decoded(_decoder(raw, path, encoding), raw, path, final=True).removeprefix("\ufeff")
    if text.count("\0", 0, 1024) > max(1, len(text[:1024]) // 4):
        remedy = "Give it the extension of its format, or name its encoding with --encoding, such as utf-16-le."
        raise InputError("does not hold text", remedy, file=path)
    return text


def line_blocks(path: FilePath, encoding: str | None = None) -> Iterator[tuple[int, bytes]]:
    """A large file as UTF-8, in blocks that end in a line feed, each with the number of its first line."""
    decoder, line, rest = None, 1, b""
    for block in byte_blocks(path):
        if decoder is None and (encoding or not block.isascii()):  # ASCII fits every encoding, so it settles nothing
            decoder = _decoder(block[: len(block) // 2 * 2] if block.endswith(b"\n") else block, path, encoding)
        if decoder and not isinstance(decoder, utf_8.IncrementalDecoder):
            block = _decoded(decoder, block, path, line, final=len(block) < BLOCK_BYTES).encode()
        end = (block.rfind(b"\n") if b"\n" in block else block.rfind(b"\r")) + 1
        text, rest = (rest + memoryview(block)[:end], block[end:]) if end else (b"", rest + block)
        if len(rest) > MAX_LINE_CHARACTERS and len(rest.decode(errors="ignore")) > MAX_LINE_CHARACTERS:
            cause = f"the line is longer than {MAX_LINE_CHARACTERS:,} characters, which is the limit"
            raise InputError(cause, "Write one record a line.", file=path, place=f"line {line}")
        if text:
            text = text.removeprefix(codecs.BOM_UTF8) if line == 1 else text
            text = text if text.endswith(b"\n") else text.replace(b"\r", b"\n")
            yield line, _checked(text, path, line)
            line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
    if rest:
        yield line, _checked(rest.removeprefix(codecs.BOM_UTF8) + b"\n", path, line)


def empty_file(name: FilePath) -> InputError:
    return InputError("the file is empty", "Check the path, or export the file again.", file=name)


def huge_cell(name: FilePath, place: str | None) -> InputError:
    cause = f"a value is longer than {MAX_CELL_CHARACTERS:,} characters, which is the limit"
    return InputError(cause, "Shorten it, or leave its column out.", file=name, place=place)


def _standard_input() -> bytes:
    with _READING:
        return _all_of(sys.stdin.buffer)


@lru_cache(1)
def _all_of(stream: IO[bytes]) -> bytes:
    """Kept, since a pipe gives its bytes once and readers look at them more often."""
    raw = stream.read(MAX_FILE_BYTES + 1)
    check_unpacked_size(STANDARD_STREAM, len(raw), len(raw))
    return raw


@contextmanager
def _opened(path: FilePath) -> Iterator[IO[bytes]]:
    suffix = Path(path).suffix.lower()
    try:
        with (
            io.BytesIO(_standard_input()) if is_standard(path) else COMPRESSIONS.get(suffix, open)(path, "rb") as stream
        ):
            yield stream
    except FileNotFoundError:  # not chained, since a URL in it may hold a password
        raise InputError("there is no such file", "Check the path.", file=path) from None
    except EOFError as error:
        raise InputError("the compressed file is cut off", "Copy or download it again.", file=path) from error
    except (OSError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.strerror:
            remedy = "Name a file that you may read."
            raise InputError(f"cannot be read: {error.strerror}", remedy, file=path) from error
        remedy = f"Copy it again or, if it is not compressed, take {suffix} off its name."
        raise InputError(f"is damaged or not a {suffix} file", remedy, file=path) from error


def _decoder(sample: bytes, path: FilePath, encoding: str | None) -> codecs.IncrementalDecoder:
    encoding = _likely_encoding(sample, path) if encoding is None else encoding
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as base64
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, UnicodeError) as error:
        remedy = "Give --encoding a name such as utf-8, cp1252 or shift_jis."
        raise InputError(f"there is no encoding {encoding!r}", remedy, file=path) from error


def _likely_encoding(sample: bytes, path: FilePath) -> str:
    with suppress(UnicodeDecodeError):
        sample.decode()
        return "utf_8"
    from charset_normalizer import from_bytes

    fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    found = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    # Windows-1252 fits almost any bytes, but makes whole words of accented letters out of other scripts.
    if found is None or (found.encoding == "cp1252" and found.chaos > 0.2 and re.search(b"[\x80-\xff]{4}", sample)):
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252", _ENCODING_REMEDY, file=path)
    return found.encoding


def _checked(text: bytes, path: FilePath, line: int) -> bytes:
    """Polars lets other threads run while it checks UTF-8. Python then finds the place of a fault."""
    try:
        pl.Series([text], dtype=pl.Binary).cast(pl.String)
    except pl.exceptions.ComputeError:
        _decoded(utf_8.IncrementalDecoder(), text, path, line, final=True)
    return text


def _decoded(decoder: codecs.IncrementalDecoder, raw: bytes, path: FilePath, line: int = 1, *, final: bool) -> str:
    try:
        return decoder.decode(raw, final)
    except UnicodeDecodeError as error:
        line += raw.count(b"\n", 0, error.start)
        cause = f"the text is not valid {error.encoding}"
        raise InputError(cause, _ENCODING_REMEDY, file=path, place=f"line {line}") from error
    except UnicodeError as error:
        raise InputError(str(error), _ENCODING_REMEDY, file=path) from error
