"""The compiled loops over strings against patterns and libraries."""

import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from anyascii import anyascii
from hypothesis import given
from hypothesis import strategies as st

from samewise.core.columns.texts import Texts
from samewise.profile.spelling import PLACEHOLDERS, readings
from samewise.profile.tokens import Cutter

PIECES = st.sampled_from(["a", "kx", "tt", "0", "07", "0251", " ", "-", ".", "/", "'", "_", "+", "++", "#", ","])
JOINING = r"[-/'_]|(?<!\d)\.|\.(?!\d)"
FOLDED = st.lists(st.lists(PIECES, max_size=8).map(lambda parts: " ".join("".join(parts).split())), max_size=12)


def texts_of(strings):
    return Texts.of(pl.Series(strings, dtype=pl.String))


def cutter_of(strings, numbers=None, dates=None):
    nothing = [np.nan] * len(strings)
    return Cutter(texts_of(strings), np.array(numbers or nothing), np.array(dates or nothing))


def tokens_of(cutter, kind):
    tokens = cutter.cut(kind)
    strings = tokens.texts.series().to_list()
    return [strings[start:end] for start, end in zip(tokens.starts, tokens.starts[1:], strict=False)]


def plain(text):
    minus = "-" * bool(re.search("(^[a-z0-9./'_+#,-]?| [^ ]?)[a-z]-$", text))
    return (
        " ".join(re.findall(r"(?:[a-z0-9]|(?<=\d)\.(?=\d))+(?:(?:\+\+|\+|#)(?= |$))?|(?<=_)(?:\+\+|\+|#)(?= |$)", text))
        + minus
    )


@given(st.lists(st.text("aB \t\r\né€ß北😀\u00a0\u0301-?", max_size=8), max_size=12))
def test_folding(values):
    expected = [(row, " ".join(anyascii(value).lower().split())) for row, value in enumerate(values)]
    found = readings(pl.Series(values, dtype=pl.String), ["code"] * len(values), chinese=False)
    assert found.select("index", "text").rows() == [row for row in expected if row[1] not in PLACEHOLDERS]


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        ("007", ["7"]),
        ("$ 1,234.50", ["1234.5"]),
        ("1.234,5 EUR", ["1234.5"]),
        ("1,234", ["1234", "1.234"]),
        ("1e999", ["1e999"]),
        ("03/04/2020", ["20200403", "20200304"]),
        ("12/31/99 11:30 PM", ["19991231"]),
        ("Sunday, 3rd March 2019", ["20190303"]),
        ("Mar. 3, 2019", ["20190303"]),
        ("2019-03-03T10:00:00Z", ["20190303"]),
        ("2019-13-03", ["2019-13-03"]),
        ("Tom &amp; Jerry", ["tom & jerry"]),
    ],
)
def test_readings(value, spellings):
    assert (
        readings(pl.Series([value]), ["text"], chinese=False)["text"].unique(maintain_order=True).to_list() == spellings
    )


@given(FOLDED)
def test_tokens(texts):
    cutter = cutter_of(texts)
    assert cutter.plain.series().to_list() == [plain(text) for text in texts]
    assert tokens_of(cutter, "wholes") == [plain(text).replace(" ", "").split() for text in texts]
    for text, words, codes in zip(texts, tokens_of(cutter, "words"), tokens_of(cutter, "codes"), strict=True):
        compounds = [
            re.sub(JOINING, "", word)
            for word in re.findall("[a-z0-9]+(?:[-./'_][a-z0-9]+)+", text)
            if re.search(JOINING, word)
        ]
        numbers = [str(int(number)) for number in re.findall(r"(?:^| )[a-z]+(\d{4,})(?= |$)", plain(text))]
        assert sorted(words) == sorted(plain(text).split() + compounds + numbers)
        runs = [re.sub("[./-]", "", run) for run in re.findall(r"[a-z0-9./-]*\d[a-z0-9./-]*", text)]
        assert codes == [run for run in runs if len(run) >= 4 and not run.isdigit()]


def test_tokens_of_numbers_and_dates():
    cutter = cutter_of(["-12345.6", "19801227"], [-12345.6, np.nan], [np.nan, 19801227])
    assert tokens_of(cutter, "words") == [["-12345.6"], ["19801227", "1980"]]
    assert tokens_of(cutter, "wholes") == [["-12345.6", "-12350"], ["19801227", "1980"]]
    assert tokens_of(cutter, "codes") == [[], []]


@given(st.lists(st.text("ab0 ", max_size=8).map(lambda text: " ".join(text.split())), max_size=12))
def test_grams(texts):
    padded = [f" {text} " * bool(text) for text in texts]
    counts = [Counter(text[at : at + n] for n in (2, 3) for at in range(len(text) - n + 1)) for text in padded]
    grams = cutter_of(texts).grams(np.arange(len(texts)))
    assert (grams @ grams.T).toarray().tolist() == [
        [sum(a[gram] * b[gram] for gram in a) for b in counts] for a in counts
    ]
