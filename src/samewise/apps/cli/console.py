"""Messages and progress bars, on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from samewise.core.progress import Progress, silent


def say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar a stage on a terminal, and nothing elsewhere."""
    if not sys.stderr.isatty():
        yield silent
        return

    from rich import progress as rich
    from rich.console import Console

    columns = rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.TimeElapsedColumn()
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, rich.TaskID] = {}

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield update
