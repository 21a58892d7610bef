"""Index: the live CVEs as memory-mapped arrays, in the order of their ids. It is derived from the records."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from samewise.vulns.ranking.names import Names
from samewise.vulns.ranking.profile import Profile
from samewise.vulns.ranking.ragged import Array, Ragged

INDEX_VERSION = 2  # a catalogue whose index has another is indexed again when it is opened
ID_TYPE = np.dtype("S28")
_ARRAYS = "ids", "keys", "idf", "roles", "fields", "strengths", "mass", "twins", "attention", "ecosystems"


@dataclass(frozen=True, eq=False)
class Index:
    ids: Array
    keys: Array  # the sorted hashes of all terms; a term's number is its place here
    idf: Array
    roles: Array  # of each term: the fields in which any CVE has it
    terms: Ragged  # of each CVE
    fields: Array  # beside terms.values
    postings: Ragged  # the CVEs of each term
    strengths: Array  # beside postings.values: BM25's factor for frequency and length, from 1 to 255
    mass: Array  # of each CVE: the summed IDF in each Field
    twins: Array  # of each CVE: how many have the very same words
    attention: Array  # of each CVE: its references; those that are exploits, KEV among them; ten times its top score
    ecosystems: Array  # of each CVE: a bit for each registry of packages
    profile: Profile
    nicknames: Names  # that texts give their flaws
    headlines: Names  # that only the addresses of references may bear
    aliases: Names  # of products
    rejected: pl.DataFrame  # id, successors

    @classmethod
    def load(cls, folder: Path) -> Index:
        def array(name: str) -> Array:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        def ragged(name: str) -> Ragged:
            return Ragged(array(f"{name}.starts"), array(name))

        def table(name: str) -> pl.DataFrame:
            return pl.read_parquet((folder / f"{name}.parquet").read_bytes())

        return cls(
            **{name: array(name) for name in _ARRAYS},
            nicknames=Names(table("nicknames")),
            headlines=Names(table("headlines")),
            aliases=Names(table("aliases")),
            terms=ragged("terms"),
            postings=ragged("postings"),
            profile=Profile(ragged("text"), ragged("products"), ragged("versions"), array("cvss"), array("day")),
            rejected=table("rejected"),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: Iterable[str]) -> Array:
        """The row of each id, or -1."""
        return places_in(
            self.ids, np.array([cve_id.encode() if len(cve_id) <= ID_TYPE.itemsize else b"" for cve_id in ids], ID_TYPE)
        )


def places_in(ordered: Array, wanted: Array) -> Array:
    """The place of each wanted value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1, np.int32)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1).astype(np.int32)
