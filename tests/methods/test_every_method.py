"""The one suite that every registered method passes, through the real command."""

import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from methods.method_samples import table, write_town

import samewise
from samewise.papers.methods.ceam.options import NETWORKS
from samewise.pipeline.methods import METHODS

LEAST_HITS = {"default": 0.95, "attrgnn": 0.95, "namebert": 0.9, "gcn-align": 0.6, "mtranse": 0.6}
LEAST_HITS |= dict.fromkeys(NETWORKS, 0.9) | {"cg-mualign": 0.7, "paris": 0.95, "prase": 0.95}
EMPTY = {"no values": {"names": False, "values": False}, "no relations": {"relations": False}}
REFUSES = {"namebert": "no values", "mtranse": "no relations", "gcn-align": "no relations"}
REFUSES |= dict.fromkeys(NETWORKS, "no values")


def test_no_method_is_left_out():
    assert LEAST_HITS.keys() == METHODS.keys()
    root = Path(samewise.__file__).parent
    written = {path for path in root.rglob("*.py") if "\ndef align(problem" in path.read_text(encoding="utf-8")}
    names = {".".join(path.relative_to(root.parent).with_suffix("").parts) for path in written}
    assert {name.removesuffix(".__init__") for name in names} == {entry.module for entry in METHODS.values()}


@pytest.fixture(scope="module", params=LEAST_HITS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def options(method, bert):
    return "--method", method, *(("--encoder", bert) if "encoder" in METHODS[method].model_options else ())


@pytest.fixture(scope="module")
def aligned(run, town, options):
    done = run("align", *town.arguments, *options, "--top", 3)
    assert done.code == 0, done.err
    return done


def assert_sound(links):
    assert links["confidence"].is_between(0, 1).all()
    assert links["confidence"].null_count() == 0
    assert set(links["decision"]) <= {"match", "review", "no"}


def test_finds_links_beyond_the_seeds(method, town, aligned):
    assert town.hits(table(aligned.out)) >= LEAST_HITS[method]


def test_gives_every_entity_ranked_candidates_and_one_partner_at_most(town, aligned):
    links = table(aligned.out)
    assert_sound(links)
    assert links["left"].n_unique() == 88
    assert links.select((pl.col("rank") == pl.int_range(1, pl.len() + 1)).over("left").all()).item()
    matches = links.filter(pl.col("decision") == "match")
    assert matches["left"].is_unique().all() and matches["right"].is_unique().all()
    assert set(table(town.seeds.read_text()).iter_rows()) <= set(matches.select("left", "right").iter_rows())


def test_is_surer_where_it_is_right_and_says_no_match(town, aligned):
    firsts = table(aligned.out).filter(pl.col("rank") == 1)
    right = [
        row["confidence"] for row in firsts.iter_rows(named=True) if town.tested.get(row["left"], "") == row["right"]
    ]
    alone = firsts.filter(pl.col("left").is_in(town.alone))
    assert sum(right) / len(right) > alone["confidence"].mean() + 0.1
    assert (alone["decision"] == "match").mean() <= 0.25


def test_the_order_of_rows_changes_no_byte(run, options, aligned, tmp_path):
    assert run("align", *write_town(tmp_path, order=1).arguments, *options, "--top", 3).out == aligned.out


def test_a_rejected_pair_is_no_match_and_values_that_must_agree_do(run, town, options, aligned, tmp_path):
    """In one run, since each trains a network. The pair agrees, so only the verdict is against it."""
    agreeing = table(aligned.out).filter(
        pl.col("left_label") == pl.col("right_label"), pl.col("left").is_in(town.tested)
    )
    left, right = agreeing.sort("confidence").select("left", "right").row(-1)
    (decisions := tmp_path / "decisions.tsv").write_text(f"left\tright\tverdict\n{left}\t{right}\tdifferent\n")
    links = table(run("align", *town.arguments, *options, "--must-agree", "label", "--decisions", decisions).out)
    matches = links.filter(pl.col("left").is_in(town.tested), decision="match")
    assert matches.filter(left=left, right=right).is_empty()
    assert matches.height and (matches["left_label"] == matches["right_label"]).all()


def test_places_that_must_agree_may_lie_some_hundred_metres_apart(run, options, tmp_path):
    town = write_town(tmp_path, size=30, seeds=20, alone=0)
    links, (moved, _) = table(town.gold.read_text()).rows(), next(iter(town.tested.items()))
    for side, path in enumerate((town.left, town.right)):
        with path.open("a") as file:
            for number, pair in enumerate(sorted(links)):
                shift = side * (5 if pair[0] == moved else 0.002)  # 0.002 degrees are 220 m
                file.write(f'<{pair[side]}> <urn:p:lat> "{number + 10.1234 + shift:.4f}" .\n')
                file.write(f'<{pair[side]}> <urn:p:lon> "{number + 20.5678:.4f}" .\n')
    done = run("align", *town.arguments, *options, "--must-agree", "lat,lon", "--top", 1)
    assert done.code == 0, done.err
    firsts = dict(table(done.out).select("left", "right").rows())
    assert {left: firsts[left] for left in town.tested} == town.tested | {moved: None}


@pytest.mark.parametrize("lack", EMPTY)
def test_half_a_graph_gives_a_result_or_a_message(run, method, options, lack, tmp_path):
    done = run("align", *write_town(tmp_path, size=30, seeds=20, **EMPTY[lack]).arguments, *options)
    if REFUSES.get(method) == lack:
        assert done.code == 2 and re.search("no relations|no names|no column in common", done.err)
    else:
        assert done.code == 0, done.err
        assert_sound(table(done.out))


def test_without_the_extra_the_core_runs_and_the_rest_say_what_to_install(town):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "gensim", "safetensors", "sklearn", "matplotlib"]))
from samewise.apps.cli import main
files = {[str(town.left), str(town.right)]}
asks = [["align", *files, "--method", name] for name in {list(METHODS)}]
asks += [["split", *files, {str(town.gold)!r}, "--hard"], ["reproduce", "attrgnn", "--data", "."]]
for ask in asks:
    sys.argv[1:] = ask
    try:
        main()
    except SystemExit as stop:
        print("status", stop.code, file=sys.stderr)
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    core = sum(not entry.neural for entry in METHODS.values())
    assert said.count("status 0") == core
    assert said.count('pip install ".[neural]"\nstatus 2') == len(METHODS) - core + 2
