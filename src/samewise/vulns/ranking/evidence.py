"""One line for each pair that says what it rests on, in words that can be looked up in the report and the CVE."""

from __future__ import annotations

from functools import cache

import numpy as np
import polars as pl

from samewise.core.columns.numbers import places_in_runs, runs
from samewise.core.columns.texts import listed
from samewise.vulns.ranking.index import places_in
from samewise.vulns.ranking.overlap import PROSE, WORDS, Overlap
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import Pool
from samewise.vulns.ranking.terms import Field

_SPELLED = PROSE | Field.PRODUCT | Field.VENDOR | Field.VERSION | Field.IDENTIFIER | Field.CREDIT
_NAMING = Field.TITLE | Field.PRODUCT
_TELLING = 3.5  # the least weight of a word whose absence is worth saying
_FILLERS = (
    "about after all allow allows also any been before being both but certain com do does due either even here how if "
    "into issue might more must no not now one only other our over same should since so some such than their them "
    "then there these they those through two under up use used using version versions vulnerability vulnerable was "
    "we were what when where while who will within without would you your"
)


def evidence(pool: Pool, shown: Array) -> pl.Series:
    """The lines of the shown candidates, row by row."""
    overlap, pairs = pool.overlap, np.flatnonzero(shown)
    mine, theirs = overlap.queries.terms.fields[overlap.places], overlap.fields
    wanted = shown.ravel()[overlap.pairs]
    meaningful = ~overlap.queries.terms.words.str.to_lowercase().is_in(_FILLERS.split()).to_numpy()

    def shared(mask: Array, most: int) -> tuple[Array, Array]:
        return _weightiest(overlap, overlap.pairs[wanted & mask], overlap.places[wanted & mask], most)

    def both(field: Field) -> Array:
        return np.asarray(mine & theirs & int(field) > 0)

    words = (mine & int(_SPELLED) > 0) & (theirs & int(WORDS | Field.CREDIT) > 0)
    words = (words | both(Field.NAME)) & meaningful[overlap.places]
    numbers = "days_later", "nearness", "cvss", "version_meets", "text_cover", "cve_product"
    lists = {
        "words": shared(words, 7),
        "links": shared(both(Field.LINK), 1),
        "kinds": shared(both(Field.KIND), 2),
        "cwes": shared(both(Field.CWE), 2),
        "missing": _weightiest(overlap, *_missing(overlap, pairs, meaningful), 3),
    }
    columns = {name: pool.features[name][shown] for name in numbers} | _spelled(overlap, lists, pairs)
    return pl.DataFrame(columns).select(pl.concat_str(_clauses(), separator="; ", ignore_nulls=True)).to_series()


@cache
def _clauses() -> list[pl.Expr]:
    days, cvss, meets = pl.col("days_later").cast(pl.Int32), pl.col("cvss"), pl.col("version_meets")
    apart = pl.format(
        "published {} day{} {}", days.abs(), _either(days.abs() == 1, "", "s"), _either(days > 0, "later", "earlier")
    )
    return [
        "shares " + pl.col("words"),
        "both refer to " + pl.col("links"),
        pl.when(pl.col("text_cover") >= 0.8).then(pl.lit("has most words of the description")),
        "both say " + pl.col("kinds"),
        "both " + pl.col("cwes"),
        pl.when(meets >= 0, pl.col("cve_product") > 0).then(_either(meets > 0, "versions overlap", "versions differ")),
        pl.when(cvss >= 0).then(_either(cvss == 1, "same CVSS vector", "CVSS vectors differ")),
        pl.when(pl.col("nearness") != -1).then(
            pl.when(days == 0).then(pl.lit("published the same day")).otherwise(apart)
        ),
        "lacks " + pl.col("missing"),
    ]


def _either(condition: pl.Expr, yes: str, no: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(yes)).otherwise(pl.lit(no))


def _missing(overlap: Overlap, pairs: Array, meaningful: Array) -> tuple[Array, Array]:
    """The telling words of a report's title and products that a candidate does not have."""
    queries = overlap.queries
    fields = queries.terms.fields
    telling = (
        (fields & int(_NAMING) > 0) & (fields & int(Field.VERSION) == 0) & (queries.idf * queries.trust > _TELLING)
    )
    asked = queries.terms.places.places(pairs // overlap.shape[1])
    kept = (telling & meaningful)[asked.values]
    pairs, places = pairs[asked.rows[kept]], asked.values[kept]
    found = (overlap.pairs.astype(np.int64) * len(fields) + overlap.places)[telling[overlap.places]]
    absent = places_in(found, pairs * len(fields) + places) < 0
    return pairs[absent], places[absent]


def _weightiest(overlap: Overlap, pairs: Array, places: Array, most: int) -> tuple[Array, Array]:
    """Of each pair's terms, the weightiest first."""
    queries = overlap.queries
    order = np.argsort(pairs - (queries.idf * queries.trust)[places].astype(np.float64) / 64, kind="stable")
    order = order[places_in_runs(pairs[order]) < most]
    return pairs[order], places[order]


def _spelled(overlap: Overlap, lists: dict[str, tuple[Array, Array]], wanted: Array) -> dict[str, pl.Series]:
    """Each list of each wanted pair as the report spells its terms; null where it has none."""
    count = len(wanted)
    line = np.concatenate([np.searchsorted(wanted, pairs) + n * count for n, (pairs, _) in enumerate(lists.values())])
    words = overlap.queries.terms.words.gather(np.concatenate([places for _, places in lists.values()]))
    # A compound and its parts are terms of their own, but saying it once is enough.
    before = places_in_runs(line)
    later, earlier = runs(np.arange(len(line)) - before, before)
    folded = words.str.to_lowercase()
    said = folded.gather(earlier).str.contains(pl.lit(folded.gather(later)), literal=True).to_numpy()
    new = np.flatnonzero(np.bincount(later, said, len(line)) == 0)
    lines = listed(words.gather(new), line[new], len(lists) * count, len(new), ", ")
    return {name: lines.slice(n * count, count) for n, name in enumerate(lists)}
