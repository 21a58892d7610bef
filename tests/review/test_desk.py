"""The server's side of the page."""

from itertools import cycle
from pathlib import Path

import httpx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from synthetic import people, table
from vulns.made_up import linked_world, write_lines

from samewise import vulns
from samewise.apps.web.review.board import Filter
from samewise.apps.web.review.desk import Desk, Seen
from samewise.apps.web.review.reports import CANDIDATES, RememberingMatcher, Reports
from samewise.apps.web.review.sources import Sources
from samewise.core.errors import InputError
from samewise.io.verdicts import read_verdicts
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task

TITLES = "Gymnopedies", "Bolero", "Clair de lune", "Pavane"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    nothing = Journal(tmp_path_factory.mktemp("sources") / "decisions.tsv").verdicts()
    return Sources(Task.pose(table(people(3), range(3), "L"), table(people(3), range(3), "R"), Options()), nothing)


def listed(desk, show="queue"):
    return [(row["left"], row["right"]) for row in desk.overview(Filter(show), 1000)["rows"]]


def test_only_the_page_gives_verdicts_and_a_bad_one_gets_its_cause(namesakes, desk_for, serve, decisions):
    url = serve(desk_for(*namesakes, cardinality="1:1"))
    with httpx.Client(base_url=url, trust_env=False) as client:

        def post(origin=url[:-1], **changes):
            verdict = {"left": "L50", "right": "R50", "verdict": "same"} | changes
            answer = client.post("api/verdicts", json=verdict, headers={"Origin": origin} if origin else {})
            return answer.status_code, answer.text

        assert [post(origin)[0] for origin in (None, "http://elsewhere.example", "null")] == [403] * 3
        assert post(left="x" * 2**21)[0] == 413
        assert post(verdict="yes")[0] == 422
        assert post(left="L999") == (
            400,
            """{"detail": "'L999' and 'R50' are not all known ids. Search for the records by their words."}""",
        )
        assert client.post(
            "api/verdicts",
            content=rb'{"left": "\ud800", "right": "R1", "verdict": "same"}',
            headers={"Origin": url[:-1], "Content-Type": "application/json"},
        ).is_client_error
        assert post()[0] == 200
        assert "second partner" in post(right="R51")[1]  # or the next `align` would refuse the file
        assert decisions.read_text().count("\n") == 2
        assert [client.get(route).status_code for route in ("api/overview?show=any", "api/links.exe")] == [422] * 2
        assert client.get("api/links.xlsx").content.startswith(b"PK")


def test_a_rejection_makes_the_rival_a_match_and_undo_brings_the_pair_back(namesakes, desk_for):
    desk = desk_for(*namesakes, cardinality="1:1")
    before, (left, right) = listed(desk), listed(desk)[0]
    rival = desk.pair(left, right)["rivals"][0]["right"]
    desk.judge(left, right, "different")
    assert (left, right) not in listed(desk) and listed(desk)[0][0] != left
    for learn in desk.catch_up, desk.relearn:
        learn()
        assert desk.pair(left, rival)["decision"] == "match"
        assert all((left, right) not in listed(desk, show) for show in ("queue", "match", "review", "no"))
    desk.judge(left, right, "undo")
    desk.catch_up()
    assert listed(desk) == before


