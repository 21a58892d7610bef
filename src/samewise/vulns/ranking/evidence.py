"""One line for each pair that says what it rests on, in words that can be looked up in the report and the CVE."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.vulns.ranking.overlap import PROSE, WORDS, Overlap
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import Pool
from samewise.vulns.ranking.terms import Field

_SPELLED = PROSE | Field.PRODUCT | Field.VENDOR | Field.VERSION | Field.IDENTIFIER | Field.CREDIT
_NAMING = Field.TITLE | Field.PRODUCT
_TELLING = 5.0  # the least weight of a word whose absence is worth saying


def evidence(pool: Pool, shown: Array) -> pl.Series:
    """The lines of the shown candidates, row by row."""
    overlap, pairs = pool.overlap, np.flatnonzero(shown)
    mine, theirs = overlap.queries.terms.fields[overlap.places], overlap.fields
    wanted = shown.ravel()[overlap.pairs]

    def listed(mask: Array, most: int) -> pl.Series:
        return _listed(overlap, overlap.pairs[wanted & mask], overlap.places[wanted & mask], pairs, most)

    def both(field: Field) -> Array:
        return np.asarray(mine & theirs & int(field) > 0)

    words = (mine & int(_SPELLED) > 0) & (theirs & int(WORDS | Field.CREDIT) > 0)
    numbers = "days_later", "nearness", "cvss", "version_covered", "text_cover"
    frame = pl.DataFrame({name: pool.features[name][shown] for name in numbers}).with_columns(
        words=listed(words | both(Field.NAME), 6),
        links=listed(both(Field.LINK), 1),
        kinds=listed(both(Field.KIND), 2),
        cwes=listed(both(Field.CWE), 2),
        missing=_listed(overlap, *_missing(overlap, pairs), pairs, 3),
    )
    return frame.select(pl.concat_str(_clauses(), separator="; ", ignore_nulls=True)).to_series()


def _clauses() -> list[pl.Expr]:
    days, cvss, covered = pl.col("days_later").cast(pl.Int32), pl.col("cvss"), pl.col("version_covered")
    apart = pl.format(
        "published {} day{} {}", days.abs(), _either(days.abs() == 1, "", "s"), _either(days > 0, "later", "earlier")
    )
    return [
        "shares " + pl.col("words"),
        "both refer to " + pl.col("links"),
        pl.when(pl.col("text_cover") >= 0.8).then(pl.lit("has most words of the description")),
        "both say " + pl.col("kinds"),
        "both " + pl.col("cwes"),
        pl.when(covered >= 0).then(_either(covered > 0, "versions agree", "versions differ")),
        pl.when(cvss >= 0).then(_either(cvss == 1, "same CVSS vector", "CVSS vectors differ")),
        pl.when(pl.col("nearness") != -1).then(
            pl.when(days == 0).then(pl.lit("published the same day")).otherwise(apart)
        ),
        "lacks " + pl.col("missing"),
    ]


def _either(condition: pl.Expr, yes: str, no: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(yes)).otherwise(pl.lit(no))


def _missing(overlap: Overlap, pairs: Array) -> tuple[Array, Array]:
    """The telling words of a report's title and products that a candidate does not have."""
    queries = overlap.queries
    fields = queries.terms.fields
    telling = (
        (fields & int(_NAMING) > 0) & (fields & int(Field.VERSION) == 0) & (queries.idf * queries.trust > _TELLING)
    )
    asked = queries.terms.places.places(pairs // overlap.shape[1])
    kept = telling[asked.values]
    pairs, places = pairs[asked.rows[kept]], asked.values[kept]
    found = (overlap.pairs.astype(np.int64) * len(fields) + overlap.places)[telling[overlap.places]]
    absent = ~pl.Series(pairs * len(fields) + places).is_in(pl.Series(found).implode()).to_numpy()
    return pairs[absent], places[absent]


def _listed(overlap: Overlap, pairs: Array, places: Array, wanted: Array, most: int) -> pl.Series:
    """For each wanted pair, the weightiest of its terms as the report spells them; null where it has none."""
    queries = overlap.queries
    order = np.argsort(pairs - (queries.idf * queries.trust)[places].astype(np.float64) / 64, kind="stable")
    pairs, places = pairs[order], places[order]
    starts, ends = np.searchsorted(pairs, wanted), np.searchsorted(pairs, wanted, side="right")
    places = np.append(places, 0)
    columns = []
    for step in range(most):
        chosen = pl.Series(places[np.minimum(starts + step, ends)]).set(pl.Series(starts + step >= ends), None)
        columns.append(queries.terms.words.gather(chosen).alias(str(step)))
    joined = pl.concat_str(pl.all(), separator=", ", ignore_nulls=True)
    return pl.DataFrame(columns).select(pl.when(pl.col("0").is_not_null()).then(joined)).to_series()
