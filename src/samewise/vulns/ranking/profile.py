"""Profile: everything that is compared about some reports or CVEs, apart from their terms."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from samewise.vulns.ranking import version_kernels
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.terms import SEPARATOR

RATINGS = ("3", 0), ("3", 1), ("2", 0), ("4", 0)  # a CVSS version, and which of a document's vectors of that version
METRICS = "AV", "AC", "PR|Au", "UI", "S", "V?C", "V?I", "V?A"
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
            Ragged(
                *version_kernels.version_ranges(*map(Ragged.of_texts, documents["version", "title", "description"]))
            ),
            np.frombuffer(b"".join(map(_metrics, documents["cvss"].to_list())), np.uint8).reshape(
                -1, len(RATINGS), len(METRICS)
            ),
            documents["published"].to_physical().fill_null(0).to_numpy(),
        )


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