@given(st.lists(st.sampled_from(["same", "different", "unsure", "undo"]) | st.integers(0, 5), max_size=10))
def test_what_holds_is_the_last_verdict_that_was_not_taken_back(sources, tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("undo") / "decisions.tsv"
    desks, entries = [Desk(sources, Journal(path)) for _ in range(2)], []
    for desk, step in zip(cycle(desks), steps):
        if isinstance(step, str):
            entries.append(desk.judge("L0", "R0", step))
        elif entries:
            entry = entries.pop(step % len(entries))
            assert desk.undo("L0", "R0", entry) == entries and desk.undo("L0", "R0", entry) is None
        holding = [entry.verdict for entry in entries[-1:] if entry.verdict != "undo"]
        assert read_verdicts(path).pairs["verdict"].to_list() == holding


def test_a_verdict_that_was_not_seen_is_not_withdrawn(sources, decisions):
    (desk := Desk(sources, Journal(decisions))).judge("L0", "R0", "different")
    with pytest.raises(InputError, match="has just changed"):
        desk.judge("L0", "R0", "undo", Seen("same"))
    assert desk.pair("L0", "R0")["verdict"] == "different"


def test_the_rivals_of_a_confirmed_pair_leave_the_queue_before_it_is_learned(namesakes, desk_for):
    desk = desk_for(*namesakes, cardinality="1:1")
    left, right = listed(desk)[0]
    assert sum(pair[0] == left for pair in listed(desk)) == 2
    desk.judge(left, right, "same")
    assert all(pair[0] != left for pair in listed(desk))


def test_a_sample_outlives_a_restart_and_measures_the_matches_that_earlier_verdicts_left(namesakes, desk_for):
    desk_for(*namesakes).judge("L50", "R50", "different")
    desk = desk_for(*namesakes, sample=20, cardinality="1:1")
    drawn = listed(desk)
    assert len(drawn) == 20 and drawn != sorted(drawn) and desk.sample.matches == desk.links().matches.height
    for number, pair in enumerate(drawn[:12]):
        desk.judge(*pair, "same" if number % 4 else "different")
    again = desk_for(*namesakes, sample=30, cardinality="1:1")
    assert listed(again)[:8] == drawn[12:]
    low, high = binomtest(9, 12).proportion_ci()
    assert f"75.0% (9 of 12), 95% interval {low:.1%} to {high:.1%}" in again.overview(Filter(), 1)["sample"]


def test_a_search_finds_any_record_and_no_record_is_in_no_list(desk_for):
    left = pl.DataFrame(
        {"id": ["a", "b", "c"], "name": ["Łódź Fabryczna", "Zürich HB", "qqq"], "line": ["x1", "y2", ""]}
    )
    right = pl.DataFrame(
        {"id": ["k", "l", "m"], "name": ["Lodz Fabryczna", "Zurich HB", "Москва"], "line": ["x1", "y2", ""]}
    )
    desk = desk_for(left, right)

    def found(words):
        return [(row["left"], row["right"]) for row in desk.overview(Filter("all", words), 10)["rows"]]

    assert found("LODZ") == found("łódź") == found("X1 fabr") == [("a", "k")]
    assert (None, "m") in found("moskva") and found("москва") == found("moskva") and found("[.*") == []
    assert [row["right"] for row in desk.partners("right", "zürich")["rows"]] == ["l"]
    everything = [pair for show in ("match", "review", "no") for pair in listed(desk, show)]
    assert {id for pair in everything for id in pair} >= set("abcklm")
    assert desk.pair(None, "m")["unpaired"] == ([], [{"name": "name", "values": ["Москва"]}])


def test_nameless_entities_are_titled_and_their_score_names_its_neighbours(desk_for, tmp_path):
    for side in "ab":
        works = (
            f':w{n} a :Work ; :title "{title}" ; :by :p{n} . :p{n} a :Composer .' for n, title in enumerate(TITLES)
        )
        (tmp_path / f"{side}.ttl").write_text(f"@prefix : <http://{side}.example/> . {' '.join(works)}")
    desk = desk_for(tmp_path / "a.ttl", tmp_path / "b.ttl")
    ids = "http://a.example/p0", "http://b.example/p0"
    card = desk.pair(*ids)
    assert (card["left_label"], card["classes"]) == ("Composer, near Gymnopedies", (["Composer"], ["Composer"]))
    assert {part["title"]: part["fact"] for part in card["parts"]}[
        "Shared neighbours"
    ] == "Both are next to ‘Gymnopedies’."
    desk.judge("http://a.example/w0", "http://b.example/w0", "unsure")
    desk.catch_up()
    card = desk.pair(*ids)
    assert card["neighbour_counts"] == (0, 1, 0, 0) and "‘Gymnopedies’ (perhaps)" in str(card["parts"])


def test_a_stored_sample_is_taken_up_again(namesakes, desk_for, decisions):
    decisions.write_bytes(Path(__file__).with_name("sampled.tsv").read_bytes())
    desk = desk_for(*namesakes, sample=100, cardinality="1:1")
    assert desk.overview(Filter(), 1)["progress"] == {"done": 2, "open": desk.sample.matches - 2}


def test_ranking_only_what_a_verdict_touches_gives_what_cve_match_gives(tmp_path, decisions):
    cves, cited = linked_world(8)
    catalog = vulns.index(write_lines(tmp_path / "cves.jsonl", cves), tmp_path / "catalog").catalog
    titles = {one["id"]: one["title"].rsplit(".php")[0][:-8] + "vulnerability" for one in cited}
    reading = vulns.read_reports([{"id": name, "title": title} for name, title in titles.items()])
    desk = Desk(Reports(reading, RememberingMatcher(catalog, None, ()), None), Journal(decisions))
    truth, before = {one["id"]: one["cve"] for one in cited}, desk.links().links
    for report, cve in list(truth.items())[:12]:
        for candidate in before.filter(left=report)["right"].head(2):
            desk.judge(report, candidate, "same" if candidate == cve else "different")
        desk.catch_up()
    after = desk.links().links
    assert after.equals(vulns.match(reading, catalog, top=CANDIDATES, decisions=decisions).links)
    unseen = [links.filter(left="r24", rank=1)["confidence"].item() for links in (before, after)]
    assert unseen[0] != pytest.approx(unseen[1], abs=0.002)
