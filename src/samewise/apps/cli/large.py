"""What the commands refuse and say where the input may not fit in memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from samewise.apps.cli.console import say
from samewise.core.errors import InputError


@contextmanager
def sized_up(
    sources: Sequence[object], needing_memory: Mapping[str, object], ray: str | None, output: Path | None, shown: int
) -> Iterator[None]:
    """Refuse now what would fail after a long run. The `output` gets the rows of the first `shown` sources."""
    from samewise.pipeline.scale.budget import VARIABLE, held_in_memory, outgrow_memory

    with held_in_memory(sources, next((name for name, value in needing_memory.items() if value), None)):
        if ray and not outgrow_memory(sources):
            say(f"This runs on one machine: --ray is for tables that need more memory than {VARIABLE} allows.")
        if output and output.suffix.lower() == ".xlsx" and outgrow_memory(sources):
            _check_sheet(sources[:shown], output)
        yield


def _check_sheet(sources: Sequence[object], output: Path) -> None:
    from samewise.io.readers.shapes import shape_of
    from samewise.io.writers.workbook import MAX_ROWS

    if (rows := sum(shape_of(source).rows for source in sources)) > MAX_ROWS:
        cause = f"a sheet holds {MAX_ROWS:,} rows, and the result has about {rows:,}"
        raise InputError(cause, "Write .parquet, .csv or .tsv instead.", file=output)
