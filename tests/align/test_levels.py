"""The levels of agreement on a field, and the name that another record mentions best."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samewise
from samewise.compare.comparing import DIFFERENT, EQUAL, MISSING, NEAR, Comparison
from samewise.compare.records import Records
from samewise.profile.fields import Field
from samewise.profile.values import Values

TEXTS = st.lists(st.text("abc", min_size=3, max_size=5), min_size=1, max_size=3).map(" ".join)


def comparison_of(columns, *compared):
    graph = samewise.read_graph(pl.DataFrame({"id": list("abcdefgh")[: len(columns[compared[0]])]} | columns))
    return Comparison(Records(Values.of(graph, graph)), Field(compared, compared, is_either=True))


@pytest.mark.parametrize(
    ("one", "other", "level"),
    [
        ("Saint-Denis", "saint denis", EQUAL),
        ("harbour services", "harbuor services", 1),
        ("route 66", "route 67", 4),
        ("harbour", "quick", DIFFERENT),
        ("harbour", None, MISSING),
        ("1855-10-20", "1855", 1),
        ("1855-10-20", "1955-10-20", NEAR),
        ("12.50", "92.50", DIFFERENT),
    ],
)
def test_the_level_of_two_values(one, other, level):
    comparison = comparison_of({"value": [one, other], "note": ["x", "y"]}, "value")
    assert comparison.levels(np.array([0, 1]), np.array([1, 0])).tolist() == [level, level]


def test_values_that_have_changed_places_are_near():
    comparison = comparison_of({"first": ["oak", "birch", "birch"], "second": ["birch", "oak", "elm"]}, "first")
    assert comparison.levels(np.array([0, 0]), np.array([1, 2])).tolist() == [NEAR, DIFFERENT]


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=2, max_size=6))
def test_alternatives_agree_as_well_as_their_best_two_whatever_else_is_compared(rows):
    columns = dict(zip(("name", "alias"), map(list, zip(*rows, strict=True)), strict=True))
    either = comparison_of(columns, "name", "alias")
    ends = np.indices((len(rows),) * 2).reshape(2, -1)
    singles = [Comparison(either.records, Field((a,), (b,))).agreement(*ends) for a in columns for b in columns]
    together = either.agreement(*ends)
    assert together.levels.tolist() == np.min([one.levels for one in singles], axis=0).tolist()
    assert together.information.tolist() == np.max([one.information for one in singles], axis=0).tolist()
    assert together.levels.tolist() == [either.levels(*ends[:, [pair]])[0] for pair in range(ends.shape[1])]


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=2, max_size=6))
def test_the_best_mentioned_name_is_the_best_of_all(rows):
    either = comparison_of(
        dict(zip(("name", "alias"), map(list, zip(*rows, strict=True)), strict=True)), "name", "alias"
    )
    words, names, starts = either.records.words, either.phrases[0], either.left.starts
    weights, (holder, other) = names.words @ words.weights, np.indices((len(rows), starts[-1])).reshape(2, -1)
    found = words.best_mentioned((starts, names, weights), names, holder, other)
    for pair, (record, text) in enumerate(zip(holder, other, strict=True)):
        own = np.arange(starts[record], starts[record + 1])
        matched = words.aligned(names, names, own, np.full(len(own), text)).matched[0]
        weight = weights[own] * matched**2
        best = np.argmax(matched + weight / 100)
        assert found[[0, 4], pair] == pytest.approx([matched[best], np.log1p(weight[best])])
