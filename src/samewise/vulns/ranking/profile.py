"""Profile: everything that is compared about some reports or CVEs, apart from their terms."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.terms import SEPARATOR
from samewise.vulns.version_parser import find_ranges

RATINGS = ("3", 0), ("3", 1), ("2", 0), ("4", 0)  # a CVSS version, and which of a document's vectors of that version
METRICS = "AV", "AC", "PR|Au", "UI", "S", "V?C", "V?I", "V?A"
MAX_RANGES = 256  # of one document; the last ones are kept
_METRICS = [re.compile(f"(?:^|/)(?:{name}):([A-Z])") for name in METRICS]


@dataclass(frozen=True, eq=False)
class Profile:
    text: Ragged  # bytes of title and description
    products: Ragged  # bytes of the products' names
    versions: Ragged  # (lowest, highest) of each range, as numbers that sort as versions do
    cvss: Array  # for each of RATINGS and METRICS a letter, or 0
    day: Array  # of publication, counted from 1970; 0 if unknown

    @classmethod
    def of(cls, documents: pl.DataFrame) -> Profile:
        """From the frame that `terms` takes, with the columns `cvss` (vectors) and `published`."""
        text = pl.concat_str("title", "description", separator="\n").str.strip_chars()
        return cls(
            Ragged.of_texts(documents.select(text).to_series()),
            Ragged.of_texts(documents["product"].str.split(SEPARATOR).list.head(20).list.join(", ")),
            _versions(documents),
            np.frombuffer(b"".join(map(_metrics, documents["cvss"].to_list())), np.uint8).reshape(
                -1, len(RATINGS), len(METRICS)
            ),
            documents["published"].to_physical().fill_null(0).to_numpy(),
        )


def version_numbers(texts: Ragged, *, fields: bool = False) -> Ragged:
    """The (lowest, highest) of each range. Half less means "below it", and "from 2.0" counts as 2.0."""
    starts, spans = find_ranges(texts.starts, texts.values, fields, True)
    low, high = spans["low"]["number"], spans["high"]
    highest = np.where(high["size"] > 0, high["number"] - 0.5 * (high["included"] == 0), low)
    return Ragged(starts, np.column_stack([np.minimum(low, highest), np.maximum(low, highest)]))


def _versions(documents: pl.DataFrame) -> Ragged:
    """The ranges that each document states, with those in its title, or else those in its description."""
    stated, titled = Ragged.of_texts(documents["version"]), version_numbers(Ragged.of_texts(documents["title"]))
    silent = np.flatnonzero(np.diff(stated.starts) + np.diff(titled.starts) == 0)
    parts = (
        version_numbers(stated, fields=True),
        titled,
        version_numbers(Ragged.of_texts(documents["description"][silent])),
    )
    rows = np.concatenate([parts[0].rows, parts[1].rows, silent[parts[2].rows]])
    order = np.argsort(rows, kind="stable")
    order = order[np.cumsum(np.bincount(rows))[rows[order]] - np.arange(len(rows)) <= MAX_RANGES]
    return Ragged.of_rows(rows[order], np.concatenate([part.values for part in parts])[order], len(documents))


@lru_cache(maxsize=4096)
def _metrics(vectors: str) -> bytes:
    listed, letters = vectors.split(SEPARATOR), ""
    for version, which in RATINGS:
        start = "AV:" if version == "2" else f"CVSS:{version}"
        letters += _letters("".join([one for one in listed if one.startswith(start)][which : which + 1]))
    return letters.encode()


@lru_cache(maxsize=4096)
def _letters(vector: str) -> str:
    return "".join(found[1] if (found := metric.search(vector)) else "\0" for metric in _METRICS)
