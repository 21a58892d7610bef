"""`cve train --method ceam` and `cve match --method ceam`."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
import torch
from vulns.made_up import linked_world, rows, write_lines

from samewise.core.errors import InputError
from samewise.vulns import index, match, train

FIXTURE = Path(__file__).with_name("ceam-model-v1")
(OLD_CVES, KNOWN), (NEW_CVES, CITING) = linked_world(30), linked_world(12, seed=1)
ANSWERS = {report["id"]: report["cve"] for report in CITING}
NEW = [{"id": report["id"], "title": report["title"]} for report in CITING]


@pytest.fixture(scope="module", autouse=True)
def quick():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("samewise.vulns.ceam.training.STEPS", 30)
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def catalogs(tmp_path_factory):
    """The one that the model is trained against, and one whose ids stand for other flaws in other products."""
    folders = tmp_path_factory.mktemp("old"), tmp_path_factory.mktemp("new")
    both = zip(folders, (OLD_CVES, NEW_CVES), strict=True)
    return [index(write_lines(folder / "cves.jsonl", cves), folder).catalog for folder, cves in both]


@pytest.fixture(scope="module")
def model(run, catalogs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ceam")
    reports = write_lines(folder / "known.jsonl", KNOWN)
    options = "--method", "ceam", "--device", "cpu", "--catalog", catalogs[0].folder
    done = run("cve", "train", reports, *options, "-o", folder / "model")
    assert done.code == 0 and "Learned from 90 reports" in done.err and "match --method ceam --model" in done.err
    return folder / "model"


@pytest.fixture(scope="module")
def matched(catalogs, model):
    return lambda reports, **options: match(reports, catalogs[1], method="ceam", model=model, **options)


def network_scores(links):
    return links["evidence"].str.extract(r"score ([-+][\d.]+)").cast(pl.Float64)


def test_it_finds_cves_that_it_never_saw_for_reports_that_it_never_saw(run, catalogs, model, tmp_path):
    reports = write_lines(tmp_path / "new.jsonl", NEW)
    done = run("cve", "match", reports, "--catalog", catalogs[1].folder, "--method", "ceam", "--model", model)
    firsts = [row for row in rows(done.out) if row["rank"] == "1"]
    assert {row["left"]: row["right"] for row in firsts} == ANSWERS
    assert sum(row["decision"] == "match" for row in firsts) >= 24
    assert re.match(r"score \S+; same .*cwe-89.*; most attention on \w+, most damping on \w+", firsts[0]["evidence"])


def test_the_network_alone_tells_the_flaws_of_one_product_apart(matched):
    links = matched(NEW).links
    best = links.with_columns(score=network_scores(links)).sort("score").group_by("left").last()
    assert sum(ANSWERS[left] == right for left, right in best.select("left", "right").iter_rows()) >= 33


def test_a_report_whose_cve_is_absent_gets_no_match(matched):
    absent = [ANSWERS[report["id"]] for report in NEW[::4]]
    assert len(matched(NEW[::4], exclude=absent).matches) <= 1


def test_reports_with_little_or_nothing_get_a_number_or_no_candidate(matched):
    odd = [
        {"id": "vendor", "title": "SQL injection", "vendor": "Unheard Of", "published": "1969-01-01"},
        {"id": "bare", "title": "allows remote attackers"},
        {"id": "foreign", "title": "日本語の報告"},
        {"id": "nothing", "title": "zzzzqq"},
    ]
    links = matched(odd).links
    assert links["confidence"].is_between(0, 0.9).all() and links["left"].n_unique() == 4
    assert network_scores(links.drop_nulls("right")).is_finite().all(ignore_nulls=False)
    for links in matched(odd[2:]).links, matched(NEW[:2], exclude=ANSWERS.values()).links:
        assert links.select("right", "confidence", "decision").rows() == [(None, 0, "no")] * 2


def test_a_score_depends_on_no_id_no_order_and_no_other_report(matched):
    whole = matched(NEW).links
    some = matched([report | {"id": f"x{report['id'][::-1]}"} for report in NEW[::-5]]).links
    both = some.with_columns(pl.col("left").str.slice(1).str.reverse()).join(whole, on=["left", "rank", "right"])
    assert len(both) == len(some) == 24
    assert both["confidence"].to_list() == pytest.approx(both["confidence_right"].to_list(), abs=2e-4)


def test_the_order_of_reports_changes_no_byte_of_the_model(catalogs, model, tmp_path):
    train(KNOWN[::-1], catalogs[0], method="ceam", device="cpu").write(tmp_path)
    assert (tmp_path / "model.json").read_bytes() == (model / "model.json").read_bytes()


def test_citations_and_verdicts_hold(matched, tmp_path):
    (decisions := tmp_path / "said.tsv").write_text(f"left\tright\tverdict\nr1\t{ANSWERS['r1']}\tdifferent\n")
    found = matched([NEW[0], NEW[1] | {"cve": ANSWERS["r30"]}], decisions=decisions).matches
    assert found.select("left", "right").rows() == [("r2", ANSWERS["r30"])]


def test_a_model_of_format_1_still_gives_its_answers(catalogs):
    links = match(NEW[:3], catalogs[1], method="ceam", model=FIXTURE, top=1).links
    assert links["right"].to_list() == list(ANSWERS.values())[:3]
    assert network_scores(links).to_list() == pytest.approx([1.0, 0.8, 0.8], abs=0.15)
    assert set(links["decision"]) == {"match"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(version=2), "samewise-ceam version 2, not samewise-ceam version 1"),
        (lambda stored: stored["schema"]["relations"].__setitem__(4, "colour"), "needs colour; it does not know vers"),
        (lambda stored: stored["schema"]["relations"].reverse(), "that `cve train` did not write"),
        (lambda stored: stored.update(blend=[]), "that `cve train` did not write"),
        (lambda stored: stored.update(blend=[float("nan")] * 7), "holds the number nan"),
    ],
)
def test_a_newer_format_or_another_schema_is_refused_by_name(catalogs, tmp_path, change, message):
    path = shutil.copytree(FIXTURE, tmp_path / "model") / "model.json"
    change(stored := json.loads(path.read_text()))
    path.write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        match(NEW, catalogs[1], method="ceam", model=path.parent)


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("match", ("--method", "ceam"), "needs --model"),
        ("match", ("--model", FIXTURE), "pass --method ceam"),
        ("match", ("--method", "gcn", "--model", FIXTURE), "Pass --method ceam"),
        ("match", ("--method", "ceam", "--model", FIXTURE.with_name("ranker-format-2.json")), "not a saved model"),
        ("match", ("--method", "paris"), "Choose one of: default, ceam"),
        ("match", ("--device", "cpu"), "default takes no --device"),
        ("match", ("--method", "ceam", "--work", "work"), "ceam takes no --work"),
        ("train", ("--method", "ceam", "--fresh", "-o", "model"), "ceam takes no --fresh"),
        ("train", ("--method", "ceam", "-o", "no/such/folder"), "cannot hold a model"),
    ],
)
def test_a_wrong_option_is_refused(run, catalogs, tmp_path, monkeypatch, command, options, message):
    monkeypatch.chdir(tmp_path)
    done = run("cve", command, write_lines(tmp_path / "r.jsonl", CITING), "--catalog", catalogs[1].folder, *options)
    assert done.code == 2 and message in done.err


def test_reports_of_one_advisory_leave_none_to_hold_out(catalogs):
    with pytest.raises(InputError, match="too few advisories"):
        train([report | {"advisory": "A-1"} for report in KNOWN[:20]], catalogs[0], method="ceam")
