"""Running independent pieces of work on every core, or on a cluster. Results never depend on where they ran.

`spread` goes to a cluster's workers where there are any, so its function must stand at the top of a module, and must
not change what it is given. All else stays in this process.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Part = TypeVar("Part")
Other = TypeVar("Other")

BLOCKS_PER_CORE = 4
SMALLEST_BLOCK = 512
SLICE = 2**17  # items whose intermediate arrays stay in the processor's cache
STREAM_THREADS = 2  # more would be faster on a large machine, but each holds a piece of some 60 MB


class Workers(Protocol):
    def map(self, function: Callable[..., Part], items: Sequence[Any], shared: Sequence[Any]) -> Iterator[Part]: ...


current_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


def thread_count() -> int:
    """SAMEWISE_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("SAMEWISE_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(function: Callable[[Item], Part], items: Iterable[Item]) -> list[Part]:
    """`map` on threads, in order."""
    return list(_on_threads(function, list(items), thread_count()))


def both(first: Callable[[], Part], second: Callable[[], Other]) -> tuple[Part, Other]:
    """Two jobs side by side, so that neither leaves a core idle. Only the first can be interrupted midway."""
    jobs: tuple[Callable[[], Any], ...] = first, second
    one, other = each(lambda job: job(), jobs)
    return one, other


def itemwise(function: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> NDArray[Any]:
    """`function(*columns)` in slices on threads, where a result's item follows from that item of the columns."""
    if (count := len(columns[0])) <= SLICE:
        return function(*columns)
    found = np.empty(count, function(*(column[:0] for column in columns)).dtype)

    def fill(start: int) -> None:
        found[start : start + SLICE] = function(*(column[start : start + SLICE] for column in columns))

    each(fill, range(0, count, SLICE))
    return found


def ahead(function: Callable[[Item], Part], items: Iterable[Item], waiting: int) -> Iterator[Part]:
    """`map` on threads for a stream, in order, which takes no more than `waiting` items before their turn."""
    results: deque[Future[Part]] = deque()
    with ThreadPoolExecutor(min(STREAM_THREADS, thread_count())) as threads:
        for item in items:
            results.append(threads.submit(function, item))
            if len(results) > waiting:
                yield results.popleft().result()
        while results:
            yield results.popleft().result()


def spread(
    function: Callable[..., Part], items: Iterable[Any], *shared: Any, most_threads: int | None = None
) -> Iterator[Part]:
    """`function(*shared, item)` for each item, in order. What is `shared` travels to each machine once."""
    todo, workers = list(items), current_workers.get()
    if workers and todo:
        return workers.map(function, todo, shared)
    return _on_threads(partial(function, *shared), todo, min(thread_count(), most_threads or len(todo)))


def over_blocks(function: Callable[..., Part], count: int, *shared: Any, smallest: int = SMALLEST_BLOCK) -> list[Part]:
    """`function(*shared, start, stop)` for one or more ranges that together cover `count` items, in order."""
    size = max(smallest, -(-count // (BLOCKS_PER_CORE * thread_count())))
    return each(lambda start: function(*shared, start, min(start + size, count)), range(0, max(count, 1), size))


def _on_threads(function: Callable[[Item], Part], items: list[Item], threads: int) -> Iterator[Part]:
    """The caller works too, so calls within calls never wait for a free thread."""
    if len(items) < 2 or threads == 1:
        yield from map(function, items)
        return
    results: deque[Future[Part]] = deque(Future() for _ in items)
    # Each runs in a copy of this context, or another thread would not know of the checkpoints' folder.
    waiting = deque(zip((partial(copy_context().run, function, item) for item in items), results, strict=True))
    own = deque([waiting.popleft()])
    for _ in range(min(threads, len(items)) - 1):
        _pool(thread_count()).submit(_work, waiting, lambda: False)
    try:
        _work(own, lambda: False)
        while results:
            _work(waiting, results[0].done)
            yield results.popleft().result()
    finally:
        waiting.clear()


def _work(waiting: deque[tuple[partial[Part], Future[Part]]], enough: Callable[[], bool]) -> None:
    while not enough():
        try:
            job, result = waiting.popleft()
        except IndexError:
            return
        try:
            result.set_result(job())
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # raised again in its turn, so that the first fault is the one reported
            result.set_exception(error)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "samewise")
