"""How much memory a run may take, and whether its tables need more."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from samewise.core.errors import InputError
from samewise.io.readers.shapes import Shape, is_table, shape_of

VARIABLE = "SAMEWISE_MEMORY"
SHARE = 0.75  # of the machine's memory
PER_ROW, PER_CELL, PER_BYTE = 5000, 200, 10  # bytes that a run in memory takes
DOUBT = 2  # the estimate may be so many times too high, as where columns are ignored or rows are copies
_UNITS = {"M": 10**6, "G": 10**9, "T": 10**12}
_is_held = ContextVar("held in memory", default=False)


def budget() -> int:
    """In bytes."""
    if not (given := _asked()):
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


def outgrow_memory(sources: Iterable[Any], unless: str | None = None) -> bool:
    """Whether all these are tables, and need more than the budget. `unless` is an option that holds them in memory."""
    with held_in_memory(sources := list(sources), unless):
        return not _is_held.get() and _need_more(sources, budget())


@contextmanager
def held_in_memory(sources: Iterable[Any], option: str | None) -> Iterator[None]:
    """Within this, tables stay in memory for the sake of an `option`, which is refused if they cannot fit.

    The user's budget holds strictly. The machine's leaves room for the estimate's error.
    """
    if option and _need_more(list(sources), budget() * (1 if _asked() else DOUBT)):
        raise refuse(option)
    token = _is_held.set(bool(option) or _is_held.get())
    try:
        yield
    finally:
        _is_held.reset(token)


def refuse(option: str) -> InputError:
    cause = f"{option} needs the tables in memory, where they would take more than the {budget() / 1e9:.3g} GB allowed"
    return InputError(cause, f"Leave it out or, if this machine has the memory, allow more with {VARIABLE}.")


def need(shape: Shape) -> int:
    return PER_ROW * shape.rows + PER_CELL * shape.cells + PER_BYTE * shape.text_bytes


def _need_more(sources: Sequence[Any], room: int) -> bool:
    if not all(map(is_table, sources)):
        return False
    return all(sum(need(shape_of(source, roughly=roughly)) for source in sources) > room for roughly in (True, False))


def _asked() -> str:
    return os.environ.get(VARIABLE, "").strip()
