"""Catalog: every known CVE, as a folder of columns and an index."""

from __future__ import annotations

import mmap
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path

import orjson
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import replacing
from samewise.vulns.catalog.exploitation import KINDS, Exploitation
from samewise.vulns.catalog.record import REJECTED, SCHEMA, Cve, from_frame
from samewise.vulns.ranking.index import INDEX_VERSION, Index

FORMAT = 1
MANIFEST = "catalog.json"
PREFIX = "samewise-cves-"  # of the folders that an update may delete
HOW_TO_FILL = "Download it with `samewise cve sync`, or read files that you have with `samewise cve index PATH`."
Folder = str | PathLike[str] | None


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("samewise", appauthor=False) / "catalog"


def locate(folder: Folder) -> Path:
    return default_folder() if folder is None else Path(folder)


def year_of(cve_id: str) -> str:
    return cve_id[4:8]


@dataclass(frozen=True)
class Manifest:
    """Names the folder that holds the records. Replacing this one file is what makes an update count."""

    generation: int = 0
    index: int = INDEX_VERSION
    years: list[str] = field(default_factory=list)
    state: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @property
    def folder_name(self) -> str:
        return f"{PREFIX}{self.generation}"

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        try:
            stored = orjson.loads((folder / MANIFEST).read_bytes())
            if stored["format"] <= FORMAT:
                return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(folder, error) from error
        raise InputError("this catalogue was written by a newer samewise", "Upgrade samewise.", file=folder)

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as draft:
            draft.write_bytes(orjson.dumps(asdict(self), option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS))


def damaged(folder: Path, error: Exception) -> InputError:
    return InputError(f"the catalogue is damaged ({error})", f"Delete this folder. {HOW_TO_FILL}", file=folder)


class Catalog:
    """The CVEs on disk. Its files are mapped when it is opened, so a later update does not disturb it."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.state = folder, manifest.state
        content = folder / manifest.folder_name
        try:
            self._years = {year: _mapped(content / f"{year}.parquet") for year in manifest.years}
            lists = {kind: content / f"{kind}.parquet" for kind in KINDS}
            self._lists = {kind: _mapped(file) for kind, file in lists.items() if file.exists()}
            self.index = Index.load(content / "index")
        except (OSError, ValueError, EOFError, pl.exceptions.PolarsError) as error:
            raise damaged(folder, error) from error

    @staticmethod
    def exists(folder: Folder = None) -> bool:
        return (locate(folder) / MANIFEST).is_file()

    @classmethod
    def open(cls, folder: Catalog | Folder = None) -> Catalog:
        """Open the catalogue in `folder`, by default the one in the user's data folder."""
        if isinstance(folder, Catalog):
            return folder
        path = locate(folder)
        if not cls.exists(path):
            raise InputError("there is no CVE catalogue here", HOW_TO_FILL, file=path)
        manifest = Manifest.read(path)
        if manifest.index != INDEX_VERSION:
            from samewise.vulns.catalog.update import update_catalog

            return update_catalog(path, ())
        try:
            return cls(path, manifest)
        except InputError:
            if Manifest.read(path) == manifest:
                raise
            return cls.open(path)  # an update ended in between, and took the old files away

    def __len__(self) -> int:
        return len(self.index) + len(self._successors)

    def __contains__(self, cve_id: str) -> bool:
        return cve_id in self._successors or bool(self.index.rows_of([cve_id])[0] >= 0)

    def __repr__(self) -> str:
        return f"Catalog({str(self.folder)!r}: {len(self)} CVEs)"

    def lookup(self, ids: Iterable[str]) -> dict[str, Cve]:
        """The records of those ids that the catalogue has. One call for many is much faster than many calls."""
        wanted = sorted(set(ids))
        frames = self._frames(pl.all(), {year_of(cve_id) for cve_id in wanted}, pl.col("id").is_in(wanted))
        return {cve.id: cve for frame in frames for cve in from_frame(frame)}

    def get(self, cve_id: str) -> Cve | None:
        return self.lookup([cve_id]).get(cve_id)

    def current(self, cve_id: str) -> tuple[str, ...]:
        """The ids to use for this one: itself unless it is rejected, and else its successors, which may be none."""
        found = [cve_id]
        for known in found:
            found += [successor for successor in self._successors.get(known, ()) if successor not in found]
        return tuple(sorted(known for known in found if known not in self._successors))

    def exploitation(self, ids: Iterable[str]) -> dict[str, Exploitation]:
        """What KEV and EPSS say of those ids that either lists. The catalogue need not have their records."""
        wanted, found = sorted(set(ids)), dict[str, Exploitation]()
        for kind in self._lists:
            rows = self._scan(self._lists[kind], pl.all(), pl.col("id").is_in(wanted))
            for row in rows.select("id", *set(Exploitation._fields) & set(rows.columns)).iter_rows(named=True):
                cve = row.pop("id")
                found[cve] = found.get(cve, Exploitation())._replace(**row)
        return found

    @property
    def lists(self) -> dict[str, date | None]:
        """Which of `kev` and `epss` the catalogue holds, each with the day of its newest issue if that is known."""
        return {kind: self._scan(file, pl.col("issued").max()).item() for kind, file in self._lists.items()}

    def names(self) -> pl.DataFrame:
        """Every affected `vendor` and `product`, with its number of `cves` and all its `versions`."""
        versions = pl.col("versions").list.explode(empty_as_null=False).unique().sort()
        names = SCHEMA.to_frame().select("affected"), *self._frames(pl.col("affected"), self._years)
        entries = pl.concat(names).explode("affected", empty_as_null=False).unnest("affected")
        return entries.group_by("vendor", "product").agg(pl.len().alias("cves"), versions).sort("vendor", "product")

    def texts(self) -> pl.DataFrame:
        """Every CVE that is not rejected, by year: `id`, `title`, and a `text` with its description and products."""
        names = pl.concat_str(pl.element().struct.field("vendor"), pl.element().struct.field("product"), separator=" ")
        listed = pl.col("affected").list.eval(names).list.join(" "), pl.col("cwes").list.join(" ")
        text = pl.concat_str("description", *listed, separator=" ", ignore_nulls=True)
        frames = self._frames(pl.struct("id", "title", text=text), self._years, pl.col("status").ne_missing(REJECTED))
        empty = pl.DataFrame(schema=dict.fromkeys(("id", "title", "text"), pl.String))
        return pl.concat([empty, *(frame.to_series().struct.unnest() for frame in frames)])

    @cached_property
    def _successors(self) -> dict[str, list[str]]:
        return dict(self.index.rejected.iter_rows())

    def _frames(self, columns: pl.Expr, years: Iterable[str], *conditions: pl.Expr) -> Iterator[pl.DataFrame]:
        for year in sorted(self._years.keys() & set(years)):
            yield self._scan(self._years[year], columns, *conditions)

    def _scan(self, file: mmap.mmap, columns: pl.Expr, *conditions: pl.Expr) -> pl.DataFrame:
        try:
            return pl.scan_parquet(file[:]).filter(*conditions or [True]).select(columns).collect()
        except pl.exceptions.PolarsError as error:
            raise damaged(self.folder, error) from error


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
