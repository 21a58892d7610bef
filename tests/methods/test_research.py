"""`samewise split` and `samewise reproduce attrgnn`."""

import lzma

import polars as pl
import pytest
from methods.method_samples import LABEL, table

from samewise.io.readers import read_graphs
from samewise.papers.methods.attrgnn.training import Training
from samewise.papers.reproduce.attrgnn.paper import ROWS, printed

PARTS = ("seeds", "valid", "test")


def parts(folder):
    return [set(table((folder / f"{part}.tsv").read_text()).iter_rows()) for part in PARTS]


def test_regular_split(run, town, tmp_path):
    done = run("split", town.left, town.right, town.gold, "-o", tmp_path / "a")
    assert table(done.out).row(0) == ("all", 80, pytest.approx(53 / 80, abs=0.001))
    assert [len(part) for part in parts(tmp_path / "a")] == [24, 8, 48]
    assert set.union(*parts(tmp_path / "a")) == set(table(town.gold.read_text()).iter_rows())
    header, *rows = town.gold.read_text().splitlines(keepends=True)
    (turned := tmp_path / "turned.tsv").write_text("".join([header, *reversed(rows)]))
    run("split", town.left, town.right, turned, "-o", tmp_path / "b")
    run("split", town.left, town.right, turned, "-o", tmp_path / "c", "--seed", 1)
    assert parts(tmp_path / "a") == parts(tmp_path / "b") != parts(tmp_path / "c")


def test_hard_split_tests_on_the_unlike_names(run, town, bert, tmp_path):
    done = run("split", town.left, town.right, town.gold, "-o", tmp_path, "--hard", "--encoder", bert)
    _, seeds, valid, test = table(done.out).iter_rows()
    assert (seeds, valid) == (("seeds.tsv", 24, 1, 1), ("valid.tsv", 8, 1, 1))
    assert test[:3] == ("test.tsv", 48, pytest.approx(21 / 48, abs=0.001))


def test_links_that_share_an_entity_stay_together(run, town, tmp_path):
    gold = table(town.gold.read_text())
    doubled = gold.with_columns(right=pl.col("right").reverse())
    pl.concat([gold, doubled]).write_csv(path := tmp_path / "gold.tsv", separator="\t")
    assert run("split", town.left, town.right, path, "-o", tmp_path).code == 0
    ends = [{end for link in part for end in link} for part in parts(tmp_path)]
    assert all(ends) and sum(map(len, ends)) == len(set.union(*ends)) == 160


def test_split_refuses(run, town, tmp_path):
    for arguments, message in (
        ((town.right, town.left, town.gold), "order of the files"),
        ((town.left, town.right, town.gold, "--train", 0.95), "leave some links"),
        ((town.left, town.right, town.gold, "-o", town.gold), "cannot be made a folder"),
    ):
        done = run("split", "-o", tmp_path, *arguments)
        assert done.code == 2 and message in done.err


