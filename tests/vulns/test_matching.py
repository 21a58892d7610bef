import json
import os
import subprocess
import sys

import pytest
from vulns.made_up import api, linked_world, rejected, rows, write_lines

from samewise.core.errors import InputError
from samewise.vulns import index, match

LOGIN, SEARCH, MODBUS, UPLOAD = (f"CVE-2031-000{number}" for number in range(1, 5))
TWINS = tuple(f"CVE-2031-{1000 + number}" for number in range(4))
MANY_TWINS = tuple(f"CVE-2031-{2000 + number}" for number in range(30))
PARSER = "Out-of-bounds {} in the {} parser of Ternview Studio before 7.2 allows attackers to execute code via a file."
CVES = [
    api(
        LOGIN,
        "SQL injection vulnerability in login.php in Quillgate Forum 2.3 allows remote attackers to execute arbitrary "
        "SQL commands via the username parameter.",
        cpes=["heron:quillgate_forum:2.3"],
        cwe="CWE-89",
    ),
    api(
        SEARCH,
        "Cross-site scripting (XSS) vulnerability in search.php in Quillgate Forum 2.3 allows remote attackers to "
        "inject arbitrary web script or HTML via the query parameter.",
        cpes=["heron:quillgate_forum:2.3"],
        cwe="CWE-79",
    ),
    api(MODBUS, "A crafted Modbus packet crashes the Marlinspike PLC 400.", cpes=["marlinspike:plc_400:1.1"]),
    api(UPLOAD, "An unspecified issue affects a component.", urls=["https://www.wren.example/advisories/WSA-2031-17/"]),
    *(api(cve, PARSER.format("write", "DWG"), cpes=["tern:ternview_studio:7.1"], cwe="CWE-787") for cve in TWINS),
    api("CVE-2031-1010", PARSER.format("read", "TIFF"), cpes=["tern:ternview_studio:7.1"], cwe="CWE-125"),
    *(
        api(cve, "Use-after-free in Plover Player 11.2 allows code execution.", cpes=["plover:player:11.2"])
        for cve in MANY_TWINS
    ),
    rejected("CVE-2031-0900", f"ConsultIDs: {LOGIN}. This is a duplicate."),
    rejected("CVE-2031-0901", f"ConsultIDs: {LOGIN}, {SEARCH}. It was split."),
    rejected("CVE-2031-0902", "Not a flaw."),
    *linked_world(4)[0],
]
INJECTION = {"id": "007", "title": "QuillGate Forum 2.3 login.php username SQL Injection", "published": "2031-03-02"}
DWG = {
    "id": "dwg",
    "title": "Ternview Studio DWG parser out-of-bounds write",
    "description": "Parsing a DWG file can write out of bounds.",
    "published": "2031-03-04",
}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    return index(write_lines(folder / "cves.jsonl", CVES), folder).catalog


def outcome(found):
    return [(cve, decision) for cve, decision in found.links.select("right", "decision").rows() if decision != "no"]


def verdicts(tmp_path, *lines):
    (tmp_path / "decisions.tsv").write_text("left\tright\tverdict\n" + "".join("\t".join(row) + "\n" for row in lines))
    return tmp_path / "decisions.tsv"


def test_the_command_finds_the_cve_and_says_why(run, catalog, tmp_path):
    done = run("cve", "match", write_lines(tmp_path / "r.jsonl", [INJECTION]), "--catalog", catalog.folder, "--top", 2)
    first, second = rows(done.out)
    assert done.code == 0 and "1 matched, 0 to review" in done.err
    assert list(first)[:5] == ["left", "right", "rank", "confidence", "decision"]
    assert (first["left"], first["right"], first["decision"]) == ("007", LOGIN, "match")
    assert (second["right"], second["rank"], second["decision"]) == (SEARCH, "2", "no")
    for said in "login.php", "both say SQL injection", "versions overlap", "published 2 days later":
        assert said in first["evidence"]
    assert "login" in second["evidence"].partition("lacks")[2]
    assert first["right_label"].startswith("SQL injection vulnerability in login.php")


