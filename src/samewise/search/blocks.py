"""Running independent pieces of work on every core. Results never depend on the number of threads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BLOCKS_PER_THREAD = 4
SMALLEST_BLOCK = 512


def thread_count() -> int:
    """SAMEWISE_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("SAMEWISE_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`map` on threads, in order."""
    todo = list(items)
    if len(todo) < 2 or thread_count() == 1:
        return [function(item) for item in todo]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, todo))


def in_blocks(function: Callable[[int, int], None], count: int) -> None:
    """Call `function(start, stop)` on ranges that together cover `count` items."""
    size = max(SMALLEST_BLOCK, -(-count // (BLOCKS_PER_THREAD * thread_count())))
    each(lambda start: function(start, min(start + size, count)), range(0, count, size))
