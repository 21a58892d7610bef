"""What verdicts taught reaches a saved model, and through that the look-ups."""

import polars as pl
import pytest
from synthetic import matched, people, table

import samewise
from samewise.pipeline.lookup.graphs import GraphService
from samewise.pipeline.lookup.service import Query, Value


def test_ten_rejections_sink_their_kind_in_a_saved_model_and_in_look_ups(tmp_path):
    """To this user, the same person in another town is another customer."""
    records = people(200)
    moved = [record | {"town": records[n + 50]["town"]} if n < 20 else record for n, record in enumerate(records)]
    left, right = table(moved, range(200), "L"), table(records, range(200), "R")
    rows = [(f"L{n}", f"R{n}", "different") for n in range(10)]
    decisions = pl.DataFrame(rows, ["left", "right", "verdict"], orient="row")
    samewise.align(left, right, save_model=tmp_path / "plain")
    samewise.align(left, right, decisions=decisions, save_model=tmp_path / "taught")
    assert matched(samewise.align(left, right, model=tmp_path / "taught")) == {
        (f"L{n}", f"R{n}") for n in range(20, 200)
    }

    def found(model):
        queries = [
            Query(f"{row['given']} {row['surname']}", tuple(Value(name, row[name]) for name in list(row)[2:]))
            for row in moved[10:60]
        ]
        return [answer[0].match for answer in GraphService(samewise.read_graph(right), model).find(queries)]

    assert found(None) == [True] * 50
    assert found(tmp_path / "taught") == [False] * 10 + [True] * 40
    with pytest.raises(samewise.InputError, match="no verdict has taught"):
        found(tmp_path / "plain")
    with pytest.raises(samewise.InputError, match="lacks 'town'"):
        GraphService(samewise.read_graph(right.drop("town")), tmp_path / "taught")
