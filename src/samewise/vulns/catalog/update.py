"""Adding records to a catalogue. The new state is built beside the old one, which stays whole until the last step."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from samewise.core.blocks import ahead
from samewise.core.errors import InputError
from samewise.core.progress import Progress, silent
from samewise.vulns.archives import Paths
from samewise.vulns.catalog.bulk import read_in_bulk
from samewise.vulns.catalog.combining import combine
from samewise.vulns.catalog.exploitation import KINDS, Listing, no_rows, updated
from samewise.vulns.catalog.record import REJECTED, SCHEMA, Cve, as_json, to_frame
from samewise.vulns.catalog.store import PREFIX, Catalog, Folder, Manifest, damaged, locate
from samewise.vulns.ranking.index import INDEX_VERSION
from samewise.vulns.ranking.indexing import write_index
from samewise.vulns.ranking.rarity import FULL_SIZE
from samewise.vulns.report import Problem

_BATCH = 4096  # records in memory at once
_FORMATS = "Give NVD's API 2.0 or feed 1.1, CVE JSON 5, KEV or EPSS."


@dataclass(frozen=True)
class Indexed:
    """The catalogue after `index`, the number of records read, and those that could not be."""

    catalog: Catalog
    records: int
    problems: list[Problem]


def index(paths: Paths, catalog: Folder = None, *, progress: Progress = silent) -> Indexed:
    """Add files, folders and archives to the catalogue: NVD's API 2.0 and feed 1.1, CVE JSON 5, KEV and EPSS."""
    problems: list[Problem] = []
    records = 0

    def counted() -> Iterator[pl.DataFrame | Listing]:
        nonlocal records
        listings: list[Listing] = []
        for frame in _frames(read_in_bulk(paths, problems), listings):
            records += frame.height
            progress("Reading CVEs", records, max(records + _BATCH, FULL_SIZE))
            yield frame
        records += sum(listing.rows.height for listing in listings)
        yield from listings
        if problems and not records:
            others = f" {len(problems) - 1:,} more could not be read, and no CVE could." * (len(problems) > 1)
            raise InputError(problems[0].cause + others, file=problems[0].file, place=problems[0].place)
        if not records:
            raise InputError("the files hold no CVE record", _FORMATS)

    return Indexed(update_catalog(catalog, counted(), progress=progress), records, problems)


def update_catalog(
    folder: Folder,
    cves: Iterable[Cve | pl.DataFrame | Listing],
    *,
    state: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> Catalog:
    """Add records to the catalogue in `folder`, or found it. `combine` settles between records of one CVE.

    `state` is stored in the same step. It is read after the last record, so the source of the records may fill it.
    """
    path = locate(folder)
    with _sole_writer(path):
        old = Manifest.read(path) if Catalog.exists(path) else Manifest()
        new = Manifest(old.generation + 1)
        before, draft = path / old.folder_name, path / new.folder_name
        shutil.rmtree(draft, ignore_errors=True)
        try:
            listings: list[Listing] = []
            arrivals = _spill(_frames(cves, listings), draft / "arrivals")
            years = sorted({*old.years, *arrivals})
            changed = not old.generation or old.index != INDEX_VERSION
            jobs = [
                (before / f"{year}.parquet" if year in old.years else None, arrivals[year], draft / f"{year}.parquet")
                for year in years
            ]
            for done, differs in enumerate(ahead(_merge, jobs, waiting=2)):
                progress("Storing CVEs", done, len(years))
                changed |= differs
            shutil.rmtree(draft / "arrivals")
            relisted = [kind for kind in KINDS if _merge_list(kind, before, listings, draft)]
            if changed or "kev" in relisted:  # its names are indexed
                _index([draft / f"{year}.parquet" for year in years], draft, progress)
            elif relisted:
                shutil.copytree(before / "index", draft / "index")
            replace(new if changed or relisted else old, years=years, state={**old.state, **(state or {})}).write(path)
        finally:
            _remove_unused(path)
        return Catalog.open(path)


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and not needed for reading

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "update.lock", blocking=False):
            yield
    except Timeout as error:
        raise InputError("another update of this catalogue is running", "Wait until it ends.", file=folder) from error
    except OSError as error:
        cause = f"the catalogue cannot be written: {error.strerror or error}"
        raise InputError(cause, "Choose a writable folder with room to spare.", file=folder) from error


