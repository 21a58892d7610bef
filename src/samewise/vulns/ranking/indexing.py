"""Writing the index, a slice of the records at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.blocks import ahead, both, each
from samewise.vulns.ranking import ecosystems, index_kernels, kernels, naming
from samewise.vulns.ranking.index import ID_TYPE
from samewise.vulns.ranking.names import Names
from samewise.vulns.ranking.naming import Usage
from samewise.vulns.ranking.profile import Profile
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.rarity import rarity
from samewise.vulns.ranking.terms import SEPARATOR, Field, Terms

SATURATION, LENGTH_EFFECT = 0.9, 0.5  # BM25's k1 and b
SIDE_WEIGHT = 0.4  # of a term that stands in neither the CVE's prose nor its names
_CENTRAL = int(Field.TITLE | Field.TEXT | Field.PRODUCT | Field.VENDOR | Field.NAME | Field.IDENTIFIER | Field.LINK)
_EXPLOIT = r"packetstorm|exploit-db|metasploit|rapid7\.com/db"
_PROSE = int(Field.TITLE | Field.TEXT)


def write_index(records: Iterable[pl.DataFrame], kev: pl.DataFrame, folder: Path) -> None:
    """Index the catalogue's rows, which come in at least one frame and in the order of their ids."""
    folder.mkdir()
    slices: list[Terms] = []
    stated = []
    for terms, arrays, said in ahead(partial(_analyse, kev), records, waiting=3):
        slices.append(terms)
        stated.append(said)
        for name, values in arrays.items():
            _save(folder, name, [values])
    usage = _write_terms(slices, folder)
    nicknames, headlines, aliases = map(pl.concat, zip(*stated, strict=True))
    nicknames = pl.concat([nicknames, naming.stated_nicknames(kev.rename({"name": "title"}))])

    def write(job: tuple[Callable[[pl.DataFrame, Usage], Names], pl.DataFrame, str]) -> None:
        choose, said, name = job
        with (folder / f"{name}.parquet").open("wb") as file:
            choose(said, usage).table.write_parquet(file)

    jobs = (naming.headlines, headlines, "headlines"), (naming.nicknames, nicknames, "nicknames")
    each(write, (*jobs, (naming.aliases, aliases, "aliases")))


def _analyse(kev: pl.DataFrame, records: pl.DataFrame) -> tuple[Terms, dict[str, Array | Ragged], list[pl.DataFrame]]:
    """A slice's terms, its other arrays, and what it says of nicknames, headlines and aliases."""
    listed = records.select("id").join(kev, on="id", how="left", maintain_order="left")
    documents = _documents(records, listed)
    arrays = {
        "ids": np.array(records["id"].to_list(), ID_TYPE),
        "attention": _attention(records, documents["references"], listed["name"].is_not_null()),
        "ecosystems": ecosystems.of_cves(documents),
    }
    called = pl.DataFrame({"name": listed["product"], "meaning": documents["product"]}).drop_nulls()
    aliases = naming.stated_aliases(documents), called.filter(pl.col("meaning").str.contains(f"^[^{SEPARATOR}]+$"))
    stated = [naming.stated_nicknames(records), naming.headline_words(documents), pl.concat(aliases)]
    return Terms.of(documents), arrays | vars(Profile.of(documents)), stated


def _attention(records: pl.DataFrame, references: pl.Series, in_kev: pl.Series) -> Array:
    score = records["cvss"].list.eval(pl.element().struct.field("score")).list.max().fill_null(0)
    columns = records["references"].list.len(), references.str.count_matches(_EXPLOIT) + in_kev, (10 * score).round()
    return np.column_stack([column.clip(0, 255).to_numpy() for column in columns]).astype(np.uint8)


def _documents(records: pl.DataFrame, kev: pl.DataFrame) -> pl.DataFrame:
    """`kev` stands beside the records. It adds its references, and its title where a record has none."""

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
        "references": pl.col("references").list.concat(kev["notes"].fill_null("").str.extract_all(r"https?://[^\s;]+")),
    }
    joined = {name: values.list.join(SEPARATOR) for name, values in lists.items()}
    title = pl.when(pl.col("title") == "").then(kev["name"].fill_null("")).otherwise("title").alias("title")
    return records.select("id", title, "description", "published", **joined).with_columns(aliases=pl.lit(""))


