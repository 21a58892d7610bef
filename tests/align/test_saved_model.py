from pathlib import Path

import polars as pl
import pytest
from synthetic import matched, people, table, true_links, two_tables, write_graphs

import samewise

FIXTURE = Path(__file__).with_name("model-format-1")


def test_a_saved_model_gives_the_same_links_and_scores_new_records(tmp_path):
    left, right = two_tables(range(300), range(100, 400))
    fitted = samewise.align(left, right, save_model=tmp_path / "model")
    assert samewise.align(left, right, model=tmp_path / "model").links.equals(fitted.links)
    new = two_tables(range(500, 520), range(510, 530))
    assert matched(samewise.align(*new, model=tmp_path / "model")) == true_links(range(510, 520))


def test_dedupe_saves_and_uses_a_model(run, tmp_path):
    records = people(200)
    rows = pl.concat([table(records, range(200), "A"), table(records, range(60), "B", slips=True)])
    rows.write_csv(source := tmp_path / "people.csv")
    first = run("dedupe", source, "--save-model", tmp_path / "model")
    assert run("dedupe", source, "--model", tmp_path / "model").out == first.out
    assert "holds a model of `dedupe`" in run("align", source, source, "--model", tmp_path / "model").err


def test_graphs_save_and_use_a_model(tmp_path):
    graphs = write_graphs(tmp_path)
    fitted = samewise.align(*graphs, save_model=tmp_path / "model")
    assert samewise.align(*graphs, model=tmp_path / "model").links.equals(fitted.links)


def test_format_1_opens():
    assert matched(samewise.align(*two_tables(range(20), range(10, 30)), model=FIXTURE)) == true_links(range(10, 20))


def test_other_columns_and_other_files_are_refused(tmp_path):
    left, right = two_tables(range(20), range(10, 30))
    with pytest.raises(samewise.InputError, match="lacks the column 'born'"):
        samewise.align(left.rename({"born": "dob"}), right, model=FIXTURE)
    (tmp_path / "model.npz").write_bytes((FIXTURE / "model.npz").read_bytes()[:-200])
    with pytest.raises(samewise.InputError, match="is not a saved model"):
        samewise.align(left, right, model=tmp_path)
