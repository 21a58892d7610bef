"""What `cve review` shows of a report and its candidates."""

import pytest
from vulns.made_up import api, write_lines

from samewise import vulns
from samewise.apps.web.review.board import Filter
from samewise.apps.web.review.desk import Desk
from samewise.apps.web.review.reports import RememberingMatcher, Reports
from samewise.io.verdicts.journal import Journal

SIBLINGS = {f"CVE-2031-{1000 + n}": f"page{n}.php" for n in range(12)}
VECTOR = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
RELAY = {"title": "Heron relay firmware overflow in the web server", "vendor": "Heron", "product": "Relay 39"}
REPORTS = [
    {"id": "vague", "title": "Quillgate SQL injection"},
    {"id": "relay", **RELAY, "version": "1.39", "cvss": VECTOR, "cwe": "CWE-121", "published": "2031-03-04"},
    {"id": "other", **RELAY, "cvss": VECTOR.replace("AC:L", "AC:H").replace("A:H", "A:N")},
    {"id": "nothing", "title": "Zzyzx"},
]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder, injection = (
        tmp_path_factory.mktemp("cves"),
        "SQL injection in {} in Quillgate allows remote attackers to run SQL.",
    )
    cves = [api(cve, injection.format(page), cpes=["heron:quillgate:2.0"]) for cve, page in SIBLINGS.items()]
    relays = [f"heron:relay_{n}:1.{n}" for n in range(40)]
    cves.append(
        api("CVE-2031-2000", "Overflow in the web server of Heron relays.", cpes=relays, cwe="CWE-121", vector=VECTOR)
    )
    cves.append(api("CVE-2031-3000", "Crème Brûlée stores passwords in clear.", cpes=["oven:torchware:3"]))
    return vulns.index(write_lines(folder / "cves.jsonl", cves), folder / "catalog").catalog


@pytest.fixture
def desk(catalog, decisions):
    return Desk(Reports(vulns.read_reports(REPORTS), RememberingMatcher(catalog, None, ()), None), Journal(decisions))


def listed(desk, *wanted):
    return [(row["left"], row["right"]) for row in desk.overview(Filter(*wanted), 100)["rows"]]


def test_the_whole_catalogue_is_searched_and_every_report_is_listed(desk):
    assert listed(desk, "all", "creme BRULEE") == listed(desk, "all", "torchware") == [(None, "CVE-2031-3000")]
    assert [row["right"] for row in desk.partners("right", "cve-2040-1234")["rows"]] == ["CVE-2040-1234"]
    assert ("nothing", None) in listed(desk, "no")


def test_siblings_show_what_sets_them_apart(desk):
    card = desk.pair(*listed(desk, "all", "vague")[0])
    for one in card, *card["rivals"]:
        assert one["telling"] == [(SIBLINGS[one["right"]], False)]


def test_ratings_are_compared_by_metric_and_an_equal_field_is_never_against(desk):
    same, other = (desk.pair(report, "CVE-2031-2000") for report in ("relay", "other"))
    rows = [{row["field"]: row for row in card["rows"]} for card in (same, other)]
    assert [rows[0][field]["kind"] for field in ("product", "cvss", "weakness", "published")] == ["same"] * 4
    assert len(same["parts"]) == 6 and all(part["adds"] >= 0 for part in same["parts"])
    assert rows[1]["cvss"]["note"] == "They differ in attack complexity, availability."


def test_a_verdict_in_small_letters_holds_and_can_be_withdrawn(desk, catalog, decisions):
    decisions.write_text("left\tright\tverdict\nnothing\tcve-2031-3000\tsame\n")
    assert desk.pair("nothing", "CVE-2031-3000")["verdict"] == "same"
    desk.judge("nothing", "Cve-2031-3000", "undo")
    assert vulns.match(REPORTS, catalog, decisions=decisions).matches.filter(left="nothing").is_empty()
    assert "CVE-2031-3000" not in [flaw.cve for flaw in vulns.merge(REPORTS, catalog, decisions=decisions)]


def test_none_fits_and_long_lists_in_the_page(desk, catalog, serve, visit, decisions):
    tab = visit(serve(desk) + "#left=other&right=CVE-2031-2000")
    assert tab.page.locator(".row:has-text('CVSS 3') mark.own").all_text_contents() == ["AC:H", "A:N", "AC:L", "A:H"]
    products = tab.page.locator(".cell:has-text('affected')").last
    assert products.locator("p").first.text_content() == "heron relay 39: 1.39"
    products.get_by_role("button").click()
    assert products.locator("p").count() == 40

    tab.page.get_by_role("searchbox").fill("vague")
    tab.sees(".left-id", "vague")
    tab.press("Enter", "n")
    assert all(cve in tab.page.locator("#offered").text_content() for cve in SIBLINGS)
    tab.page.keyboard.press("Enter")
    tab.sees("#status", "Rejected")
    tab.settle()
    assert set(vulns.match(REPORTS, catalog, decisions=decisions).links.filter(left="vague")["decision"]) == {"no"}
    tab.press("z")
    assert Journal(decisions).verdicts().pairs.is_empty()
