import polars as pl
import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samewise.io.writers.iris import from_iris, to_iri, to_iris
from samewise.io.writers.spreadsheet import guard, guard_table, unguard_table

cells = st.text("'=+-@\t\r15.eA ", max_size=5)
starts = st.sampled_from(["", "http://a.example/", "urn:", "urn:samewise:left:", "urn:samewise:right:%", "_:"])
ids = st.builds(str.__add__, starts, st.text(min_size=1, max_size=6))


@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@A1", "\tx", "\rx", "-2+3", "-5\n+A1", "'=A1", "-"])
def test_a_formula_gets_an_apostrophe(text):
    assert guard_table(pl.DataFrame({text: [text]})).to_dicts() == [{f"'{text}": f"'{text}"}]


@pytest.mark.parametrize("text", ["-5", "+1.5e3", "-1,234.50", "-.5", "007", "a=b", "'t Zand", "'-5", ""])
def test_numbers_and_ordinary_text_stay(text):
    assert guard_table(pl.DataFrame({"cell": [text]})).item() == text


@settings(max_examples=100)
@given(cells, st.lists(cells | st.none(), max_size=8))
def test_the_guard_is_reversible(name, column):
    frame = pl.DataFrame({name: column}, schema={name: pl.String})
    guarded = guard_table(frame)
    assert guarded.rows() == frame.select(guard(pl.first())).rows()
    assert unguard_table(guarded).equals(frame)


def test_a_column_that_was_never_guarded_is_left_alone():
    frame = pl.DataFrame({"id": ["=A1", "'=A1"]})
    assert unguard_table(frame).equals(frame)


@settings(max_examples=100)
@given(st.lists(ids | st.none(), max_size=8), st.sampled_from(["left", "right"]))
def test_ids_become_valid_iris_and_come_back(column, side):
    iris = to_iris(pl.Series(column, dtype=pl.String), side)
    for iri in iris.drop_nulls():
        pyoxigraph.NamedNode(iri)
    assert from_iris(iris).to_list() == column


@pytest.mark.parametrize("local", ["1", "_:b0", "sku:12", "urn:samewise:left:1"])
def test_the_sides_keep_their_local_ids_apart(local):
    assert to_iri(local, "left") != to_iri(local, "right")


def test_a_column_of_plain_ids_is_spelled_as_each_id_is():
    plain = ["007", "A-1", "x_y.z~"]
    assert to_iris(pl.Series(plain), "left").to_list() == [to_iri(name, "left") for name in plain]


def test_the_spelling_of_iris_is_fixed():
    assert to_iri("A 1/é", "right") == "urn:samewise:right:A%201%2F%C3%A9"
    assert to_iri("http://a.example/Köln", "left") == "http://a.example/Köln"
