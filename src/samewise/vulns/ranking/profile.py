"""Profile: everything that is compared about some reports or CVEs, apart from their terms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.vulns.ranking.ragged import Array, Ragged

MAX_RANGES = 256  # of one document
VERSION_BASE = 10_000.0
_VERSION_PARTS = 4
_VERSION = r"[0-9]+(?:\.[0-9]+)*"
_DOTTED = r"[0-9]+(?:\.[0-9]+)+"
_OPEN_BELOW = r"(?i-u)<|before|prior|earlier|through|up to|older|below"
_OPEN_ABOVE = r"(?i)<[^=]|before|prior to|(?:earlier|older) than"
RATINGS = ("3", 0), ("3", 1), ("2", 0), ("4", 0)  # a CVSS version, and which of a document's vectors of that version
METRICS = "AV", "AC", "PR|Au", "UI", "S", "V?C", "V?I", "V?A"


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
            Ragged.of_texts(documents["product"].list.head(20).list.join(", ")),
            _ranges(documents),
            _metrics(documents),
            documents["published"].to_physical().fill_null(0).to_numpy(),
        )


def _ranges(documents: pl.DataFrame) -> Ragged:
    """The stated ranges, and the versions in the title. Where there is neither, those in the description."""
    phrase = rf"(?i-u)(?:(?:<=?|before|prior to|through|up to) ?v?)?{_DOTTED}(?: (?:and|or) (?:earlier|prior|below))?"
    stated = pl.concat_list("version", pl.col("title").str.extract_all(phrase))
    prose = pl.col("description").str.replace_all(r"CVSS[^A-Z]{0,40}", "").str.extract_all(phrase)
    spec, numbers = pl.col("spec"), pl.col("numbers")
    dotted = spec.str.extract_all(_DOTTED)
    ranges = (
        documents.select(spec=pl.when(stated.list.len() > 0).then(stated).otherwise(prose).list.tail(MAX_RANGES))
        .with_row_index("row")
        .explode("spec", empty_as_null=False)
        .with_columns(numbers=pl.when(dotted.list.len() > 0).then(dotted).otherwise(spec.str.extract_all(_VERSION)))
        .filter(numbers.list.len() > 0)
        .select(
            "row",
            low=_as_number(numbers.list.first()),
            high=_as_number(numbers.list.last()),
            excluded=spec.str.contains(_OPEN_ABOVE),
            open=spec.str.contains(_OPEN_BELOW) & (numbers.list.len() == 1),
        )
    )
    bounds = ranges.select(
        pl.when("open").then(0.0).otherwise("low"), pl.col("high") - 0.5 * pl.col("excluded")
    ).to_numpy()
    return Ragged.of_rows(ranges["row"].to_numpy(), np.sort(bounds, axis=1), documents.height)


def _as_number(version: pl.Expr) -> pl.Expr:
    parts = version.str.split_exact(".", _VERSION_PARTS)
    digits = (parts.struct[at].cast(pl.Float64).fill_null(0).clip(0, VERSION_BASE - 1) for at in range(_VERSION_PARTS))
    return pl.sum_horizontal(digit * VERSION_BASE ** (_VERSION_PARTS - 1 - at) for at, digit in enumerate(digits))


def _metrics(documents: pl.DataFrame) -> Array:
    letters = np.zeros((documents.height, len(RATINGS), len(METRICS)), np.uint8)
    for at, (version, which) in enumerate(RATINGS):
        start = "AV:" if version == "2" else f"CVSS:{version}"
        vectors = documents["cvss"].list.filter(pl.element().str.starts_with(start)).list.get(which, null_on_oob=True)
        if vectors.count():
            distinct = vectors.fill_null("").unique().sort()
            found = (distinct.str.extract(f"(?:^|/)(?:{name}):([A-Z])").fill_null("\0") for name in METRICS)
            table = np.column_stack([Ragged.of_texts(column).values for column in found])
            letters[:, at] = table[distinct.search_sorted(vectors.fill_null("")).to_numpy()]
    return letters
