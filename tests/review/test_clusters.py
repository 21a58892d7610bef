"""The page for clusters: what its verdicts mean, and the page itself in a real Chromium."""

import signal
from itertools import combinations

import httpx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import people, table

import samewise
from samewise.apps.web.review.clusters.desk import ClusterDesk
from samewise.apps.web.review.clusters.statement import Statement
from samewise.core.errors import InputError
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.deduplication import Deduplication
from samewise.pipeline.options import Options

MARKUP = "<img src=x onerror=alert(1)>"
FEW = ["A0", "B0", "C0", "A1", "B1", "A50"]


@pytest.fixture(scope="module")
def records():
    """People 0 to 19 have three rows, the third an exact copy; the others one, or also a part of one."""
    persons = people(60)
    rows = pl.concat([table(persons, range(60), "A"), table(persons, range(20), "B", slips=True)])
    rows = pl.concat([rows, table(persons, range(20), "C")])
    parts = [
        table(persons, [30 + n], "D").select("id", *kept) for n, kept in enumerate(combinations(rows.columns[1:], 2))
    ]
    rows = pl.concat([rows, *parts], how="diagonal")
    return rows.with_columns(surname=pl.when(id="A59").then(pl.lit(f"Łękówna {MARKUP}")).otherwise("surname"))


@pytest.fixture(scope="module")
def task(records):
    return Deduplication.pose(records, Options())


def clusters_of(task, decisions):
    return dict(samewise.dedupe(task.source, decisions=decisions).records["id", "cluster"].rows())


@pytest.fixture(scope="module")
def lasting_desk(task, tmp_path_factory):
    return ClusterDesk(task, Journal(tmp_path_factory.mktemp("clusters") / "decisions.tsv"))


places = st.lists(st.sampled_from(["together", "split", "outside", None]), min_size=len(FEW), max_size=len(FEW))


@settings(max_examples=8)
@given(st.lists(places.filter(lambda chosen: "together" in chosen), min_size=1, max_size=4))
def test_the_last_statement_holds_whatever_was_said_before_and_undo_restores_each(lasting_desk, statements):
    desk, earlier = lasting_desk, []

    def holding():
        return desk.journal.verdicts().pairs.drop("line").rows()

    for chosen in statements:
        together, split, outside = (
            [id for id, place in zip(FEW, chosen, strict=True) if place == name]
            for name in ("together", "split", "outside")
        )
        earlier.append((holding(), desk.save(statement := Statement(together, split, outside, []))))
        desk.catch_up()
        cluster = dict(desk.board.clustered.frame["id", "cluster"].rows())
        assert all(cluster[a] == cluster[b] for group in (together, split) for a, b in combinations(group, 2))
        assert cluster[together[0]] not in [cluster[id] for id in split + outside]
        assert desk.save(statement) == []
    for before, saved in reversed(earlier):
        assert desk.undo(saved) == len(saved) and holding() == before


def test_a_record_that_is_taken_out_leaves_those_behind_that_are_not_on_the_card(task, decisions):
    decisions.write_text("left\tright\tverdict\nB0\tA50\tsame\nA50\tA0\tsame\nA0\tB0\tsame\nA3\tA4\tdifferent\n")
    desk = ClusterDesk(task, Journal(decisions))
    desk.save(Statement(["A0"], [], ["A50"], ["A50"]))
    cluster = clusters_of(task, decisions)
    assert cluster["A0"] == cluster["B0"] != cluster["A50"]
    assert ("A3", "A4", "different") in desk.journal.verdicts().pairs.drop("line").rows()


def test_an_undo_that_would_contradict_a_later_verdict_is_refused(task, decisions):
    desk = ClusterDesk(task, Journal(decisions))
    desk.save(Statement(["A50"], [], ["A51"], []))
    merged = desk.save(Statement(["A50", "A51"], [], [], []))
    for other in "A50", "A51":
        desk.journal.append("A52", other, "same", "", lambda _: None)
    before = decisions.read_bytes()
    with pytest.raises(InputError, match="called different"):
        desk.undo(merged)
    assert decisions.read_bytes() == before


