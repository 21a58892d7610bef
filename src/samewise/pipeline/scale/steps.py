"""Steps: running one function for each piece of the data, on threads or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from samewise.core.blocks import spread
from samewise.core.errors import InputError
from samewise.core.progress import Progress
from samewise.pipeline.scale.folder import Folder

Part = TypeVar("Part")

LARGEST_PARTITION = 10**9  # bytes in memory; so results are the same under any budget from 4 GB up
PARTITIONS_IN_BUDGET = 4
TRIES = 5
HEADROOM = 1.5  # for each partition in flight, since memory that was freed is not all given back


@dataclass(frozen=True)
class Steps:
    folder: Folder
    budget: int
    progress: Progress

    @property
    def partition_bytes(self) -> int:
        return min(self.budget // PARTITIONS_IN_BUDGET, LARGEST_PARTITION)

    def each(self, stage: str, step: Callable[..., Part], items: Iterable[Any], *shared: Any) -> list[Part]:
        """`step(folder, *shared, item)` for each item. Steps leave their data in the folder, and return little."""
        parts, todo = [], list(items)
        at_once = int(self.budget / (HEADROOM * self.partition_bytes))
        self.progress(stage, 0, len(todo))
        for part in spread(
            _step, ((uuid4().hex, item) for item in todo), step, self.folder, *shared, most_threads=at_once
        ):
            parts.append(part)
            self.progress(stage, len(parts), len(todo))
        return parts

    def once(self, stage: str, step: Callable[..., Part], *arguments: Any) -> Part:
        return self.each(stage, step, arguments[-1:], *arguments[:-1])[0]


def _step(step: Callable[..., Part], folder: Folder, *arguments: Any) -> Part:
    *shared, (name, item) = arguments
    folder.check()
    tries = folder.file(marks := f"tries-{name}", 0)  # Ray Data would try for ever
    if (count := tries.stat().st_size if tries.exists() else 0) == TRIES:
        remedy = "If memory ran out, give each node fewer CPUs. With --work, a new run resumes."
        raise InputError(f"a piece of work has lost its worker {TRIES} times", remedy)
    folder.put(marks, 0, bytes(count + 1))
    part = step(folder, *shared, item)
    tries.unlink(missing_ok=True)
    return part
