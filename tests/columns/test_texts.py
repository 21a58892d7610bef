"""Strings and numbers as arrays, against Python's own."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from samewise.core.columns import texts
from samewise.core.columns.numbers import distinct_rows
from samewise.core.columns.texts import Numbering, Texts, gathered, ranked

WORDS = st.builds(
    str.__add__, st.sampled_from(["", "http://", "a long beginning in common "]), st.text("ab\0é😀", max_size=9)
)


def column(cells):
    return pl.Series(cells, dtype=pl.String)


@given(st.lists(WORDS | st.none(), max_size=80))
def test_ranking_sorts_and_can_be_undone(cells):
    distinct, (places,) = ranked(column(cells))
    assert distinct.to_list() == sorted(set(cells) - {None}, key=str.encode)
    assert gathered(distinct, places).to_list() == cells


def test_many_strings():
    cells = [f"urn:{number}" for number in np.random.default_rng(0).integers(30000, size=50000)]
    numbering = Numbering()
    first = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    assert numbering.add(Texts.of(column(cells))).tolist() == [first[cell] for cell in cells]
    assert numbering.find(Texts.of(column([cells[0], "urn:", None]))).tolist() == [0, -1, -1]
    assert numbering.sorted()[0].series().to_list() == sorted(first)


def test_more_bytes_than_one_buffer_holds(monkeypatch):
    monkeypatch.setattr(texts, "LONGEST_BUFFER", 5)
    cells = ["one", "", None, "twenty-two", "é", None, "one"]
    distinct, (places,) = ranked(column(cells))
    assert gathered(distinct, places).to_list() == cells


@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 1, 2**31 - 1])] * 4), max_size=40))
def test_distinct_rows(rows):
    columns = np.array(rows, np.int32).reshape(-1, 4).T
    assert distinct_rows(*columns).tolist() == [rows.index(row) for row in sorted(set(rows))]