def test_the_queue_leads_with_the_doubtful_and_a_confirmed_cluster_leaves_it(task, decisions):
    desk = ClusterDesk(task, Journal(decisions), task.records.ids.str.head(1))
    before = desk.overview("queue", "", 100)
    doubts = [row["doubt"] for row in before["rows"]]
    assert doubts == sorted(doubts, reverse=True) and sum(doubts) <= before["wrong"] + 1e-9
    own, *neighbours = desk.card(before["rows"][0]["record"])["groups"]
    assert all(record["source"] == record["id"][0] for record in own["records"])
    together, outside = (
        [record["id"] for group in groups for record in group["records"]] for groups in ([own], neighbours)
    )
    desk.save(Statement(together, [], outside, []))
    assert own["cluster"] not in [row["cluster"] for row in desk.overview("queue", "", 100)["rows"]]
    desk.catch_up()
    after = desk.card(together[0])["groups"][0]
    assert after["confirmed"] and after["doubt"] < own["doubt"]


def test_a_graphs_records_show_their_classes_and_neighbours(tmp_path, decisions):
    (source := tmp_path / "works.ttl").write_text(
        "@prefix : <http://example.org/> . :w1 a :Work ; :by :p1 . :p1 :name 'Erik Satie' . :p2 :name 'Maurice Ravel' ."
    )
    desk = ClusterDesk(Deduplication.pose(source, Options()), Journal(decisions))
    card = desk.card("http://example.org/w1")
    record = next(one for one in card["groups"][0]["records"] if one["id"] == card["record"])
    assert record["title"] == "Work, near Erik Satie"
    cells = dict(zip((column["name"] for column in card["columns"]), record["cells"], strict=True))
    assert (cells["by"], cells["class"]) == (["Erik Satie"], ["Work"])


def test_take_out_split_merge_undo_and_export_by_keyboard(records, task, command, visit, decisions, tmp_path):
    records.write_csv(source := tmp_path / "people.csv")
    server, url = command("review", source)
    tab = visit(url + "#search=B7")

    def placed(place):
        return sorted(tab.page.locator(f".record.{place} code").all_text_contents())

    def point_at(id):
        tab.press(*["ArrowUp"] * 3)
        while tab.page.locator(".record[aria-current=true] code").text_content() != id:
            tab.press("ArrowDown")

    assert placed("in") == ["A7", "B7", "C7"]
    assert tab.page.locator(".record.in:has(mark) code").all_text_contents() == ["B7"]  # it has the slip
    point_at("B7")
    tab.press("x", "o")
    tab.page.keyboard.type("LEKOWNA\n")
    tab.sees(".sheet", MARKUP)
    tab.press(tab.page.locator("tbody:has([data-id=A59]) kbd").text_content())
    point_at("C7")
    tab.press("x", "z", "p", "f", "q", "Enter")
    tab.sees("#status", "not saved")
    assert (placed("in"), placed("split")) == (["A59", "A7"], ["C7"]) and "B7" in placed("out")
    tab.page.get_by_role("searchbox").fill("")
    tab.press("Escape", "s")
    tab.sees("#status", "Saved: 2 records are one thing; 1 is another")
    tab.sees("#changes", "regrouped")
    cluster = clusters_of(task, decisions)
    assert cluster["A7"] == cluster["A59"] not in (cluster["B7"], cluster["C7"])

    tab.press("e")
    with tab.page.expect_download() as download:
        tab.press("Enter")
    samewise.dedupe(source, decisions=decisions).write(expected := tmp_path / "clusters.csv")
    assert download.value.path().read_bytes() == expected.read_bytes()

    tab.page.set_viewport_size({"width": 340, "height": 700})
    tab.page.reload()
    tab.settle()
    tab.press("z")
    assert placed("in") == ["A7", "B7", "C7"] and Journal(decisions).verdicts().pairs.is_empty()
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 340

    with httpx.Client(base_url=url, trust_env=False, headers={"Origin": url[:-1]}) as client:
        for said, cause in (
            ({"together": ["nobody"]}, "no record"),
            ({"together": ["A1"], "split": ["A1"]}, "two places"),
        ):
            assert cause in client.post("api/verdicts", json=said).text
        assert client.post("api/verdicts", json={"together": ["A1"]}, headers={"Origin": "null"}).status_code == 403
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0