def _write_terms(slices: list[Terms], folder: Path) -> Usage:
    keys = np.sort(np.concatenate([part.keys for part in slices]))
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    frequency, roles = np.zeros(len(keys), np.int64), np.zeros(len(keys), np.uint16)
    numbers, counts, prints, lengths = zip(*each(partial(_renumber, keys), slices), strict=True)
    for own, count in zip(numbers, counts, strict=True):
        frequency[own] += count
    idf = rarity(keys, frequency, sum(map(len, lengths)))
    _, twins, sizes = np.unique(np.concatenate(prints), return_inverse=True, return_counts=True)
    usual = max(1.0, sum(length.sum() for length in lengths) / max(1, len(twins)))
    postings = Ragged.of_lengths(frequency, np.empty(frequency.sum(), np.int32))
    strengths = np.empty(len(postings.values), np.uint8)
    masses, own_strengths = zip(*each(partial(_weigh, idf, usual), zip(slices, lengths, strict=True)), strict=True)

    def invert() -> None:
        free, first_row = postings.starts.copy(), 0
        for part, own in zip(slices, own_strengths, strict=True):
            index_kernels.add_postings(part.places, own, first_row, free, postings.values, strengths)
            first_row += len(part.places)
        _save(folder, "postings", [postings])
        _save(folder, "strengths", [strengths])

    def save_the_rest() -> None:
        for part in slices:
            index_kernels.add_roles(part.places.values, part.fields, roles)
        for name, array in ("keys", keys), ("idf", idf), ("twins", sizes[twins].astype(np.int32)), ("roles", roles):
            _save(folder, name, [array])
        _save(folder, "terms", [part.places for part in slices])
        _save(folder, "fields", [part.fields for part in slices])
        _save(folder, "mass", masses)

    both(invert, save_the_rest)
    return Usage(keys, postings, roles)


def _renumber(keys: Array, part: Terms) -> tuple[Array, Array, Array, Array]:
    """Number a slice's terms as in `keys`. Gives those numbers, how many CVEs have each, and of each CVE's prose a
    fingerprint and the length."""
    numbers, places = np.searchsorted(keys, part.keys).astype(np.int32), part.places.values
    counts = np.bincount(places, minlength=len(numbers)).astype(np.int32)
    prose = np.flatnonzero(part.fields & _PROSE)
    rows, marks = part.places.rows.take(prose), (part.keys >> np.uint64(24)).take(places.take(prose))
    places[:] = numbers.take(places)
    return numbers, counts, np.bincount(rows, marks, len(part.places)), np.bincount(rows, None, len(part.places))


def _weigh(idf: Array, usual: float, slice_and_lengths: tuple[Terms, Array]) -> tuple[Array, Array]:
    """Each CVE's mass in every field, and each term's strength."""
    part, lengths = slice_and_lengths
    rows, fields = part.places.rows.astype(np.int32), part.fields.astype(np.uint32)
    mass = kernels.sum_by_comparison(rows, fields, idf.take(part.places.values), len(Field), len(part.places)).T
    count = np.array([SIDE_WEIGHT, 1, 2, 3])
    strengths = count / (count + SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths[:, None] / usual))
    levels = np.minimum(part.counts, 3) * (part.fields & _CENTRAL > 0)
    return mass, np.ceil(255 * strengths).astype(np.uint8).take(len(count) * rows + levels)


def _save(folder: Path, name: str, parts: Iterable[Array | Ragged]) -> None:
    """Add arrays, or ragged ones, to the end of a stored one, so that they need not be held or joined in memory."""
    for part in parts:
        if isinstance(part, Ragged):
            before = _append(folder / f"{name}.npy", part.values)
            starts = folder / f"{name}.starts.npy"
            _append(starts, before + part.starts[starts.exists() :])
        else:
            _append(folder / f"{name}.npy", part)


def _append(path: Path, array: Array) -> int:
    """Gives the length before. NumPy's header leaves room for a growing length, so it can be written again."""
    before = len(np.load(path, mmap_mode="r")) if path.exists() else 0
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": (before + len(array), *array.shape[1:])}
    with path.open("r+b" if path.exists() else "wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.seek(0, os.SEEK_END)
        file.write(np.ascontiguousarray(array).data)
    return before