@pytest.mark.parametrize(
    "title",
    ["Godwit Mail 4.1 compose.php SQL Injection", "Quillgate Forum avatar upload", "SSL Certificate Cannot Be Trusted"],
)
def test_a_flaw_that_the_catalogue_lacks_is_not_matched(catalog, title):
    found = match({"id": "r", "title": title}, catalog)
    assert found.matches.is_empty() and found.unmatched["left"].to_list() == ["r"]


@pytest.mark.parametrize("title", ["", "未知", "?!"])
def test_a_report_without_a_known_word_still_has_a_row(catalog, title):
    row = match({"id": "r", "title": title, "cwe": "CWE-99999"}, catalog).links.row(0)
    assert row[:5] == ("r", None, 1, 0, "no")


def test_excluded_cves_are_left_out_even_if_cited(catalog, tmp_path):
    (tmp_path / "out.txt").write_bytes(f"\ufeffCVE ID\r\n{LOGIN.lower()}  # fixed\r\n\r\n".encode())
    found = match([INJECTION, INJECTION | {"id": "cites", "cve": LOGIN}], catalog, exclude=tmp_path / "out.txt")
    assert LOGIN not in found.links["right"] and found.matches.is_empty()


def test_every_cited_cve_is_a_match_whatever_top_is(catalog):
    found = match(INJECTION | {"cve": [MODBUS, "CVE-2031-0900", "CVE-2040-1234"]}, catalog, top=1)
    assert outcome(found) == [(LOGIN, "match"), (MODBUS, "match"), ("CVE-2040-1234", "match")]
    forwarded, _, unknown = found.links["evidence"]
    assert "CVE-2031-0900, which was rejected" in forwarded and "not in the catalogue" in unknown


def test_the_ranker_chooses_among_the_successors_of_a_split_cve(catalog):
    assert outcome(match(INJECTION | {"cve": "CVE-2031-0901"}, catalog)) == [(LOGIN, "match"), (SEARCH, "review")]


def test_a_rejected_cve_without_successor_is_no_match(catalog):
    found = match(INJECTION | {"cve": "CVE-2031-0902"}, catalog, top=1)
    assert found.links.select("right", "decision").rows() == [(LOGIN, "match"), ("CVE-2031-0902", "no")]


def test_a_mention_is_not_an_identity(catalog):
    named = INJECTION | {"description": f"The network also runs devices with {MODBUS}."}
    assert outcome(match(named, catalog)) == [(LOGIN, "match")]
    disowned = INJECTION | {"description": f"This is a different vulnerability than {LOGIN}."}
    assert outcome(match(disowned, catalog)) == [(LOGIN, "review")]


def test_without_trust_in_citations_the_cited_cve_gets_its_own_confidence(catalog):
    links = match(INJECTION | {"cve": MODBUS}, catalog, cited=False, top=1).links
    assert links["right"].to_list() == [LOGIN, MODBUS] and links["confidence"][1] < 0.01


@pytest.mark.parametrize(
    "link", [{"references": "http://wren.example/advisories/wsa-2031-17#top"}, {"id": "WSA-2031-17"}]
)
def test_a_shared_reference_finds_a_cve_that_says_nothing(catalog, link):
    first = match({"id": "r", "title": "Avatar upload flaw"} | link, catalog).links.row(0, named=True)
    assert first["right"] == UPLOAD and "both refer to" in first["evidence"]


def test_a_reference_that_no_cve_shares_changes_nothing(catalog):
    linked = DWG | {"references": "https://tracker.example/browse/ticket", "aliases": "TICKET-12345"}
    assert match(linked, catalog).links.equals(match(DWG, catalog).links)


