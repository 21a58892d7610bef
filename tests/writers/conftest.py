import polars as pl
import pytest

from samewise.core.alignment import LINK_SCHEMA, Alignment

AWKWARD_IDS = [
    "007",
    "-5",
    "+1.5e3",
    "=A1",
    "'=A1",
    "@home",
    'say "hi", then\tgo',
    "two\nlines",
    "a|b #c 100%",
    "Córdoba 東京",
    "_:b0",
    "sku:12",
    "<r>&amp;</r>",
    "_x000D_",
    "urn:samewise:left:7",
    "http://example.org/a b",
    "http://example.org/id/Köln_(city)",
    "http://example.org/id/a,b;c'd?x=1&y=%20#top",
    "https://other.example/places/12/",
    "urn:isbn:0451450523",
]


@pytest.fixture(scope="session")
def alignment():
    """Every awkward id matches the one before it, and has a runner-up; one entity has no candidate."""
    rows = [("lonely", None, 1, 0.0, "no", "Lonely", None, None)]
    for number, left in enumerate(AWKWARD_IDS):
        confidence = round(1 - number * 0.0123, 4)
        rows.append((left, AWKWARD_IDS[number - 1], 1, confidence, "match", "=1+1", "-x", "name: a\tb"))
        rows.append((left, AWKWARD_IDS[number - 2], 2, 0.0001, "review", "=1+1", "@y", None))
    return Alignment(pl.DataFrame(rows, LINK_SCHEMA, orient="row").sort("left", "rank"), "a.csv", "b.csv")
