"""Writing without loss: a file is replaced in one step, and never one that was read."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from samewise.core.errors import InputError

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Inputs:
    """What a run reads, and so what its outputs must leave alone. Every result keeps its own."""

    files: tuple[Path, ...] = ()
    folders: tuple[Path, ...] = ()  # all that lies in these is read, so a new file would be read the next time

    @classmethod
    def of(cls, *sources: object) -> Inputs:
        """Of paths, of other Inputs and of what has `inputs`. Anything else, such as a frame or None, adds nothing."""
        files: list[Path] = []
        folders: list[Path] = []
        for source in sources:
            if isinstance(source, str | os.PathLike):
                files.append(Path(split_sheet(source)[0]).absolute())
            elif isinstance(held := getattr(source, "inputs", source), Inputs):
                files += held.files
                folders += held.folders
        return cls(tuple(files), tuple(folders))

    @classmethod
    def under(cls, *sources: object) -> Inputs:
        """The same, where a folder is read with all that it holds."""
        inputs = cls.of(*sources)
        return cls(inputs.files, (*inputs.folders, *filter(Path.is_dir, inputs.files)))

    def protect(self, *outputs: FilePath | None) -> None:
        """Refuse an output that is an input under any name, lies in a folder that is read, or is given twice."""
        taken: set[object] = set()
        for output in filter(None, outputs):
            real, identity = Path(os.path.realpath(output)), _identity(Path(output))
            if real.exists() and not (real.is_file() or real.is_dir()):
                continue  # a pipe or a device keeps nothing
            within = (folder.rglob("*") for folder in self.folders)  # these may be links to files elsewhere
            if real.is_file() and identity in map(_identity, chain(self.files, *within)):
                raise InputError(
                    "it is an input, and would be overwritten", "Choose another name for the output.", file=output
                )
            for folder in self.folders:
                if _identity(folder) in map(_identity, (real, *real.parents, *Path(output).absolute().parents[:1])):
                    cause = f"it lies in the folder {folder.name}, which is an input, and would be read the next time"
                    raise InputError(cause, "Put it outside that folder.", file=output)
            if (identity or real) in taken:
                raise InputError("it is given for two outputs", "Give each a name of its own.", file=output)
            taken.add(identity or real)


def split_sheet(path: FilePath) -> tuple[FilePath, str | None]:
    """`book.xlsx#People` as the file and the sheet."""
    named = re.fullmatch(r"(.+\.xls[xm])#([^/\\]+)", str(path), re.IGNORECASE)
    return (named[1], named[2]) if named and not Path(path).exists() else (path, None)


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
        # Beside the target: on Windows, a file from a temporary folder would keep that folder's owner-only access.
        real = target.resolve()
        draft = real.with_name(f".samewise-{os.urandom(8).hex()}{target.suffix}")
        draft.touch(stat.S_IMODE(real.stat().st_mode) | stat.S_IWUSR if real.exists() else 0o666, exist_ok=False)
        try:
            yield draft
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot be written: {error.strerror or error}"
        raise InputError(cause, "Choose a file in a writable folder, on a disk with room.", file=path) from error


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file: links of both kinds, and other letter case where the system ignores it."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
