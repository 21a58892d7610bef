"""How much memory a run may take, and whether its tables need more."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from samewise.core.databases import address_of
from samewise.core.errors import InputError
from samewise.core.files import is_standard, split_sheet
from samewise.io.readers.cells import is_frame
from samewise.io.readers.chunks import BYTES_PER_CELL, is_delimited, parquet_files, parquet_shape
from samewise.io.readers.streams import COMPRESSIONS, byte_blocks, format_suffix
from samewise.io.readers.tables import is_binary_table

VARIABLE = "SAMEWISE_MEMORY"
SHARE = 0.75  # of the machine's memory
PER_ROW, PER_BYTE = 5000, 30  # bytes that a run in memory takes, for each row and each byte of its text
SHORT_ROW, PACKING = 20, 20  # by which a small file is seen to fit without reading it
LINES = ".jsonl", ".ndjson"
_UNITS = {"M": 10**6, "G": 10**9, "T": 10**12}


def budget() -> int:
    """In bytes."""
    if not (given := os.environ.get(VARIABLE, "").strip()):
        import psutil

        return int(SHARE * min([psutil.virtual_memory().total, *cgroup_limits()]))
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])(?:I?B)?", given.upper())) or not float(found[1]):
        raise InputError(f"{VARIABLE} is {given!r}", "Give a size such as 6GB or 500MB.")
    return int(float(found[1]) * _UNITS[found[2]])


def cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """Those of this process's control group and of the groups above it, in either version."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                top, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
                for folder in (own := Path(group.lstrip("/")), *own.parents):
                    with suppress(OSError, ValueError):
                        yield int((root / "sys/fs/cgroup" / top / folder / name).read_text())


def need(rows: int, text_bytes: int) -> int:
    return PER_ROW * rows + PER_BYTE * text_bytes


def outgrow_memory(sources: Iterable[Any]) -> bool:
    """Whether all these are tables, and need more than the budget."""
    if not all(map(_is_table, sources := list(sources))):
        return False
    room = budget()
    if sum(_need_of(source, None) for source in sources) <= room:
        return False
    return sum(_need_of(source, room) for source in sources) > room


def refuse(option: str) -> InputError:
    cause = f"{option} needs the tables in memory, where they would take more than the {budget() / 1e9:.3g} GB allowed"
    return InputError(cause, f"Leave it out or, if this machine has the memory, allow more with {VARIABLE}.")


def _is_table(source: Any) -> bool:
    if is_frame(source) or not isinstance(source, str | PathLike):
        return is_frame(source)
    return is_binary_table(source) or is_delimited(source) or format_suffix(source) in LINES


def _need_of(source: Any, enough: int | None) -> int:
    """Text is counted until it needs more than `enough`; without that, its size gives a generous guess."""
    if is_frame(source):
        rows, columns = getattr(source, "shape", (0, 0))
        return need(rows, BYTES_PER_CELL * rows * columns)
    if address_of(source) or is_standard(source):
        return 0
    if files := parquet_files(source):
        shapes = ((*parquet_shape(file), file.stat().st_size) for file in files if file.stat().st_size)
        return sum(need(rows, max(BYTES_PER_CELL * rows * columns, size)) for rows, columns, size in shapes)
    if not Path(file := split_sheet(source)[0]).is_file():  # a pipe can be read only once
        return 0
    size = Path(file).stat().st_size
    if is_binary_table(source):
        return need(size // (5 * SHORT_ROW), size)
    if enough is None:
        size *= PACKING if Path(file).suffix.lower() in COMPRESSIONS else 1
        return need(size // SHORT_ROW, size)
    total = 0
    for block in byte_blocks(file):
        if (total := total + need(max(block.count(b"\n"), block.count(b"\r")), len(block))) > enough:
            break
    return total
