"""Finding the data sets under --data, and reading the two published layouts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from samewise.core.errors import InputError
from samewise.core.progress import Progress
from samewise.io.readers.folders import Folder
from samewise.io.readers.tables import read_table
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.reproduce.ceam.benchmark import Benchmark
from samewise.papers.reproduce.ceam.cert import cert_nvd, open_nvd
from samewise.papers.reproduce.ceam.paper import source_of
from samewise.papers.reproduce.ceam.protocol import Part, Protocol, draw
from samewise.papers.reproduce.folders import folders_under

RENAMED = {"weakness_name": "weakness", "intrusion_action": "impact", "product_name": "product", "affect": "product"}
PROFILING = ("vendor", "product", "weakness", "impact", "discoverer")
PAIR_COLUMNS = {"ltable_id": "left", "rtable_id": "right", "label": "label"}


def find_sources(
    root: Path, catalog: Path | None, store: Path, progress: Progress
) -> dict[str, Callable[[], Protocol]]:
    """A reader for each data set. Of several folders that fit a name, the one nearest to `root` counts."""
    folders = {folder: folder.resolve().name for folder in folders_under(root)}
    nvd = next((folder for folder, name in folders.items() if name.lower() == "nvd"), None)
    found: dict[str, Callable[[], Protocol]] = {}

    def built(advisories: Path) -> Protocol:
        return cert_nvd(advisories, open_nvd(catalog, nvd, store, progress), progress)

    for path, name in folders.items():
        folder = Folder(path, None)
        if "tableA.csv" in folder.files:
            found.setdefault(name, partial(_tables, name, folder))
        elif "ent_links" in folder.files and source_of(name):
            found.setdefault(name, partial(_triples, name, folder))
        elif "csaf" in name.lower():
            found.setdefault("cert_nvd", partial(built, path))
    if not found:
        cause = "holds no folder sf_nvd with ent_links, none with tableA.csv, and none with csaf in its name"
        raise InputError(cause, "docs/papers/ceam.md says where to get the data.", file=root)
    return found


def _triples(name: str, folder: Folder) -> Protocol:
    """OpenEA's layout. What a relation leads to has no name there, only an id that both sides use."""
    columns = "record", "relation", "value"
    edges = [_renamed(folder.read(f"rel_triples_{side}", *columns)) for side in (1, 2)]
    values = [_renamed(folder.read(f"attr_triples_{side}", *columns, may_be_blank=True)) for side in (1, 2)]
    sides = [
        pl.concat([own, described.filter(~pl.col("record").is_in(own["value"].implode()))])
        for own, described in zip(edges, values, strict=True)
    ]
    schema = _schema(sides, folder)
    schema = replace(
        schema, opaque=tuple(relation for relation in schema.relations if relation in edges[0]["relation"])
    )
    links = folder.read("ent_links", "left", "right")
    _check_ids(links, sides, folder.files["ent_links"])
    data = Benchmark.of(name, Path(folder.path), schema, sides[0], sides[1])
    return draw(data, data.pairs(links))


def _tables(name: str, folder: Folder) -> Protocol:
    """The authors' layout, with their own pairs and their own split."""
    sides = []
    for file in ("tableA.csv", "tableB.csv"):
        cells = _cells(folder, file)
        long = cells.unpivot(index=cells.columns[0], variable_name="relation").rename({cells.columns[0]: "record"})
        sides.append(_renamed(long.with_columns(pl.col("value").str.split(";;")).explode("value")))
    data = Benchmark.of(name, Path(folder.path), _schema(sides, folder), sides[0], sides[1])

    def part(file: str) -> Part:
        cells = _cells(folder, file)
        if not set(cells.columns) >= PAIR_COLUMNS.keys() or not set(cells["label"]) <= {"0", "1"}:
            remedy = f"Write the header {','.join(PAIR_COLUMNS)}, and 0 or 1 as each label."
            raise InputError("is no list of labelled pairs", remedy, file=folder.files[file])
        listed = cells.rename(PAIR_COLUMNS)
        _check_ids(listed, sides, folder.files[file])
        return Part(data.pairs(listed), data.pairs(listed.filter(label="1")))

    return Protocol(data, *map(part, ("train.csv", "valid.csv", "test.csv")))


def _cells(folder: Folder, file: str) -> pl.DataFrame:
    if file not in folder.files:
        raise InputError(f"has tableA.csv but no {file}", "docs/papers/ceam.md describes the layout.", file=folder.path)
    return read_table(folder.files[file]).cells.with_columns(pl.all().str.strip_chars())


def _renamed(artifacts: pl.DataFrame) -> pl.DataFrame:
    return artifacts.with_columns(pl.col("relation").str.to_lowercase().replace(RENAMED))


def _schema(sides: list[pl.DataFrame], folder: Folder) -> Schema:
    """The types of artifacts that both sides have."""
    ours, theirs = (set(side.filter(pl.col("value") != "")["relation"]) for side in sides)
    relations = tuple(sorted((ours & theirs) - {"cve", "cve_id"}))
    if not (profiling := tuple(relation for relation in relations if relation in PROFILING)):
        cause = f"its two sides share none of the columns {', '.join(PROFILING)}"
        raise InputError(cause, "Give both sides the same names for their columns.", file=folder.path)
    return Schema(relations, profiling)


def _check_ids(listed: pl.DataFrame, sides: list[pl.DataFrame], file: Path) -> None:
    for end, side in zip(("left", "right"), sides, strict=True):
        if (unknown := listed.join(side, left_on=end, right_on="record", how="anti", maintain_order="left")).height:
            cause = f"{unknown.height:,} of its {end} ids name no record, such as {unknown[end][0]!r}"
            raise InputError(cause, "Check the order of the sides and of the columns.", file=file)
