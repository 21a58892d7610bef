"""Finished work, kept in the folder of `--work`. Without such a folder, nothing here does or costs anything."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

from samewise.core.blocks import spread
from samewise.core.errors import InputError
from samewise.core.files import FilePath

Value = TypeVar("Value")

current_folder: ContextVar[Path | None] = ContextVar("work", default=None)


def prepared(folder: FilePath) -> Path:
    """Find out now, and not after the first long stage, that the folder cannot be written."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if Path(folder).is_file() else f"cannot be written: {error.strerror}"
        raise InputError(cause, "Give --work a folder that is writable.", file=folder) from error
    return Path(folder).resolve()


class Checkpoint:
    """One value that follows from `inputs` alone. Its file is named by them and by the code, so it is never stale."""

    def __init__(self, stage: str, *inputs: Any, folder: Path | None = None) -> None:
        self.path: Path | None = None
        if folder := folder or current_folder.get():
            from samewise.core.packing import fingerprint
            from samewise.core.version import code_version

            key = fingerprint((code_version(), stage, inputs))
            self.path = folder / f"samewise-{stage}-{key}.npz"

    def load(self) -> Any:
        """What was last saved, or None."""
        if self.path:
            from samewise.core.packing import DamagedError, read

            with suppress(FileNotFoundError, DamagedError):
                return read(self.path)
        return None

    def save(self, value: Any) -> None:
        """`value` is made of arrays, frames, dataclasses, enums and what JSON has."""
        if self.path:
            from samewise.core.packing import write

            write(self.path, value)

    def kept(self, compute: Callable[[], Value]) -> Value:
        value: Value = self.load()
        if value is None:
            self.save(value := compute())
        return value


def spread_resumably(
    stage: str, function: Callable[..., Value], items: Sequence[Any], *shared: Any, most_threads: int | None = None
) -> Iterator[Value]:
    """`blocks.spread`, with a checkpoint for each item."""
    whole = Checkpoint(stage, *shared).path
    checkpoints = [Checkpoint(stage, whole and whole.name, item) for item in items]
    parts = [checkpoint.load() for checkpoint in checkpoints]
    todo = [item for item, part in zip(items, parts, strict=True) if part is None]
    fresh = spread(function, todo, *shared, most_threads=most_threads)
    for checkpoint, part in zip(checkpoints, parts, strict=True):
        if part is None:
            checkpoint.save(part := next(fresh))
        yield part
