"""In a real Chromium: a verdict is for the pair that was seen, and undo for one's own verdict."""

import pytest
from playwright.sync_api import expect

from samewise import vulns
from samewise.apps.demo import SAMPLES
from samewise.apps.web.review.desk import Desk
from samewise.apps.web.review.reports import RememberingMatcher, Reports
from samewise.io.verdicts import read_verdicts
from samewise.io.verdicts.journal import Journal

TICKETS = SAMPLES / "vulns" / "reports" / "tickets.csv"
# Presses S just after another pair is drawn.
PRESS_ON_NEXT_PAIR = """() => void (window.pressed = new Promise((resolve) => {
    const shown = () => document.querySelector(".heading").textContent, before = shown();
    new MutationObserver((_, observer) => {
        if (shown() === before) return;
        observer.disconnect();
        const press = () => document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "s", bubbles: true }));
        setTimeout(() => resolve(press()), 50);
    }).observe(document.querySelector("#card"), { childList: true });
}))"""


@pytest.fixture
def start(namesakes, desk_for, serve):
    return lambda: serve(desk_for(*namesakes, cardinality="1:1"))


def test_a_double_click_or_a_held_key_gives_one_verdict(start, visit, saved):
    tab, judged = visit(start()), []
    mouse, keyboard, same = tab.page.mouse, tab.page.keyboard, tab.page.get_by_role("button", name="Same")

    def double_click():
        same.click()
        tab.settle()  # however slow the second click is
        mouse.down(click_count=2)
        mouse.up(click_count=2)

    def hold(key):
        for _ in range(2):
            keyboard.down(key)
            tab.settle()
        keyboard.up(key)

    for gesture in same.dblclick, double_click, lambda: hold("s"), lambda: (same.focus(), hold("Enter")):
        judged.append((*tab.pair, "same"))
        gesture()
        tab.settle()
        assert saved() == judged and tab.pair != judged[-1][:2]
    hold("z")
    assert saved() == [*judged, (*judged[-1][:2], "undo")]


def test_a_press_that_began_before_the_pair_was_seen_is_dropped(start, visit, saved):
    tab = visit(start())
    first = tab.pair
    for key in "sj":
        tab.page.evaluate(PRESS_ON_NEXT_PAIR)
        tab.press(key)
        tab.page.evaluate("window.pressed")
        tab.settle()
    tab.page.get_by_role("button", name="Different").hover()
    tab.page.mouse.down()
    tab.press("j")
    tab.page.mouse.up()
    tab.settle()
    assert saved() == [(*first, "same")]

    delayed, slow = [], tab.pair
    tab.page.route("**/api/verdicts", lambda route: delayed.append(route))
    for key in "dsu":
        tab.page.keyboard.press(key)
    while not delayed:
        tab.page.wait_for_timeout(10)
    delayed[0].continue_()
    tab.settle()
    assert len(delayed) == 1 and saved()[1:] == [(*slow, "different")]


def test_a_pair_outside_the_window_is_shown_before_it_is_judged(start, visit, saved):
    tab = visit(start(), width=340)
    tab.page.set_viewport_size({"width": 340, "height": 400})
    tab.page.get_by_role("searchbox").fill("L77")
    tab.sees(".left-id", "L77")
    expect(tab.page.locator(".heading")).not_to_be_in_viewport()
    for expected in [], [("L77", "R77", "same")]:
        tab.page.get_by_role("button", name="Same").click()
        tab.settle()
        assert saved() == expected


def test_the_keys_judge_the_pair_that_the_filter_lists(start, visit, saved):
    tab = visit(start())
    for least, name in ("0.99", "L77"), ("0.123", "L78"), ("7", "L79"):
        tab.page.get_by_label("Lowest confidence").fill(least)
        tab.page.get_by_role("searchbox").fill(name)
        tab.sees("#found", "0 found" if least == "7" else "1 found")
        tab.settle()
        tab.page.reload()
        tab.settle()
        tab.press("d")
    assert saved() == [("L77", "R77", "different"), ("L78", "R78", "different")]


