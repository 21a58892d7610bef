"""How rare a term is. A small catalogue cannot tell, so the counts of common terms in all of NVD ship as data."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from samewise.profile.rarity import idf
from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.ragged import Array

COMMON_TERMS = Path(__file__).parents[1] / "data" / "common_terms.npy"
FULL_SIZE = 200_000  # CVEs; a smaller catalogue is filled up to this with the shipped counts
_COMMON = 20
_ENTRY = np.dtype([("key", "<u8"), ("count", "<u4")])


def rarity(keys: Array, frequency: Array, size: int) -> Array:
    """The inverse document frequency of terms that `frequency` of a catalogue's `size` CVEs have."""
    if size < FULL_SIZE:
        frequency, size = frequency + usual_counts(keys) * (1 - size / FULL_SIZE), FULL_SIZE
    # BM25 adds a half to both counts. They are doubled, since `idf` takes none for less than one.
    return idf(2 * frequency + 1, 2 * (size - frequency) + 1)


def usual_counts(keys: Array) -> Array:
    """How many of FULL_SIZE CVEs have each term, or 0 for a rare one."""
    common = np.load(COMMON_TERMS)
    return np.asarray(np.append(common["count"], 0)[places_in(common["key"], keys)])


def common_terms(index: Index) -> Array:
    """What COMMON_TERMS holds, from the index of a full catalogue."""
    counts = np.diff(index.postings.starts) * FULL_SIZE // len(index)
    common = counts >= _COMMON
    return np.asarray(np.rec.fromarrays([index.keys[common], counts[common]], dtype=_ENTRY))
