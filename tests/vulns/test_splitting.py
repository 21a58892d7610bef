"""The compiled reading of texts, against regular expressions on random strings of telling pieces."""

import random

import polars as pl
import pytest
from vulns import plain_terms

from samewise.vulns.ranking.profile import Profile
from samewise.vulns.ranking.terms import SEPARATOR, Terms, term_keys

PIECES = (
    "   | | |\n|.|.|_|/|//|-|::|:|#|(|é|a|x|v|X|0|1|2.0|1.0.0|12|007|2014|1234567|the|With|HTTP|Server|libXML|ies|ing"
    "|authenticated|validation|class|http://|https://www.|CVE-2031-1234|ghsa-ab12-cd34-ef56|rhsa-|dsa|/v2|CVSS|<|<="
    f"|before |prior to |up to| and earlier|older than|SQL injection|xss|denial of service|{'0123abcdef' * 4}"
).split("|")


@pytest.fixture(scope="module")
def documents():
    chance = random.Random(0)

    def texts(count, most):
        return ["".join(chance.choices(PIECES, k=chance.randint(1, most))) for _ in range(count)]

    def line_list(most):
        return [text.replace("\n", " ") for text in texts(chance.randrange(3), most)]

    cwes = [[], ["CWE-79"], ["CWE-89", "CWE-99999"]]
    made = [(*texts(2, 30), line_list(5), line_list(6), chance.choice(cwes), line_list(12)) for _ in range(1000)]
    return [("", "", [], [], [], []), *made]


def frame(documents):
    rows = [(title, text, *map(SEPARATOR.join, lists)) for title, text, *lists in documents]
    columns = "title", "description", "product", "version", "cwe", "references"
    others = dict.fromkeys(("vendor", "credit", "aliases", "cvss"), pl.lit(""))
    return pl.DataFrame(rows, columns, orient="row").with_columns(**others, published=pl.lit(None, pl.Date))


def test_terms(documents):
    found = Terms.of(frame(documents), asking=True)
    for row, document in enumerate(documents):
        expected = plain_terms.terms(*document)
        keys = term_keys(pl.Series(list(expected), dtype=pl.String))
        own = dict(zip(found.keys[found.places[row]], found.fields[found.places.rows == row], strict=True))
        assert [own.get(key) for key in keys] == list(expected.values()) and len(own) == len(keys), document


def test_version_ranges(documents):
    found = Profile.of(frame(documents)).versions
    for row, (title, text, _, versions, *_) in enumerate(documents):
        assert found[row].tolist() == list(plain_terms.ranges(title, text, versions)), (title, text, versions)