def test_siblings_that_nothing_tells_apart_share_the_probability_and_are_listed(catalog):
    found = match(DWG, catalog, top=5, precision=0.01)
    assert outcome(found) == [(cve, "review") for cve in TWINS] and found.siblings == {"dwg": TWINS}
    assert found.links["confidence"][:4].n_unique() == 1
    assert f"nothing tells apart {', '.join(TWINS)};" in found.links["evidence"][0]


def test_dozens_of_siblings_are_all_listed(catalog):
    found = match({"id": "r", "title": "Plover Player 11.2 use-after-free", "published": "2031-03-04"}, catalog, top=1)
    assert outcome(found) == [(MANY_TWINS[0], "review")] and found.siblings == {"r": MANY_TWINS}
    assert "and 10 more" in found.links["evidence"][0]


def test_flaws_of_different_products_are_no_siblings(catalog):
    links = match({"id": "r", "title": "SQL injection"}, catalog, top=5, precision=1e-4).links
    assert links["decision"][0] == "match" and "tells apart" not in links["evidence"][0]


def test_what_tells_a_sibling_apart_is_used(catalog):
    report = DWG | {"title": "Ternview Studio TIFF parser out-of-bounds read", "description": "", "cwe": "CWE-125"}
    assert outcome(match(report, catalog)) == [("CVE-2031-1010", "match")]


def test_cves_that_other_entries_of_the_advisory_cite_are_taken(catalog):
    entries = [DWG | {"id": f"entry {cve}", "advisory": "A-1", "cve": cve} for cve in TWINS[:3]]
    links = match([*entries, DWG | {"advisory": "A-1"}], catalog).links.filter(left="dwg")
    assert links["right"][0] == TWINS[3] and links["confidence"][0] > 0.5


def test_a_cve_that_another_record_of_the_same_database_cites_needs_review(catalog):
    record = {"modified": "2031-03-02T00:00:00Z", "summary": INJECTION["title"], "details": "", "affected": []}
    records = [record | {"id": "GO-1", "aliases": [LOGIN]}, record | {"id": "GO-2"}, record | {"id": "PYSEC-1"}]
    links = match(records, catalog, top=1).links
    assert links["decision"].to_list() == ["match", "review", "match"] and "GO-1 already cites" in links["evidence"][1]


def test_the_same_report_under_two_ids_does_not_compete_with_itself(catalog):
    report = INJECTION | {"description": "The username is not escaped."}
    alone = match(report, catalog, top=1).links["confidence"][0]
    assert match([report, report | {"id": "copy"}], catalog, top=1).links["confidence"].to_list() == [alone, alone]


def test_verdicts_overrule_the_ranker_and_citations(catalog, tmp_path):
    reports = [INJECTION, DWG, {"id": "cites", "cve": MODBUS}, INJECTION | {"id": "unsure"}]
    decisions = verdicts(
        tmp_path,
        ("007", "CVE-2031-0900", "different"),
        ("dwg", TWINS[2].lower(), "same"),
        ("cites", MODBUS, "different"),
        ("unsure", LOGIN, "unsure"),
        ("007", "dwg", "same"),
        ("gone", LOGIN, "same"),
    )
    found = match(reports, catalog, decisions=decisions)
    assert found.matches.select("left", "right", "confidence").rows() == [("dwg", TWINS[2], 1)]
    decided = found.links.filter(right=LOGIN).select("left", "decision").rows()
    assert decided == [("007", "no"), ("dwg", "no"), ("unsure", "review")]  # dwg by way of 007
    assert found.siblings == {} and "gone" in found.warnings[0]


def test_rejecting_siblings_raises_the_one_that_is_left(catalog, tmp_path):
    found = match(DWG, catalog, decisions=verdicts(tmp_path, *(("dwg", cve, "different") for cve in TWINS[:3])))
    assert found.links["right"][0] == TWINS[3] and found.links["confidence"][0] > 0.5


