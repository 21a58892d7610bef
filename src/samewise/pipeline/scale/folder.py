"""Folder: where the steps of a partitioned run leave their data for each other, as Parquet."""

from __future__ import annotations

import io
import shutil
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.errors import InputError

BUCKET = "bucket"
SMALLEST_ROW_GROUP = 1000


@dataclass(frozen=True)
class Folder:
    """A file appears whole or not at all, so a step that was cut off can run again."""

    path: Path

    def check(self) -> None:
        if not self.path.is_dir():
            remedy = "Give --work a folder that every node has at the same path, and may write to."
            raise InputError("a worker cannot see this folder", remedy, file=self.path)

    def put(self, name: str, part: int, content: bytes | memoryview) -> None:
        try:
            draft = Path(mkdtemp(dir=self.path), name)
            draft.write_bytes(content)
            draft.replace(self.file(name, part))
            draft.parent.rmdir()
        except OSError as error:
            remedy = "Give --work a folder on a disk with room."
            raise InputError(f"cannot hold the run's data: {error.strerror}", remedy, file=self.path.parent) from error

    def file(self, name: str, part: int) -> Path:
        return self.path / f"{name}.{part:06}"

    def files(self, name: str) -> list[Path]:
        return sorted(self.path.glob(f"{name}.*"))

    def write(self, name: str, part: int, frame: pl.DataFrame, row_group: int | None = None) -> None:
        frame.write_parquet(content := io.BytesIO(), compression="lz4", row_group_size=row_group)
        self.put(name, part, content.getbuffer())

    def scan(self, name: str, part: int | None = None) -> pl.LazyFrame:
        """One part, or all in order."""
        files = self.files(name) if part is None else [self.file(name, part)]
        return pl.scan_parquet(files, glob=False, hive_partitioning=False)

    def read(self, name: str, part: int) -> pl.DataFrame:
        return self.scan(name, part).collect()

    def scatter(self, name: str, part: int, frame: pl.DataFrame, buckets: NDArray[Any]) -> None:
        """One side of a shuffle. The rows are sorted by bucket, so that a reader skips the row groups of the others."""
        rows = frame.with_columns(pl.Series(BUCKET, buckets.astype(np.int32)))
        rows = rows if rows[BUCKET].is_sorted() else rows[np.argsort(buckets, kind="stable")]
        self.write(name, part, rows, max(rows.height // (2 * rows[BUCKET].n_unique() + 1), SMALLEST_ROW_GROUP))

    def gather(self, name: str, bucket: int) -> pl.DataFrame:
        return self.scan(name).filter(pl.col(BUCKET) == bucket).drop(BUCKET).collect()

    def save(self, name: str, part: int, **arrays: NDArray[Any]) -> None:
        np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
        self.put(name, part, content.getbuffer())

    def load(self, name: str, part: int) -> dict[str, NDArray[Any]]:
        with np.load(self.file(name, part)) as arrays:
            return dict(arrays)

    def drop(self, *names: str) -> None:
        for name in names:
            for file in self.files(name):
                file.unlink()


class PrivateFolder:
    """Only its owner may enter it. It is removed with this object, or when Python ends."""

    def __init__(self, within: Path | None) -> None:
        self.folder = Folder(Path(mkdtemp(prefix="samewise-", dir=within)).resolve())
        self.remove = weakref.finalize(self, _remove, self.folder.path)


def _remove(path: Path) -> None:
    with suppress(OSError):  # under another name, steps that are still running cannot add to it
        path = path.rename(path.with_suffix(".done"))
    shutil.rmtree(path, ignore_errors=True)
