import json
import random
from pathlib import Path

import pytest
from vulns.made_up import api, linked_world, rows, write_lines

from samewise.core.errors import InputError
from samewise.vulns import index, match, train

CVES, REPORTS = linked_world(190)
FORMAT_2 = Path(__file__).with_name("ranker-format-2.json")


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    return index(write_lines(folder / "cves.jsonl", CVES), folder).catalog


def blind(reports):
    return [{name: value for name, value in report.items() if name != "cve"} for report in reports]


def test_a_fresh_ranker_finds_the_cves_of_reports_that_it_never_saw(run, catalog, tmp_path):
    known, new = REPORTS[:510], REPORTS[510:]
    (tmp_path / "links.tsv").write_text("left\tright\n" + "".join(f"{one['id']}\t{one['cve']}\n" for one in known))
    reports, model = write_lines(tmp_path / "r.jsonl", blind(REPORTS)), tmp_path / "model.json"
    done = run(
        "cve", "train", reports, "--links", tmp_path / "links.tsv", "--fresh", "--catalog", catalog.folder, "-o", model
    )
    assert done.code == 0 and "Learned from 510 reports" in done.err
    assert REPORTS[0]["title"].split()[0].lower() not in model.read_text().lower()
    found = run(
        "cve", "match", write_lines(reports, blind(new)), "--catalog", catalog.folder, "--model", model, "--top", 1
    )
    assert {row["left"]: (row["right"], row["decision"]) for row in rows(found.out)} == {
        one["id"]: (one["cve"], "match") for one in new
    }


def test_fitting_learns_what_holds_for_a_users_reports(tmp_path):
    # This user's reports always mean the CVE that came out a year after them, not its twin of the same day.
    cves, reports = linked_world(40, seed=1)
    texts = [one["cve"]["descriptions"][1]["value"] for one in cves]
    later = [api(f"CVE-2032-{30000 + at}", text, day="2032-03-04") for at, text in enumerate(texts)]
    reports = [
        one | {"published": "2031-03-04", "cve": twin["cve"]["id"]} for one, twin in zip(reports, later, strict=True)
    ]
    catalog = index(write_lines(tmp_path / "cves.jsonl", cves + later), tmp_path).catalog
    train(reports[:90], catalog).write(tmp_path / "one.json")
    train(reports[:90][::-1], catalog).write(tmp_path / "two.json")
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()
    for model, year in (None, "2031"), (tmp_path / "one.json", "2032"):
        assert {cve[4:8] for cve in match(blind(reports[90:]), catalog, top=1, model=model).links["right"]} == {year}


def test_a_fresh_ranker_learns_which_words_mean_the_same(tmp_path):
    # Nothing but the last words tells a product's two flaws apart, and no report shares those with its CVE.
    cves, reports, chance = [], [], random.Random(0)
    for product in sorted({one["title"].split()[0] for one in linked_world(280)[1]}):
        for ours, theirs in chance.sample([("lockup", "wedge"), ("snoops", "spies")], 2):
            cves.append(api(f"CVE-2031-{20000 + len(cves)}", f"A flaw in {product} that {theirs}."))
            reports.append({"id": f"r{len(cves)}", "title": f"{product} {ours}", "cve": cves[-1]["cve"]["id"]})
    catalog = index(write_lines(tmp_path / "cves.jsonl", cves), tmp_path).catalog
    train(reports[:500], catalog, fresh=True).write(tmp_path / "model.json")
    found = match(blind(reports[500:]), catalog, top=1, model=tmp_path / "model.json").links
    assert dict(found.select("left", "right").iter_rows()) == {one["id"]: one["cve"] for one in reports[500:]}


def test_reports_of_cves_that_the_catalogue_lacks_teach_nothing(catalog):
    lacking = [one | {"cve": f"CVE-2032-{1000 + at}"} for at, one in enumerate(REPORTS[21:60])]
    assert train(REPORTS[:21] + lacking, catalog).reports == 21


def test_held_out_cves_keep_their_whole_advisory_out(catalog):
    reports = [one | {"advisory": f"A{at // 3}"} for at, one in enumerate(REPORTS[:24])]
    with pytest.raises(InputError, match=r"only 18 of the reports .* needs 20"):
        train(reports, catalog, hold_out=[REPORTS[0]["cve"], REPORTS[3]["cve"]])


def test_links_the_wrong_way_round_are_refused(catalog, tmp_path):
    (tmp_path / "links.tsv").write_text("left\tright\nCVE-2031-20000\tr1\n")
    with pytest.raises(InputError, match="line 2: 'r1' is no CVE id"):
        train(REPORTS, catalog, links=tmp_path / "links.tsv")


def test_a_stored_ranker_still_gives_its_answer(catalog):
    # The one tree scores 3 for the right CVE and -30 elsewhere: 1 / (1 + e^-3). It asks for 2.9, and gets
    # 1 from the screening and (2 * 3 + 1 * 2) / 4 from "SQL injection".
    first = match(blind(REPORTS[:1]), catalog, model=FORMAT_2).links.row(0)
    assert first[1:5] == (REPORTS[0]["cve"], 1, 0.9526, "match")


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda model: model.update(format=4), "newer samewise"),
        (lambda model: model.pop("trust"), "is not a ranker"),
        (lambda model: model["associations"].update(width=3), "is not a ranker"),
        (lambda model: model["associations"]["cves"].update(vectors=[[1, None]]), "is not a ranker"),
        (lambda model: model["ranking"].update(splits=[[5]]), "is not a ranker"),
        (lambda model: model["ranking"].update(leaves=[[1, 2, 3]]), "is not a ranker"),
        (lambda model: model["ranking"].update(features=["luck"]), "unknown feature 'luck'"),
    ],
)
def test_a_broken_ranker_is_refused(catalog, tmp_path, change, message):
    change(model := json.loads(FORMAT_2.read_text()))
    with pytest.raises(InputError, match=message):
        match(blind(REPORTS[:1]), catalog, model=write_lines(tmp_path / "model.json", [model]))
