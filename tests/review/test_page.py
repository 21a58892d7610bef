"""The page in a real Chromium, by keyboard."""

import signal

import polars as pl
from playwright.sync_api import expect
from synthetic import write_graphs

import samewise
from samewise import vulns
from samewise.apps.demo import SAMPLES

MARKUP = "<img src=x onerror=document.title='broken'></script>"


def test_review_undo_reload_export_and_kill(namesakes, command, visit, saved, decisions, tmp_path):
    sources = tmp_path / "left.csv", tmp_path / "right.csv"
    for frame, path in zip(namesakes, sources, strict=True):
        frame.write_csv(path)
    server, url = command("review", *sources, "--cardinality", "1:1", "--token", "secret")
    tab = visit(url)
    tab.sees("#progress", "0 decided, 40 in doubt")
    judged = []
    for key, verdict in zip("sdu", ("same", "different", "unsure"), strict=True):
        judged.append((*tab.pair, verdict))
        tab.press(key)
        tab.sees("#status", f"Saved as {verdict}")
        assert saved() == judged
    assert len({left for left, *_ in judged}) == 3
    tab.sees("#progress", "3 decided, 35 in doubt")  # the first two verdicts have settled their rivals too

    tab.page.reload()
    tab.settle()
    tab.press("z")
    assert tab.pair == judged[2][:2] and saved()[3:] == [(*tab.pair, "undo")]
    tab.sees("#progress", "2 decided, 36 in doubt")

    tab.press("e")
    with tab.page.expect_download() as download:
        tab.press("Enter")
    samewise.align(*sources, cardinality="1:1", decisions=decisions).write(expected := tmp_path / "links.tsv")
    assert download.value.path().read_bytes() == expected.read_bytes()

    server.kill()
    server.wait()
    tab.press("s")
    tab.sees("#status", "Not saved")
    assert tab.pair == judged[2][:2] and len(saved()) == 4


def test_search_filters_rivals_and_changing_a_verdict(namesakes, desk_for, serve, visit, saved):
    url = serve(desk_for(*namesakes, cardinality="1:1"))
    tab, other = visit(url), visit(url)
    first = tab.pair
    tab.press("1")
    assert tab.pair[0] == first[0] and tab.pair != first
    tab.press("/")
    tab.page.keyboard.type(f"l77 {namesakes[0].filter(id='L77')['surname'][0]}")
    tab.sees(".left-id", "L77")
    tab.press("Enter", "d")
    other.sees("#progress", "1 decided")
    assert other.pair == first

    other.press("f", "d")
    other.sees(".standing", "Marked different")
    other.press("Enter", "s", "z")
    other.sees(".standing", "Marked different")
    other.press("w", "o")
    other.page.keyboard.type("nobody\n")
    other.sees("#other", "Nothing holds all these words")
    other.page.get_by_label("Find another partner").fill(" ".join(namesakes[1].row(78)[1:3]).upper())
    other.page.keyboard.press("Enter")
    other.sees(".right-id", "R78")
    assert other.pair == ("L77", "R78")
    assert [row[2] for row in saved()] == ["different", "same", "different", "undo"]
    assert {row[:2] for row in saved()} == {("L77", "R77")}


def test_an_error_goes_when_its_cause_does(namesakes, desk_for, serve, visit, saved, decisions):
    tab = visit(serve(desk_for(*namesakes)))
    sound = decisions.read_text()
    decisions.write_text(sound + "L50\tR50\tperhaps\n")
    tab.sees("#status", "'perhaps' is no verdict")
    decisions.write_text(sound)
    expect(tab.page.locator("#status")).to_be_empty()

    tab.page.route("**/api/*", lambda route: route.abort())
    tab.press("s")
    tab.sees("#status", "Not saved")
    tab.page.unroute("**/api/*")
    tab.sees("#status", "Give your last verdict once more")
    assert "perhaps" not in tab.page.locator("#notices").text_content()
    assert saved() == []


def test_a_second_partner_is_asked_for_and_a_cut_line_reported(namesakes, desk_for, serve, visit, saved, decisions):
    left = namesakes[0]["id"][0]
    decisions.write_text(f"left\tright\tverdict\n{left}\tR0\tsame\nL50\tR50\tdiff")
    tab = visit(serve(desk_for(*namesakes, method="paris")))
    tab.sees("#notices", "line 3: the last line is half-written")
    tab.sees(".question", "has a confirmed partner already")
    tab.page.set_viewport_size({"width": 1280, "height": 400})
    tab.press("ArrowDown")
    expect(tab.page.locator(".standing")).not_to_be_in_viewport(ratio=1)
    tab.press("s")
    assert saved() == [(left, "R0", "same"), (left, "R1", "same")]


def test_text_stays_text_and_a_narrow_window_holds_everything(desk_for, serve, visit, saved):
    frame = pl.DataFrame({"id": [f"{MARKUP}&#1"], "name": [MARKUP], MARKUP: ["x" * 300]})
    tab = visit(serve(desk_for(frame, frame)), width=340)
    tab.sees(".heading", MARKUP)
    assert tab.page.locator("img").count() == 0
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 340
    for button in tab.page.locator("#actions button").all():
        expect(button).to_be_in_viewport(ratio=1)
    tab.page.get_by_role("button", name="Same").click()
    tab.sees("#status", MARKUP)
    assert saved() == [(frame["id"][0], frame["id"][0], "same")]


def test_a_graphs_neighbours_score_and_sample(desk_for, serve, visit, tmp_path):
    tab = visit(serve(desk_for(*write_graphs(tmp_path, count=40), sample=3)))
    shared = tab.page.locator(".neighbours li.shared")
    assert shared.count() >= 2 and tab.page.locator(".neighbours path.shared").count() == 2 * shared.count()
    tab.sees(".part:has-text('Shared neighbours')", f"Both are next to ‘{shared.first.locator('bdi').text_content()}’")
    first = tab.pair
    shared.first.locator("button").click()
    tab.settle()
    assert tab.pair != first and tab.pair[0].replace(":a:", ":b:") == tab.pair[1]
    tab.press("b")
    assert tab.pair == first

    tab.press("j", "s")
    tab.sees("#notices", "Verdicts that do not count yet: 1. They follow a skipped pair")
    tab.page.get_by_role("button", name="Show the skipped pair").click()
    tab.settle()
    assert tab.pair == first
    tab.press("s", "d")
    tab.sees("#notices", "Measured precision 66.7% (2 of 3), 95% interval 9.4% to")
    tab.sees("#card", "Nothing is left")


def test_cve_review_feeds_cve_merge(command, visit, run, decisions, tmp_path):
    reports, catalog = SAMPLES / "vulns" / "reports", ("--catalog", tmp_path / "catalog")
    run("cve", "index", SAMPLES / "vulns" / "nvd.jsonl", *catalog)
    server, url = command("cve", "review", reports, *catalog)
    tab = visit(url + "#search=SEC-101")
    report, cve = tab.pair
    tab.sees("#evidence", "Shares")
    tab.press("1")
    rival = tab.pair[1]
    tab.press("d")
    tab = visit(f"{url}#left={report}&right={cve}")  # a new tab, since the old one rewrites its address as it polls
    assert tab.pair == (report, cve)
    assert rival not in tab.page.locator("#rivals").text_content()
    tab.press("s")
    server.send_signal(signal.SIGINT)
    assert f"Verdicts in {decisions}: 2." in server.stderr.read() and server.wait() == 0
    flaws = vulns.merge(reports, catalog[1], decisions=decisions)
    assert [flaw.cve for flaw in flaws if report in [member.id for member in flaw.reports]] == [cve]
