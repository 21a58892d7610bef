"""What `match`, `merge` and `audit` make of a verdict that names another CVE than the report cites."""

import pytest
from vulns.made_up import linked_world, rejected, write_lines

from samewise import vulns

CVES, REPORTS = linked_world(4)
A, B, C = (report["cve"] for report in REPORTS[:3])
DUPLICATE, SPLIT, MISTYPED = "CVE-2031-0900", "CVE-2031-0901", "CVE-2031-9999"


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    lapsed = rejected(DUPLICATE, f"ConsultIDs: {A}."), rejected(SPLIT, f"ConsultIDs: {A}, {B}.")
    return vulns.index(write_lines(folder / "cves.jsonl", [*CVES, *lapsed]), folder).catalog


@pytest.mark.parametrize(
    ("cites", "confirmed", "filed"),
    [
        ([A], [C], {C: "verdict"}),
        ([MISTYPED], [C], {C: "verdict"}),
        ([DUPLICATE, A], [C], {C: "verdict"}),
        ([SPLIT], [B], {B: "verdict"}),
        ([A], [DUPLICATE], {A: "verdict"}),
        ([A], [A, C], {A: "verdict", C: "verdict"}),
        ([A, B], [C], {A: "cited", B: "cited", C: "verdict"}),
        ([A, B], [B], {A: "cited", B: "verdict"}),
    ],
)
def test_only_a_single_citation_gives_way(catalog, verdicts, cites, confirmed, filed):
    report, path = {"id": "r", "title": "A flaw", "cve": cites}, verdicts(*(f"r {cve} same" for cve in confirmed))
    links = vulns.match(report, catalog, decisions=path).links.remove(decision="no")
    assert dict(links["right", "decision"].rows()) == dict.fromkeys(filed, "match")
    assert {flaw.cve: flaw.members[0].link for flaw in vulns.merge(report, catalog, decisions=path)} == filed


@pytest.mark.parametrize("wrong", [A, MISTYPED])
def test_the_wrong_citation_is_explained_and_no_longer_doubted(catalog, verdicts, wrong):
    report, path = REPORTS[1] | {"id": "r", "cve": wrong}, verdicts(f"r {C} same")
    links = vulns.match(report, catalog, decisions=path).links
    assert links.filter(right=wrong)["evidence"].item() == f"the report cites it, but you confirmed {C}"
    (flaw,) = vulns.merge(report, catalog, decisions=path)
    assert flaw.members[0].evidence == f"marked the same, in place of {wrong}" and wrong not in flaw.aliases
    doubts = [vulns.audit(report, catalog, decisions=given).findings.filter(cve=wrong).height for given in (None, path)]
    assert doubts[0] > doubts[1] == 0


def test_the_wrong_citation_is_free_for_a_report_that_is_marked_different(catalog, verdicts):
    reports = [{"id": "r", "title": "A flaw", "cve": A}, {"id": "s", "title": REPORTS[0]["title"]}]
    flaws = vulns.merge(reports, catalog, decisions=verdicts(f"r {C} same", "r s different"))
    assert {flaw.cve: flaw.reports[0].id for flaw in flaws} == {C: "r", A: "s"}
