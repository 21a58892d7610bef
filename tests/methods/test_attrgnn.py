import json
import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from methods.method_samples import LABEL, table, write_bert, write_town

from samewise.core.graph import Graph
from samewise.io.readers import read_graphs
from samewise.papers.methods.attrgnn.grid import GRIDS, Grid, search
from samewise.papers.methods.attrgnn.networks import StructureChannel
from samewise.papers.methods.attrgnn.partition import partition
from samewise.papers.methods.attrgnn.training import Cell
from samewise.papers.reproduce.attrgnn.paper import GRID_NAMES
from samewise.papers.reproduce.links import numbered_links

FIXTURE = Path(__file__).with_name("attrgnn-model-v1")


@pytest.fixture(scope="module")
def attrgnn(run, bert):
    return lambda *arguments, command="align": run(command, "--method", "attrgnn", "--encoder", bert, *arguments)


@pytest.fixture(scope="module")
def saved(attrgnn, town, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    return folder, attrgnn(*town.arguments, "--save-model", folder)


def test_partition():
    rows = [("a", LABEL, "Georgia"), ("b", LABEL, "Ohio"), ("a", "motto", "Wisdom"), ("a", "motto", "Justice")]
    rows += [("a", "area", "154077"), ("b", "area", " 1.2e5"), ("c", "area", "large"), ("b", "founded", "1803-03-01")]
    rows += [
        ("c", "odd", "nan"),
        ("c", "blank", " "),
        *(("d", f"rare{n:02}", "x") for n in range(25)),
        ("d", "motto", "x"),
    ]
    left = Graph.from_triples("left", pl.DataFrame(rows, ["entity", "attribute", "value"], orient="row"))
    other = pl.DataFrame({"entity": ["z"], "attribute": ["http://example.org/area"], "value": ["7"]})
    parts = partition(left, Graph.from_triples("right", other))
    name, literal, digital = (parts.subgraphs[channel] for channel in ("name", "literal", "digital"))
    assert name.rows() == [(0, "name", "Georgia"), (1, "name", "Ohio")]
    assert digital.rows() == [(0, "area", "154077"), (1, "area", " 1.2e5"), (2, "area", "large"), (4, "area", "7")]
    assert literal.rows()[:4] == [
        (0, "motto", "Justice"),
        (1, "founded", "1803-03-01"),
        (2, "odd", "nan"),
        (3, "motto", "x"),
    ]
    assert literal.filter(entity=3).height == 20
    assert [parts.lacks(channel) for channel in ("name", "digital")] == ["right has no names", None]


def test_long_and_oddly_spaced_names_make_no_literal_channel():
    names = pl.DataFrame({"entity": ["a", "b"], "attribute": LABEL, "value": ["Two  blanks", "Long name " * 30]})
    parts = partition(*[Graph.from_triples("side", names)] * 2)
    assert (parts.subgraphs["name"].height, parts.subgraphs["literal"].height) == (4, 0)


def test_the_grid_keeps_the_cell_that_held_out_seeds_prefer(town):
    left, right = read_graphs(town.left, town.right)
    links = numbered_links(table(town.gold.read_text()), left, right, town.gold)
    edges, steps = partition(left, right).edges, []

    def found(*arguments):
        grid, seeds = Grid(*arguments), (links[np.arange(50)], links[np.arange(50, 80)])
        trained = search(lambda: StructureChannel(edges), *seeds, grid, "cpu", lambda *step: steps.append(step))
        assert steps[-1] == (grid.steps, grid.steps)
        return trained

    halved = found((Cell(1e-9, 0), Cell(0.007, 0), Cell(1e-8, 0)), ((6, 1), (12, 1)))
    assert (halved.cell, len(steps)) == (Cell(0.007, 0), 24)
    assert torch.equal(halved.channel(), found((Cell(0.007, 0),), ((12, 1),)).channel())
    assert tuple(GRIDS) == GRID_NAMES


def test_explain_lists_attention_weights(attrgnn, town, saved):
    left, right = next(iter(town.tested.items()))
    shown = attrgnn(town.left, town.right, left, right, "--model", saved[0], command="explain").out
    for entity, street in ((left, "street"), (right, "road")):
        block = re.search(rf"literal channel, {entity}:\n((?: +[01]\.\d{{3}} .*\n){{2}})", shown)[1]
        weights = {line.split()[1]: float(line.split()[0]) for line in block.splitlines()}
        assert list(weights) == [street, "town"]  # all share one town, so it tells nothing
        assert sum(weights.values()) == pytest.approx(1, abs=0.002)


def test_a_saved_model_gives_the_same_links(attrgnn, town, saved):
    folder, first = saved
    again = attrgnn(*town.arguments, "--model", folder)
    assert (again.code, again.out) == (0, first.out)
    assert "held-out" in first.err and "held-out" not in again.err


def test_a_saved_model_takes_new_entities_and_attributes(attrgnn, town, saved, tmp_path):
    grown = tmp_path / "grown.nt"
    grown.write_text(f'{town.left.read_text()}<urn:x:0> <{LABEL}> "Newcomer" .\n<urn:x:0> <urn:p:age> "old" .\n')
    done = attrgnn(grown, town.right, "--model", saved[0])
    assert "1 entities are new" in done.err
    assert town.hits(table(done.out)) > 0.95


def test_a_model_of_format_1_still_loads(attrgnn, tmp_path):
    small = write_town(tmp_path, size=16, seeds=10, alone=1)
    links = table(attrgnn(small.left, small.right, "--model", FIXTURE, "--top", 1).out)
    expected = table((FIXTURE / "links.tsv").read_text())
    assert links.select("left", "right").equals(expected.select("left", "right"))
    np.testing.assert_allclose(links["confidence"], expected["confidence"], atol=0.01)


def test_saving_again_leaves_one_model_and_other_files(attrgnn, town, saved, tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "model")
    assert attrgnn(town.left, town.right, "--model", saved[0], "--save-model", folder).code == 0
    assert {path.name for path in folder.iterdir()} == {"links.tsv", *(path.name for path in saved[0].iterdir())}


def edited(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edited(folder, version=2), "version 2"),
        (lambda folder: edited(folder, channels=3), "not a saved model"),
        (lambda folder: edited(folder, calibration={"slope": "x", "floor": 0, "weights": [1] * 4}), "not a saved"),
        (lambda folder: edited(folder, left_ids=["a"]), "other graphs"),
        (lambda folder: (folder / "model.json").write_text("[1"), "not a saved model"),
        (lambda folder: next(folder.glob("weights*")).write_bytes(b"cut"), "damaged"),
        (shutil.rmtree, "not a saved model"),
    ],
)
def test_a_faulty_model_is_refused(attrgnn, town, saved, tmp_path, damage, message):
    damage(folder := shutil.copytree(saved[0], tmp_path / "model"))
    done = attrgnn(town.left, town.right, "--model", folder)
    assert done.code == 2 and message in done.err


