"""Working on the pieces of a stream while the next ones are read."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from samewise.blocks import thread_count

Item = TypeVar("Item")
Part = TypeVar("Part")

_THREADS = 2  # more would be faster on a large machine, at 60 MB each


def ahead(function: Callable[[Item], Part], items: Iterable[Item], waiting: int) -> Iterator[Part]:
    """`map` on threads, in order, which takes no more than `waiting` items before their turn."""
    results: deque[Future[Part]] = deque()
    with ThreadPoolExecutor(min(_THREADS, thread_count())) as threads:
        for item in items:
            results.append(threads.submit(function, item))
            if len(results) > waiting:
                yield results.popleft().result()
        while results:
            yield results.popleft().result()
