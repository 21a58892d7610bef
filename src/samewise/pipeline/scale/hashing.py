"""Hashes that are the same on every machine and in every version of the libraries, which those of Polars are not."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.columns.numbers import runs, starts_of
from samewise.core.columns.texts import Texts

Hashes = NDArray[np.uint64]


def mixed(numbers: NDArray[np.integer], seed: int = 0) -> Hashes:
    """SplitMix64."""
    x = numbers.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    x ^= x >> np.uint64(31)
    return x


def hashed(texts: Texts | pl.Series, seed: int = 0) -> Hashes:
    texts = texts if isinstance(texts, Texts) else Texts.of(texts)
    text, place = runs(np.zeros(len(texts), np.int64), texts.lengths)
    signs = mixed(place.astype(np.int64) << 8 | texts.data[texts.starts[text] + place])
    return mixed(sums(signs, starts_of(texts.lengths)), seed)


def sums(hashes: Hashes, starts: NDArray[np.integer]) -> Hashes:
    """Of the runs that begin at `starts`, which end with the total length."""
    running = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=running[1:])
    return np.asarray(np.diff(running[starts]))


def buckets(hashes: Hashes, count: int) -> NDArray[np.int32]:
    return ((hashes >> np.uint64(16)) % np.uint64(count)).astype(np.int32)