def test_a_model_refuses_another_encoder(attrgnn, town, saved, tmp_path):
    done = attrgnn(town.left, town.right, "--model", saved[0], "--encoder", write_bert(tmp_path / "other", seed=1))
    assert done.code == 2 and "not the same" in done.err


@pytest.mark.parametrize(("seeds", "said"), [(0, "No seeds were given"), (3, "Only 3 usable seeds")])
def test_it_borrows_seeds_and_says_so(attrgnn, tmp_path, seeds, said):
    town = write_town(tmp_path, seeds=seeds)
    done = attrgnn(*town.arguments[: 4 if seeds else 2])
    assert said in done.err and "surest matches" in done.err
    assert town.hits(table(done.out)) > 0.95


def test_too_few_seeds_and_none_to_borrow(attrgnn, tmp_path):
    done = attrgnn(*write_town(tmp_path, size=5, seeds=3, alone=0).arguments)
    assert done.code == 2 and "needs 10 seeds" in done.err


def test_seeds_that_contradict_each_other_are_named(attrgnn, town, tmp_path):
    left, right = town.seeds.read_text().splitlines()[1].split("\t")[0], next(iter(town.tested.values()))
    (seeds := tmp_path / "seeds.tsv").write_text(f"{town.seeds.read_text()}{left}\t{right}\n")
    done = attrgnn(town.left, town.right, "--seeds", seeds)
    assert left in done.err and "several partners" in done.err
    assert town.hits(table(done.out)) > 0.9


def test_it_names_the_channels_that_it_leaves_out(attrgnn, tmp_path):
    done = attrgnn(*write_town(tmp_path, values=False, relations=False).arguments)
    assert re.findall(r"The (\w+) channel was left out", done.err) == ["literal", "digital", "structure"]


def test_a_device_that_is_not_there(attrgnn, town, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "--device cpu" in attrgnn(*town.arguments, "--device", "cuda").err
    assert attrgnn(*town.arguments, "--device", "tpu").code == 2