@pytest.mark.parametrize(("header", "servers"), [("", 2), ("left,right,verdict\n", 1)])
def test_undo_takes_back_ones_own_verdict_only(start, visit, decisions, header, servers):
    decisions.write_text(header)
    urls = [start() for _ in range(servers)]
    tab, other = visit(urls[0]), visit(urls[-1])
    pair = tab.pair
    tab.press("s")
    other.sees(".standing", "Marked same")
    other.settle()
    other.press("d")
    tab.sees("#clashes", "marked same here, but marked different elsewhere. Theirs holds.")
    other.sees("#clashes", "marked different here, but marked same elsewhere. Yours holds.")

    tab.press("z")
    tab.sees("#status", "stays marked different")
    assert read_verdicts(decisions).pairs.drop("line").rows() == [(*pair, "different")]
    other.page.reload()
    other.settle()
    for each in tab, other:
        expect(each.page.locator("#clashes")).to_be_empty()
    other.press("z")
    assert read_verdicts(decisions).pairs.is_empty()


@pytest.fixture
def catalog(tmp_path):
    return vulns.index(SAMPLES / "vulns" / "nvd.jsonl", tmp_path / "catalog").catalog


@pytest.fixture
def tickets(catalog, decisions, serve):
    reading = vulns.read_reports(TICKETS)
    return serve(Desk(Reports(reading, RememberingMatcher(catalog, None, ()), None), Journal(decisions)))


def filed(catalog, decisions, report):
    """By `cve merge`, with which `cve match` must agree."""
    flaws = vulns.merge(TICKETS, catalog, decisions=decisions)
    found = {flaw.cve: member.link for flaw in flaws for member in flaw.members if member.report.id == report}
    assert set(vulns.match(TICKETS, catalog, decisions=decisions).matches.filter(left=report)["right"]) == set(found)
    return found


@pytest.mark.parametrize("show", ["queue", "review"])
def test_the_sibling_that_lost_is_not_offered(tickets, visit, catalog, decisions, show):
    tab = visit(f"{tickets}#show={show}&search=PlotSmith")
    report, winner = tab.pair
    assert report == "SEC-101"
    tab.press("s", "s")
    assert filed(catalog, decisions, report) == {winner: "verdict"}


def test_a_second_cve_takes_a_verdict_that_knows_of_the_first(tickets, visit, catalog, decisions):
    tab, other = (visit(f"{tickets}#search=PlotSmith") for _ in range(2))
    other.press("1")
    (report, one), (_, two) = tab.pair, other.pair
    other.page.route("**/api/overview*", lambda route: None)  # it hears nothing of the other tab
    tab.press("s")
    other.press("s")
    other.sees("#status", "Not saved")
    other.sees(".question", f"confirmed as {one}")
    assert filed(catalog, decisions, report) == {one: "verdict"}
    other.page.keyboard.press("s")
    other.sees("#status", "Saved")
    assert filed(catalog, decisions, report) == {one: "verdict", two: "verdict"}


def test_the_right_cve_takes_the_place_of_a_wrong_citation(tickets, visit, catalog, decisions, saved):
    tab = visit(tickets)
    assert tab.pair == ("SEC-103", "CVE-2099-1040")
    tab.sees("#card", "cites CVE-2099-1060, but its words fit CVE-2099-1040")
    tab.press("1")
    tab.sees(".standing", "To review, confidence 0%")
    tab.press("o")
    tab.page.keyboard.type("cve-2099-1040\n")
    tab.sees("#card", "cites CVE-2099-1060. Same puts this CVE in its place.")
    tab.settle()
    tab.press("s")
    assert saved() == [("SEC-103", "CVE-2099-1040", "same")] and tab.pair[0] != "SEC-103"
    assert filed(catalog, decisions, "SEC-103") == {"CVE-2099-1040": "verdict"}
    tab.press("z")
    assert filed(catalog, decisions, "SEC-103") == {"CVE-2099-1060": "cited"}