def _frames(parts: Iterable[Cve | pl.DataFrame | Listing], listings: list[Listing]) -> Iterator[pl.DataFrame]:
    """The records as frames. The lists among them are set aside in `listings`."""
    batch: list[bytes] = []
    for part in parts:
        if isinstance(part, pl.DataFrame):
            yield part
        elif isinstance(part, Listing):
            listings.append(part)
        else:
            batch.append(as_json(part))
        if len(batch) == _BATCH:
            yield to_frame(batch)
            batch = []
    yield to_frame(batch)


def _spill(frames: Iterable[pl.DataFrame], folder: Path) -> dict[str, list[Path]]:
    """Write the records as they come, in small files, and return those of each year."""
    folder.mkdir(parents=True)
    files: dict[str, list[Path]] = defaultdict(list)

    def write(numbered: tuple[int, pl.DataFrame]) -> dict[str, Path]:
        number, frame = numbered
        years = frame.group_by(pl.col("id").str.slice(4, 4).alias("year"))
        written = {}
        for (year,), records in years:
            written[year] = folder / f"{year}-{number}.arrow"
            records.write_ipc(written[year], compression="lz4")
        return written

    for written in ahead(write, enumerate(frames), waiting=1):
        for year, file in written.items():
            files[year].append(file)
    return files


def _merge(files: tuple[Path | None, list[Path], Path]) -> bool:
    """Write one year's records, and tell whether they differ from the stored ones."""
    stored, arrivals, target = files
    has_originals = stored and _originals(stored).exists()
    if stored and not arrivals:
        shutil.copyfile(stored, target)
        if has_originals:
            shutil.copyfile(_originals(stored), _originals(target))
        return False
    old = _read(stored) if stored else SCHEMA.to_frame()
    old_originals = _read(_originals(stored)) if stored and has_originals else SCHEMA.to_frame()
    known = old.join(old_originals, on="id", how="anti"), old_originals
    new, originals = combine(pl.concat([*known, *(pl.read_ipc(file.read_bytes()) for file in arrivals)]))
    _write(new, target)
    if not originals.is_empty():
        _write(originals, _originals(target))
    return not (new.equals(old) and originals.equals(old_originals))


def _merge_list(kind: str, before: Path, listings: list[Listing], draft: Path) -> bool:
    """Write KEV or EPSS, if there is any, and tell whether it differs from the stored one."""
    stored = before / f"{kind}.parquet"
    old = _read(stored) if stored.exists() else no_rows(kind)
    new = updated(old, [listing for listing in listings if listing.kind == kind])
    if not new.is_empty():
        _write(new, draft / stored.name)
    return not new.equals(old)


def _originals(year: Path) -> Path:
    return year.with_suffix(".originals.parquet")


def _write(records: pl.DataFrame, target: Path) -> None:
    with target.open("wb") as file:
        records.write_parquet(file, row_group_size=1024, compression_level=1)


def _read(file: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(file.read_bytes())
    except (FileNotFoundError, pl.exceptions.PolarsError) as error:
        raise damaged(file.parents[1], error) from error


def _index(files: list[Path], draft: Path, progress: Progress) -> None:
    folder, kev = draft / "index", draft / "kev.parquet"
    rejected = [SCHEMA.to_frame().select("id", "successors")]

    def live() -> Iterator[pl.DataFrame]:
        for done, file in enumerate(files):
            progress("Indexing CVEs", done, len(files))
            records = _read(file)
            rejected.append(records.filter(status=REJECTED).select("id", "successors"))
            yield from records.filter(pl.col("status") != REJECTED).iter_slices(_BATCH)
        yield SCHEMA.to_frame()

    write_index(live(), _read(kev) if kev.exists() else no_rows("kev"), folder)
    with (folder / "rejected.parquet").open("wb") as file:
        pl.concat(rejected).write_parquet(file)


def _remove_unused(folder: Path) -> None:
    current = Manifest.read(folder).folder_name if Catalog.exists(folder) else None
    for generation in folder.glob(f"{PREFIX}[0-9]*"):
        if generation.name != current:
            shutil.rmtree(generation, ignore_errors=True)
