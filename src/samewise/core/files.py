"""Replacing a file in one step, so that an interrupted run leaves the old one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from samewise.core.errors import InputError

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a draft's path to write to; the draft takes the place of `path` when the block ends without error."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced, only written to
            with TemporaryDirectory() as folder, target.open("wb") as stream:
                yield (draft := Path(folder, target.name))
                with draft.open("rb") as written:
                    shutil.copyfileobj(written, stream)
            return
        real = target.resolve()
        with TemporaryDirectory(dir=real.parent, prefix=".samewise-") as folder:
            yield (draft := Path(folder, target.name))
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot be written: {error.strerror or error}"
        raise InputError(cause, "Choose a file in a folder that exists and is writable.", file=path) from error


def refuse_overwriting(inputs: Iterable[FilePath | None], outputs: Iterable[FilePath | None]) -> None:
    sources = {Path(path).resolve() for path in inputs if path}
    for output in outputs:
        if output and Path(output).resolve() in sources:
            raise InputError(
                "it is an input, and would be overwritten", "Choose another name for the output.", file=output
            )
