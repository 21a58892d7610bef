"""Messages and progress bars, on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from samewise.core.progress import Progress, silent

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def say(*lines: str) -> None:
    if (held := _held.get()) is None:
        print(*lines, sep="\n", file=sys.stderr)
    else:
        held += "\n".join(lines).splitlines()


@contextmanager
def holding_messages() -> Iterator[list[str]]:
    """The lines that are said meanwhile go into this list instead."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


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
