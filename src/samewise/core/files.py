"""Writing without loss: a file is replaced in one step, and never one that was read."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from samewise.core.databases import Address, address_of, connected
from samewise.core.errors import STANDARD_STREAM, InputError

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Inputs:
    """What a run reads, and so what its outputs must leave alone. Every result keeps its own."""

    files: tuple[Path, ...] = ()
    folders: tuple[Path, ...] = ()  # all that lies in these is read, so a new file would be read the next time
    tables: tuple[Address, ...] = ()

    @classmethod
    def of(cls, *sources: object) -> Inputs:
        """Of paths, of other Inputs and of what has `inputs`. Anything else, such as a frame or None, adds nothing."""
        files: list[Path] = []
        folders: list[Path] = []
        tables: list[Address] = []
        for source in sources:
            if address := address_of(source):
                tables.append(replace(address, database=str(address.file.absolute())) if address.file else address)
            elif is_standard(source):
                files.append(Path("/dev/stdin"))  # the shell may have opened a file as that
            elif isinstance(source, str | os.PathLike):
                files.append(Path(split_sheet(source)[0]).absolute())
                folders += files[-1:] if parquet_parts(source) else []
            elif isinstance(held := getattr(source, "inputs", source), Inputs):
                files += held.files
                folders += held.folders
                tables += held.tables
        return cls(tuple(files), tuple(folders), tuple(dict.fromkeys(tables)))

    @classmethod
    def under(cls, *sources: object) -> Inputs:
        """The same, where a folder is read with all that it holds."""
        inputs = cls.of(*sources)
        return replace(inputs, folders=(*inputs.folders, *filter(Path.is_dir, inputs.files)))

    def protect(self, *outputs: FilePath | None) -> None:
        """Refuse an output that is an input under any name, lies in a folder that is read, or is given twice."""
        taken: set[Hashable] = set()
        for output in filter(None, outputs):
            if is_standard(output):
                name: Hashable = STANDARD_STREAM
            elif (address := address_of(output)) and (address.table or not address.file):
                name = self._protect_table(address)
            elif Path(output).exists() and not (Path(output).is_file() or Path(output).is_dir()):
                continue  # a pipe or a device keeps nothing
            else:
                name = self._protect_file(output, *filter(None, (table.file for table in self.tables)))
            if name in taken:
                raise InputError("it is given for two outputs", "Give each a name of its own.", file=output)
            taken.add(name)

    def _protect_file(self, output: FilePath, *others: Path) -> Hashable:
        real, identity = Path(os.path.realpath(output)), _identity(Path(output))
        within = (folder.rglob("*") for folder in self.folders)  # these may be links to files elsewhere
        if real.is_file() and identity in map(_identity, chain(self.files, others, *within)):
            raise _overwritten(output)
        for folder in self.folders:
            if _identity(folder) in map(_identity, (real, *real.parents, *Path(output).absolute().parents[:1])):
                cause = f"it lies in the folder {folder.name}, which is an input, and would be read the next time"
                raise InputError(cause, "Put it outside that folder.", file=output)
        return identity or real

    def _protect_table(self, output: Address) -> Hashable:
        """Another table of an input's database may be written, unless the input is a view of it."""
        database = self._protect_file(output.file) if output.file else output.database
        read = [table for table in self.tables if table.engine == output.engine]
        if read and (written := _stored_in(output)) and any(written & _stored_in(table) for table in read):
            raise _overwritten(str(output))
        return database, output.table.casefold()


def is_standard(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and str(path) == STANDARD_STREAM


def parquet_parts(path: FilePath) -> list[Path]:
    """The files of a table that is stored as a folder. A benchmark's folder, which has triples, is no such table."""
    folder = Path(path)
    if not str(path) or not folder.is_dir() or any(folder.glob("*triples_*")):
        return []
    parts = (part for part in folder.rglob("*") if part.suffix.lower() in (".parquet", ".pq") and part.is_file())
    # Spark and its like keep unfinished and auxiliary files under such names.
    return sorted(part for part in parts if not re.search(r"(^|/)[._][^=/]*(/|$)", part.relative_to(folder).as_posix()))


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


def _stored_in(table: Address) -> set[Hashable]:
    if table.file and not table.file.is_file():
        return set()
    with connected(table) as database:
        return database.stored_in(database.found) if database.found else set()


def _overwritten(output: FilePath) -> InputError:
    return InputError("it is an input, and would be overwritten", "Choose another name for the output.", file=output)
