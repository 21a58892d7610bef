"""The compiled reading of texts, against regular expressions on random strings of telling pieces."""

import random

import polars as pl
import pytest
from vulns import plain_terms

from samewise.vulns.ranking.profile import Profile
from samewise.vulns.ranking.terms import SEPARATOR, Terms, term_keys
from samewise.vulns.versions import text_ranges

PIECES = (
    "   | | |\n|.|.|_|/|//|-|::|:|#|(|é|a|x|v|X|0|1|2.0|1.0.0|12|007|2014|1234567|the|With|HTTP|Server|libXML|ies|ing"
    "|authenticated|validation|class|http://|https://www.|CVE-2031-1234|ghsa-ab12-cd34-ef56|rhsa-|dsa|s2-|usn.a/3587-1|/v2|CVSS|<|<="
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
    others = dict.fromkeys(("vendor", "credit", "aliases", "cvss", "meant"), pl.lit(""))
    return pl.DataFrame(rows, columns, orient="row").with_columns(**others, published=pl.lit(None, pl.Date))


def test_terms(documents):
    found = Terms.of(frame(documents), asking=True)
    for row, document in enumerate(documents):
        expected = plain_terms.terms(*document)
        keys = term_keys(pl.Series(list(expected), dtype=pl.String))
        own = dict(zip(found.keys[found.places[row]], found.fields[found.places.rows == row], strict=True))
        assert [own.get(key) for key in keys] == list(expected.values()) and len(own) == len(keys), document


@pytest.mark.parametrize(
    "title, text, versions, ranges",
    [
        ("php-5.2.1 and 2.4.0test1", "1.0", [], [("5.2.1", "5.2.1"), ("2.4", "2.4")]),
        ("Quill 1.0-1.4 over TLS 1.2", "", [], [("1", "1.4")]),
        ("Quill", "2.4.x before 2.4.7, 1.3 and earlier. CVSS 3.1 score 7.5", [], [("2.4", "<2.4.7"), ("0", "1.3")]),
        ("Quill <= 3.1", "1.0", ["12.2(33)sb", "7", ">=2.0"], [("12.2",) * 2, ("7",) * 2, ("2",) * 2, ("0", "3.1")]),
    ],
)
def test_version_ranges(title, text, versions, ranges):
    def number(version):
        parts = map(int, version.removeprefix("<").split("."))
        return sum(part * 10_000 ** (3 - at) for at, part in enumerate(parts)) - 0.5 * version.startswith("<")

    found = Profile.of(frame([(title, text, [], versions, [], [])])).versions[0]
    assert found.tolist() == [list(map(number, ends)) for ends in ranges]


def test_ranges_of_any_text_are_in_order_and_stand_in_it(documents):
    found = Profile.of(frame(documents)).versions.values
    assert len(found) > 1000 and (found[:, 0] <= found[:, 1]).all()
    for title, *_ in documents:
        ends = [end for span in text_ranges(title, any_number=True) for end in span[:2] if end]
        assert all(end in title and end[0].isdigit() for end in ends), title
