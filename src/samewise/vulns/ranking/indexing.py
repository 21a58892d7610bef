"""Writing the index, a slice of the records at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from samewise.vulns.ranking import kernels
from samewise.vulns.ranking.index import ID_TYPE
from samewise.vulns.ranking.profile import Profile
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.rarity import rarity
from samewise.vulns.ranking.terms import SEPARATOR, Field, Terms

SATURATION, LENGTH_EFFECT = 0.9, 0.5  # BM25's k1 and b
SIDE_WEIGHT = 0.4  # of a term that stands in neither the CVE's prose nor its names
_AT_ONCE = 2  # slices; more would be faster on a large machine, at 60 MB each
_CENTRAL = int(Field.TITLE | Field.TEXT | Field.PRODUCT | Field.VENDOR | Field.NAME | Field.IDENTIFIER | Field.LINK)
_PROSE = int(Field.TITLE | Field.TEXT)


def write_index(records: Iterable[pl.DataFrame], folder: Path) -> None:
    """Index the catalogue's rows, which come in at least one frame and in the order of their ids."""
    folder.mkdir()
    columns: dict[str, list[Array | Ragged]] = defaultdict(list)
    slices = []
    waiting = iter(records)
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        while frames := list(islice(waiting, 2 * _AT_ONCE)):
            for terms, others in threads.map(_analyse, frames):
                slices.append(terms)
                for name, values in others.items():
                    columns[name].append(values)
    while columns:
        _save(folder, *columns.popitem())
    _write_terms(slices, folder)


def _analyse(records: pl.DataFrame) -> tuple[Terms, dict[str, Array | Ragged]]:
    documents, ids = _documents(records), np.array(records["id"].to_list(), ID_TYPE)
    return Terms.of(documents), {"ids": ids, **vars(Profile.of(documents))}


def _documents(records: pl.DataFrame) -> pl.DataFrame:
    def of_affected(name: str) -> pl.Expr:
        return pl.col("affected").list.eval(pl.element().struct.field(name))

    lists = {
        "vendor": of_affected("vendor").list.unique(maintain_order=True),
        "product": of_affected("product").list.unique(maintain_order=True),
        "version": of_affected("versions")
        .list.eval(pl.element().explode(empty_as_null=False))
        .list.unique(maintain_order=True),
        "cwe": pl.col("cwes"),
        "cvss": pl.col("cvss").list.eval(pl.element().struct.field("vector")),
        "credit": pl.col("credits"),
        "references": pl.col("references"),
    }
    joined = {name: values.list.join(SEPARATOR) for name, values in lists.items()}
    return records.select("title", "description", "published", **joined).with_columns(aliases=pl.lit(""))


def _write_terms(slices: list[Terms], folder: Path) -> None:
    keys = pl.Series(np.concatenate([part.keys for part in slices])).unique().sort().to_numpy()
    frequency = np.zeros(len(keys), np.int64)
    for part in slices:
        numbers = np.searchsorted(keys, part.keys)
        frequency[numbers] += np.bincount(part.places.values, minlength=len(numbers))
        part.places.values[:] = numbers[part.places.values]
    idf = rarity(keys, frequency, sum(len(part.places) for part in slices))
    _save(folder, "keys", [keys])
    _save(folder, "idf", [idf])
    _save(folder, "mass", [_mass(part, idf) for part in slices])
    _save(folder, "twins", [_twins(slices, keys)])
    _save(folder, "terms", [part.places for part in slices])
    _save(folder, "fields", [part.fields for part in slices])
    _write_postings(slices, frequency, folder)


def _mass(part: Terms, idf: Array) -> Array:
    rows, fields = part.places.rows.astype(np.int32), part.fields.astype(np.uint32)
    return kernels.sum_by_comparison(rows, fields, idf[part.places.values], len(Field), len(part.places)).T


def _twins(slices: list[Terms], keys: Array) -> Array:
    prints = np.concatenate([part.sums(keys[part.places.values] >> np.uint64(24), _PROSE) for part in slices])
    _, group, sizes = np.unique(prints, return_inverse=True, return_counts=True)
    twins: Array = sizes[group].astype(np.int32)
    return twins


def _write_postings(slices: list[Terms], frequency: Array, folder: Path) -> None:
    lengths = [part.sums(np.ones(len(part.counts)), _PROSE) for part in slices]
    usual = max(1.0, sum(length.sum() for length in lengths) / max(1, sum(map(len, lengths))))
    postings = Ragged.of_lengths(frequency, np.empty(frequency.sum(), np.int32))
    strengths = np.empty(len(postings.values), np.uint8)
    free, first_row = postings.starts.copy(), 0
    for part, length in zip(slices, lengths, strict=True):
        rows, order = part.places.rows, np.argsort(part.places.values, kind="stable")
        count = np.where(part.fields & _CENTRAL, np.minimum(part.counts, 3), SIDE_WEIGHT)
        strength = count / (count + SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length[rows] / usual))
        numbers, firsts, sizes = np.unique(part.places.values[order], return_index=True, return_counts=True)
        places = np.arange(len(order)) + np.repeat(free[numbers] - firsts, sizes)
        postings.values[places], strengths[places] = first_row + rows[order], np.ceil(255 * strength[order])
        free[numbers] += sizes
        first_row += len(length)
    _save(folder, "postings", [postings])
    _save(folder, "strengths", [strengths])


def _save(folder: Path, name: str, parts: Iterable[Array | Ragged]) -> None:
    """Write arrays, or ragged ones, end to end without joining them in memory."""
    parts = list(parts)
    if lengths := [np.diff(part.starts) for part in parts if isinstance(part, Ragged)]:
        np.save(folder / f"{name}.starts.npy", Ragged.of_lengths(np.concatenate(lengths), np.empty(0)).starts)
    arrays = [part.values if isinstance(part, Ragged) else part for part in parts]
    shape = sum(map(len, arrays)), *arrays[0].shape[1:]
    with (folder / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": arrays[0].dtype.str, "fortran_order": False, "shape": shape}
        )
        for array in arrays:
            file.write(np.ascontiguousarray(array).data)