def test_precision_takes_the_most_matches_with_that_mean(catalog):
    titles = [INJECTION["title"], "Quillgate Forum XSS", "Marlinspike crash", "Godwit SQL injection"]
    reports = [{"id": title, "title": title} for title in titles]
    firsts = match(reports, catalog, top=1).links["confidence"].sort(descending=True)
    for count in 1, 3, 4:
        taken = match(reports, catalog, top=1, precision=firsts[:count].mean()).matches
        assert sorted(taken["confidence"], reverse=True) == firsts[:count].to_list()


def test_other_reports_change_nothing_for_a_report(catalog):
    others = [
        {"id": f"{copy} {report['id']}", "title": report["title"]}
        for report in linked_world(4)[1]
        for copy in range(50)
    ]
    together = match([*others, INJECTION], catalog).links
    assert together.filter(left="007").equals(match(INJECTION, catalog).links)
    assert together["left"].n_unique() == 601


def test_same_bytes_whatever_the_order_hash_seed_and_threads(catalog, tmp_path):
    reports = [INJECTION, DWG, *({"id": one["id"], "title": one["title"]} for one in linked_world(4)[1])]
    outputs = set()
    for number, ordered in enumerate([reports, reports[::-1]], 1):
        command = [sys.executable, "-m", "samewise", "cve", "match", write_lines(tmp_path / "r.jsonl", ordered)]
        settings = os.environ | {"PYTHONHASHSEED": str(number), "POLARS_MAX_THREADS": str(number)}
        outputs.add(
            subprocess.run(
                [*command, "--catalog", catalog.folder], env=settings, capture_output=True, check=True
            ).stdout
        )
    assert len(outputs) == 1


def test_a_broken_report_costs_only_itself(run, catalog, tmp_path):
    (tmp_path / "r.jsonl").write_text(json.dumps(INJECTION | {"title": "=1+1 " + INJECTION["title"]}) + "\n{oops\n")
    done = run("cve", "match", tmp_path / "r.jsonl", "--catalog", catalog.folder, "-o", tmp_path / "links.csv")
    written = (tmp_path / "links.csv").read_text(encoding="utf-8-sig")
    assert done.code == 3 and "r.jsonl, line 2" in done.err
    assert f"007,{LOGIN},1," in written and ",=1+1" not in written


@pytest.mark.parametrize("title", ["Self-signed certificate on the forum", "Godwit Mail parameter flaw", "Slow login"])
def test_the_only_candidate_gains_nothing_from_having_no_rival(tmp_path, title):
    catalog = index(write_lines(tmp_path / "c.jsonl", CVES[:1]), tmp_path).catalog
    assert outcome(match({"id": "r", "title": title}, catalog)) == []
    assert outcome(match(INJECTION, catalog)) == [(LOGIN, "match")]


def test_a_catalogue_of_rejected_cves_alone_matches_nothing(tmp_path):
    catalog = index(write_lines(tmp_path / "c.jsonl", [rejected(LOGIN, "No flaw.")]), tmp_path).catalog
    assert match(INJECTION, catalog).links["right"].to_list() == [None]
    assert match([], catalog).links.is_empty()


def test_a_catalogue_older_than_the_reports_draws_a_warning(catalog):
    assert match(INJECTION, catalog).warnings == ()
    assert "samewise cve sync" in match(INJECTION | {"published": "2032-01-01"}, catalog).warnings[0]


def test_without_a_catalogue_the_command_says_how_to_get_one(run, tmp_path):
    done = run("cve", "match", write_lines(tmp_path / "r.jsonl", [INJECTION]), "--catalog", tmp_path / "none")
    assert done.code == 2 and "samewise cve sync" in done.err


@pytest.mark.parametrize(
    "options, message",
    [({"top": 0}, "1 row or more"), ({"precision": 95}, "such as 0.95"), ({"exclude": ["CVE-1"]}, "is no CVE id")],
)
def test_bad_options_are_explained(catalog, options, message):
    with pytest.raises(InputError, match=message):
        match(INJECTION, catalog, **options)