def write(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = frame.write_csv(separator="\t", include_header=False).encode()
    path.write_bytes(lzma.compress(text) if path.suffix == ".xz" else text)


@pytest.fixture(scope="module")
def published(town, tmp_path_factory):
    """The town in the authors' layout, without values (zh_en) and with them (fr_en), and in OpenEA's (D_W)."""
    root, gold = tmp_path_factory.mktemp("data"), table(town.gold.read_text())
    for number, graph in enumerate(read_graphs(town.left, town.right), 1):
        edges = graph.relations.with_columns(
            graph.ids.gather(graph.relations[end]).alias(end) for end in ("head", "tail")
        )
        values = graph.attributes.select(graph.ids.gather(graph.attributes["entity"]), "attribute", "value")
        names, values = values.filter(attribute=LABEL).select("id", name="value"), values.remove(attribute=LABEL)
        write(root / f"openea/D_W/rel_triples_{number}.xz", edges)
        write(root / f"openea/D_W/attr_triples_{number}", values)
        for language in ("zh", "fr"):
            folder, code = root / f"{language}_en", (language, "en")[number - 1]
            write(folder / f"id2entity_{code}.txt.xz", names)
            write(folder / f"triples_{code}.txt", edges.select("head", "tail", "relation"))
            write(folder / "entity_seeds.txt", gold)
            write(folder / "test_sr_ids_30.txt", gold.select("left").head(30))
        subject = "http://dbpedia.org/resource/" + pl.col("name").str.replace_all(" ", "_")
        write(
            folder / f"atts_properties_{code}.txt",
            values.join(names, on="id").select(subject, "attribute", "value", "id"),
        )
    write(root / "openea/D_W/ent_links", gold)
    for part, links in (("train", gold[:40]), ("valid", gold[40:55]), ("test", gold[55:])):
        write(root / f"openea/D_W/721_5fold/1/{part}_links", links)
    return root


@pytest.fixture(scope="module")
def reproduce(run, published, bert):
    return lambda output, *more: run(
        "reproduce", "attrgnn", "--data", published, "--encoder", bert, "-o", output, *more
    )


def test_every_row_runs_on_whole_data(reproduce, tmp_path):
    done = reproduce(tmp_path, "--dataset", "fr_en")
    results = table((tmp_path / "results.tsv").read_text())
    for setting in ("regular", "hard"):
        measured = results.filter(setting=setting).drop_nulls("hits1")
        assert measured["row"].to_list() == list(ROWS.values())
        assert measured.filter(pl.col("row").str.contains("AttrGNN|Without|Literal"))["hits1"].min() > 0.8
    assert results.filter(row="RDGCN", setting="hard").select("paper_hits1", "note").row(0) == (
        0.8287,
        "quoted, not built",
    )
    assert "Name channel, Without Name" in done.out and done.out == (tmp_path / "report.md").read_text("utf-8")
    assert all((tmp_path / plot).read_bytes().startswith(b"\x89PNG") for plot in ("settings.png", "ablations.png"))


def test_it_says_what_the_data_cannot_support(reproduce, tmp_path):
    done = reproduce(tmp_path, "--dataset", "zh_en", "--dataset", "D_W", "--row", "digital", "--row", "namebert")
    results = table((tmp_path / "results.tsv").read_text()).filter(setting="regular")
    assert results.filter(pl.col("note").str.starts_with("not supp")).select("dataset", "row", "note").rows() == [
        ("D_W", "NameBERT", "not supported: the names are hidden"),
        ("zh_en", "Digital channel", "not supported: the data has no attribute values"),
    ]
    for said in ("40 training, 15 validation and 25 test", "34 training, 16 validation and 30 test", "no hard setting"):
        assert said in done.out


def test_it_resumes_after_an_interruption(reproduce, tmp_path, monkeypatch):
    options, step, steps = ("--dataset", "zh_en", "--setting", "regular", "--row", "average"), Training.step, []

    def counted(training):
        steps.append(type(training.channel).__name__)
        if steps.count("StructureChannel") == 1:
            raise KeyboardInterrupt
        step(training)

    monkeypatch.setattr(Training, "step", counted)
    assert reproduce(tmp_path / "broken", *options).code != 0
    before = len(steps)
    resumed = reproduce(tmp_path / "broken", *options)
    assert set(steps[before:]) == {"StructureChannel"}
    assert resumed.out == reproduce(tmp_path / "whole", *options).out


def test_reproduce_refuses(run, reproduce, tmp_path):
    assert "Choose from: fr_en, D_W, zh_en" in reproduce(tmp_path, "--dataset", "ja_en").err
    assert "Choose from: full" in reproduce(tmp_path, "--grid", "big").err
    assert "holds no folder" in run("reproduce", "attrgnn", "--data", tmp_path).err


def test_the_quoted_figures_give_the_papers_own_gain():
    gains = []
    for dataset in ("zh_en", "ja_en", "fr_en"):
        hits = {row: figures[0] for row, figures in printed(dataset, "regular").items()}
        gains.append(max(hits.pop("average"), hits.pop("svm")) - max(hits.values()))
    assert gains == pytest.approx([0.0885, 0.0159, 0.0486])
