"""Merging, auditing and the graph, on the demo's fictional samples."""

import csv
import io
import json
import zipfile
from importlib.resources import files
from pathlib import Path

import jsonschema
import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stix2validator import ValidationOptions, validate_string

from samewise import vulns
from samewise.apps.demo.vulns import show

SAMPLES = Path(str(files("samewise"))) / "apps" / "demo" / "samples"
REPORTS = SAMPLES / "vulns" / "reports"
HERE = Path(__file__).parent
REPLAY = "The Wrenfield BadgeBox 1.8 door controller accepts a recorded unlock token again, which opens the door."


@pytest.fixture(scope="module")
def catalog(demo_catalog):
    return demo_catalog


@pytest.fixture(scope="module")
def merged(catalog):
    return vulns.merge(REPORTS, catalog)


@pytest.fixture
def groups(catalog, tmp_path):
    """Each flaw as its CVE and its reports."""

    def groups(reports, *verdicts):
        (tmp_path / "decisions.tsv").write_text("\n".join(["left right verdict", *verdicts, ""]).replace(" ", "\t"))
        groups.result = vulns.merge(reports, catalog, decisions=tmp_path / "decisions.tsv")
        return sorted(" ".join([flaw.cve or "-", *(report.id for report in flaw.reports)]) for flaw in groups.result)

    return groups


def osv(id, *aliases, **fields):
    return {"id": id, "modified": "2024-01-01T00:00:00Z", "aliases": list(aliases), **fields}


def test_one_flaw_for_each_cve_and_for_each_group_without_one(groups):
    assert groups(REPORTS) == [
        "- SEC-101",
        "- SEC-102 mail:badgebox@cert.example",
        "- nessus:990002",
        "- nessus:990003",
        "CVE-2099-1001 QM-2024-03:TG-311 nessus:990001",
        "CVE-2099-1002 nessus:990001",
        "CVE-2099-1003 QM-2024-03:TG-314",
        "CVE-2099-1020 mail:larkmail-294@fennelstack.example",
        "CVE-2099-1030 x_EXAMPLE-2024-0007",
        "CVE-2099-1060 SEC-103",
    ]


def test_values_stay_with_their_source(merged):
    flaw = merged.flaws[0].to_dict()
    advisory, scan = flaw["reports"]
    assert (advisory["cvss"][0]["score"], flaw["catalog"]["cvss"][0]["score"]) == (8.8, 9.8)
    assert (scan["bundle"], scan["severity"], flaw["hosts"]) == (
        True,
        "Critical",
        ["192.0.2.10:443/tcp", "192.0.2.11:443/tcp"],
    )
    assert [(found["field"], found["note"]) for found in flaw["disagreements"]] == [("cvss", "PR:L against N")]


def test_siblings_are_left_to_review(merged):
    (flaw,) = (flaw for flaw in merged if flaw.reports[0].id == "SEC-101")
    assert (flaw.status, {one.cve for one in flaw.candidates}) == ("review", {"CVE-2099-1010", "CVE-2099-1011"})


@settings(max_examples=4)
@given(st.permutations(sorted(REPORTS.iterdir())))
def test_order_and_repeats_change_nothing(catalog, merged, tmp_path_factory, paths):
    (copy := tmp_path_factory.mktemp("copy") / "renamed").write_bytes(paths[0].read_bytes())
    assert [flaw.to_dict() for flaw in vulns.merge([*paths, copy], catalog)] == [flaw.to_dict() for flaw in merged]


def test_aliases_are_followed_but_a_bundle_fuses_nothing(groups):
    reports = [
        osv("GO-1", "CVE-2099-5001", "CVE-2099-5002", "GHSA-1", "GHSA-2"),
        osv("GHSA-1", "CVE-2099-5001", "OTHER-1"),
        osv("GHSA-2"),
        osv("OTHER-2", "other-1"),
    ]
    assert groups(reports) == ["- GHSA-2", "CVE-2099-5001 GHSA-1 GO-1 OTHER-2", "CVE-2099-5002 GO-1"]


def test_alias_that_leads_to_two_cves_joins_nothing(groups):
    reports = [osv("A-1", "CVE-2099-5001", "X-1"), osv("B-1", "CVE-2099-5002", "X-1"), osv("X-1")]
    assert groups(reports) == ["- X-1", "CVE-2099-5001 A-1", "CVE-2099-5002 B-1"]


def test_advisory_id_on_several_entries_of_one_package_joins_nothing(groups):
    affected = [{"package": {"name": "p", "ecosystem": "Go"}}]
    assert groups([osv(f"GO-{n}", "GHSA-1", affected=affected) for n in (1, 2)]) == ["- GO-1", "- GO-2"]


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ({}, True),
        ({"cve": "CVE-2099-5001", "source": "vendor"}, True),
        (
            {"description": "Replay: on Wrenfield BadgeBox 1.8, an unlock token opens the door twice.", "source": "x"},
            True,
        ),
        ({"description": REPLAY.replace("1.8", "2.4")}, False),
        ({"description": "SQL injection in the admin page of the Wrenfield BadgeBox 1.8 door controller."}, False),
        ({"description": "SQL injection in the Wrenfield BadgeBox 1.8 door controller.", "source": "x"}, False),
        ({"product": "Gatekeeperine", "description": REPLAY.replace("BadgeBox", "Gatekeeperine")}, False),
    ],
)
def test_reports_without_shared_ids_are_grouped_by_content(groups, other, is_same):
    report = {"id": "a", "product": "BadgeBox", "description": REPLAY}
    assert len(groups([report, report | {"id": "b"} | other])) == 2 - is_same


HEAP = "A heap overflow in parse_chunk() of Quillpix 3.2.1 lets remote attackers run code through a crafted PNG image."
HEAP_RETOLD = (
    "Quillpix 3.2.1: opening a malformed PNG triggers a heap overflow, as parse_chunk trusts its length field."
)
PUMP = "In Zorvex Dosimate 4.1, the radio protocol of the pump {}, which allows nearby attackers to change the dose."
RATED = (
    " A CVSS v3 base score of 7.8 has been calculated; the CVSS vector string is (AV:L/AC:L/PR:N/UI:R/S:U/C:H/I:H/A:H)."
)


@pytest.fixture(params=["named", "unnamed"])
def grouped(request, groups):
    """The texts as reports a, b, c and so on, once each from a source of its own and once without sources."""

    def grouped(field, *texts):
        reports = [{"id": name, field: text} for name, text in zip("abcdef", texts, strict=False)]
        found = groups([report | {"source": report["id"]} for report in reports] if is_named else reports)
        return [group[2:].replace(" ", "") for group in found]

    is_named = request.param == "named"
    return grouped


@pytest.mark.parametrize(
    ("field", "one", "other"),
    [
        ("description", HEAP, HEAP),
        ("description", HEAP, HEAP_RETOLD),
        ("description", HEAP, f"{HEAP} Our night shift saw it on the staging gateway."),
        ("description", HEAP + RATED, f"{HEAP} Reported by Example Research Lab."),
        ("title", "Zorvex Guestbook Cross-Site Scripting Vulnerabilities", "Zorvex GuestBook 2.1 - XSS Exploit"),
        ("title", "Zorvex Shopmate 'cart.php' SQL Injection", "Zorvex ShopMate 2.x (cart.php id) Remote SQL Injection"),
    ],
)
def test_plain_duplicates_merge(grouped, field, one, other):
    assert grouped(field, one, other) == ["ab"]


@pytest.mark.parametrize(
    ("field", "one", "other"),
    [
        ("title", "Zorvex NetPost 3.52 IMAP APPEND Buffer Overflow", "Zorvex NetPost 3.52 IMAP STATUS Buffer Overflow"),
        ("title", "Zorvex Quillpix Gallery Path Disclosure", "Zorvex Quillpix Gallery XSS"),
        ("title", "Zorvex Quillpix 6.5 Information Disclosure", "Zorvex Quillpix 6.5 Privilege Escalation"),
        ("title", "Zorvex Quillpix Listener Buffer Overflow", "Zorvex Quillpix Listener Banner Buffer Overflow"),
        ("title", "Zorvex Quillpix Studio Vulnerability", "Zorvex Quillpix Studio Buffer Overflow"),
        ("title", "Zorvex Quillpix 1.2 Local File Inclusion", "Zorvex Quillpix 1.2 Remote File Inclusion"),
        ("description", HEAP, HEAP.replace("PNG", "TIFF")),
        ("description", f"{HEAP} (ZDI-CAN-1201)", f"{HEAP_RETOLD} (ZDI-CAN-1202)"),
        ("description", PUMP.format("is open on port 8211"), PUMP.format("is open on port 8212")),
    ],
)
def test_one_telling_difference_keeps_reports_apart(grouped, field, one, other):
    assert grouped(field, one, other) == ["a", "b"]


@pytest.mark.parametrize(
    "texts",
    [
        [PUMP.format("uses predictable keys"), PUMP.format("lacks replay protection")],
        [PUMP.format("can read any file"), PUMP.format("can write any file")],
        [HEAP, HEAP.replace("crafted PNG image", "negative row count")],
        [HEAP] * 3,
    ],
)
def test_form_that_one_writer_may_have_filled_in_for_several_flaws_joins_nothing(groups, texts):
    assert len(groups([{"id": str(n), "description": text} for n, text in enumerate(texts)])) == len(texts)


@pytest.mark.parametrize(("title", "flaws"), [("parse_chunk heap overflow", 1), ("heap overflow", 2)])
def test_bare_title_joins_a_text_if_it_names_the_function_and_version(groups, title, flaws):
    assert len(groups([{"id": "a", "title": f"Quillpix 3.2.1 {title}"}, {"id": "b", "description": HEAP}])) == flaws


def test_one_text_from_three_named_sources_is_one_flaw(groups):
    assert groups([{"id": name, "source": name, "description": HEAP} for name in "abc"]) == ["- a b c"]


def test_report_that_fits_two_siblings_joins_neither(grouped):
    vague = "A heap overflow in Quillpix 3.2.1 lets remote attackers run code through a crafted image."
    assert grouped("description", vague, HEAP) == ["ab"]
    assert grouped("description", vague, HEAP, HEAP.replace("parse_chunk", "read_palette")) == ["a", "b", "c"]


def test_vague_title_joins_nothing_where_it_fits_a_third_report(grouped):
    title = "Zorvex Quillpix Studio {} Buffer Overflow"
    assert grouped("title", title.format(""), title.format("Remote"), title.format("Font Parsing")) == ["a", "b", "c"]
    assert grouped("title", title.format(""), title.format("Remote"), "Zorvex Quillpix Studio XSS") == ["ab", "c"]


@pytest.mark.parametrize("shared", [{"advisory": "W-1"}, {"title": "Wrenfield BadgeBox", "published": "2024-01-01"}])
def test_entries_of_one_advisory_stay_apart_however_alike(groups, shared):
    assert groups([{"id": name, "description": REPLAY} | shared for name in "ab"]) == ["- a", "- b"]


def test_id_outlives_the_arrival_of_a_later_report(catalog):
    first, later = (
        {"id": n, "description": REPLAY, "published": d} for n, d in (("z", "2024-01-01"), ("a", "2024-02-01"))
    )
    assert [flaw.id for flaw in vulns.merge([first, later], catalog)] == [
        flaw.id for flaw in vulns.merge(first, catalog)
    ]


def test_flaw_is_withdrawn_when_all_its_reports_are(catalog):
    gone = osv("GO-1", "CVE-2099-1001", withdrawn="2024-02-01T00:00:00Z")
    assert vulns.merge(gone, catalog).flaws[0].withdrawn
    flaw = vulns.merge([gone, osv("GO-2", "CVE-2099-1001")], catalog).flaws[0].to_dict()
    assert (flaw["withdrawn"], [report["withdrawn"] for report in flaw["reports"]]) == (False, [True, False])


def test_verdicts_overrule(groups):
    found = groups(
        REPORTS,
        "SEC-101 cve-2099-1011 same",
        "SEC-103 CVE-2099-1060 different",
        "mail:badgebox@cert.example SEC-102 different",
        "nessus:990003 mail:larkmail-294@fennelstack.example same",
        "QM-2024-03:TG-314 CVE-2099-1003 different",
        "QM-2024-03:TG-314 CVE-2099-1003 undo",
    )
    assert {
        "CVE-2099-1011 SEC-101",
        "CVE-2099-1040 SEC-103",
        "- SEC-102",
        "CVE-2099-1020 mail:larkmail-294@fennelstack.example nessus:990003",
        "CVE-2099-1003 QM-2024-03:TG-314",
    } <= set(found)


def test_different_holds_through_a_third_report(groups):
    assert groups([osv(f"{name}-1", "X-1") for name in "ABC"], "A-1 C-1 different") == ["- A-1 B-1", "- C-1"]


def test_verdict_that_would_fuse_two_cves_is_reported(groups):
    assert len(groups([osv("A-1", "CVE-2099-1001"), osv("B-1", "CVE-2099-1002")], "A-1 B-1 same")) == 2
    assert "A-1 and B-1 are marked the same" in groups.result.warnings[0]


@pytest.fixture(scope="module")
def awkward(catalog):
    extra = [
        {"id": "=1+1", "title": "@SUM(A1)", "source": "cve", "references": ["https://example.org/ü [1]", "no link"]},
        osv("GO-1", "CVE-2099-5001", withdrawn="2024-02-01T00:00:00Z"),
        {"id": "typo", "cvss": "CVSS:3.1/AV:X/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"},
    ]
    return vulns.merge([REPORTS, *extra], catalog)


def test_osv_export_fits_the_schema_and_reads_back(awkward, tmp_path):
    schema = json.loads((HERE / "osv-schema" / "schema.json").read_text())
    schema["$defs"]["prefix"]["pattern"] += "|^x_"
    for ending in "json", "jsonl", "zip":
        awkward.write(tmp_path / f"out.osv.{ending}")
    records = json.loads((tmp_path / "out.osv.json").read_text())
    for record in records:
        jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker()).validate(record)
    assert len(zipfile.ZipFile(tmp_path / "out.osv.zip").namelist()) == len(records) == len(awkward)
    again = {report.id: report for report in vulns.read_reports(tmp_path).reports}
    assert again["x_SAMEWISE-CVE-2099-1030"].version == ("< 0.14.3",)
    assert (len(again), again["x_SAMEWISE-CVE-2099-5001"].withdrawn) == (len(awkward), True)


def test_stix_export_passes_the_validator(awkward, tmp_path):
    awkward.write(path := tmp_path / "out.stix.json")
    # 103 asks for random ids, and 302 for hashes of linked pages.
    result = validate_string(path.read_text(), ValidationOptions(strict=True, disabled="103,302"))
    assert (result.errors, result.is_valid) == ([], True)
    kinds = [item["type"] for item in json.loads(path.read_text())["objects"]]
    assert [kinds.count(kind) for kind in ("vulnerability", "infrastructure", "note")] == [len(awkward), 3, 3]


def test_csv_export_keeps_text_as_text(awkward, tmp_path):
    awkward.write(path := tmp_path / "out.csv")
    rows = list(csv.DictReader(io.StringIO(path.read_text(), newline=""), strict=True))
    assert [row["id"] for row in rows] == [flaw.id for flaw in awkward]
    assert ("'@SUM(A1)", "'=1+1") in [(row["title"], row["reports"]) for row in rows]
    assert rows[0]["cvss"].splitlines()[1].startswith("QM-2024-03:TG-311: 8.8")


def test_json_lines_keep_their_first_format(run, catalog):
    stored = json.loads((HERE / "flaw-format-1.json").read_text())
    outcome = run("cve", "merge", REPORTS, "--catalog", catalog.folder)
    flaw = json.loads(outcome.out.splitlines()[0])
    assert (outcome.code, {name: flaw[name] for name in stored}) == (0, stored)


@pytest.mark.parametrize(("command", "name"), [("merge", "out.jsonl"), ("audit", "out.csv"), ("graph", "out.ttl")])
def test_broken_record_is_named_counted_and_gives_status_3(run, catalog, tmp_path, command, name):
    (tmp_path / "in.jsonl").write_text('{"id": "a", "cve": "CVE-2099-1099"}\n{"id": \n')
    outcome = run("cve", command, tmp_path / "in.jsonl", "--catalog", catalog.folder, "-o", tmp_path / name)
    assert (outcome.code, "CVE-2099-1099" in (tmp_path / name).read_text()) == (3, True)
    assert "in.jsonl, line 2: is not valid JSON" in outcome.err and "1 record could not be read" in outcome.err


@pytest.mark.parametrize("command", ["merge", "audit", "graph"])
def test_export_without_rows_gives_an_empty_result_and_says_why(run, catalog, tmp_path, command):
    (tmp_path / "scan.csv").write_text("Plugin ID,Name\n")
    outcome = run("cve", command, tmp_path / "scan.csv", "--catalog", catalog.folder)
    assert (outcome.code, "the files hold no records" in outcome.err) == (0, True)


def test_audit(catalog):
    assert vulns.audit(REPORTS, catalog).findings.select("cve", "kind", "left").rows() == [
        ("CVE-2099-1060", "wrong-cve", "SEC-103"),
        ("CVE-2099-1030", "versions", "x_EXAMPLE-2024-0007"),
        ("CVE-2099-1099", "rejected-cve", "x_EXAMPLE-2024-0007"),
        ("CVE-2099-1001", "cvss", "QM-2024-03:TG-311"),
    ]


def test_verdict_ends_the_doubt_about_a_cited_cve(catalog, tmp_path):
    (decisions := tmp_path / "decisions.tsv").write_text("left\tright\tverdict\nSEC-103\tCVE-2099-1060\tsame\n")
    assert vulns.audit(REPORTS / "tickets.csv", catalog, decisions=decisions).findings["kind"].to_list() == ["product"]


def test_graph_joins_stated_and_extracted_artifacts(run, catalog):
    store = pyoxigraph.Store()
    store.load(run("cve", "graph", REPORTS, "--catalog", catalog.folder).out, pyoxigraph.RdfFormat.N_TRIPLES)

    def values(report, path):
        prefixes = {"": "urn:samewise:security:", "rdfs": "http://www.w3.org/2000/01/rdf-schema#"}
        rows = store.query(f"SELECT ?v {{ ?r a :Vulnerability; :hasId '{report}'; {path} ?v }}", prefixes=prefixes)
        return sorted(row["v"].value for row in rows)

    mail = "mail:larkmail-294@fennelstack.example"
    assert values(mail, ":hasProduct/rdfs:label") == ["LarkMail"]
    assert values(mail, ":hasProduct/:hasVendor/rdfs:label") == ["Fennelstack"]
    assert values(mail, ":hasVersion/rdfs:label") == ["< 2.9.4"]
    assert values(mail, ":hasWeakness/:hasCWEId") == ["CWE-121"]
    assert values(mail, ":hasImpact/rdfs:label") == ["code execution"]
    assert values(mail, ":hasDiscoverer/rdfs:label") == ["Example Research Lab"]
    assert values("QM-2024-03:TG-311", ":hasCVSSv3/:hasScore") == ["8.8"]


def test_scanner_is_not_the_affected_product(tmp_path):
    match = {"vulnerable": True, "criteria": "cpe:2.3:a:tenable:nessus:*:*:*:*:*:*:*:*"}
    cve = {"id": "CVE-2099-0001", "descriptions": [], "configurations": [{"nodes": [{"cpeMatch": [match]}]}]}
    (tmp_path / "nvd.json").write_text(json.dumps(cve))
    catalog = vulns.index(tmp_path / "nvd.json", tmp_path / "catalog").catalog
    for source, products in ("nessus", 0), ("plain", 1):
        graph = vulns.graph(
            {"id": "1", "source": source, "description": "Note that Nessus did not test."}, catalog
        ).graph
        assert graph.types["type"].str.ends_with(":Product").sum() == products


def test_demo_shows_a_cve_found_by_content():
    lines = []
    show(SAMPLES, lines.append)
    assert any("TG-314: found by its content" in line for line in lines)


def test_every_public_name_exists():
    assert all(getattr(vulns, name).__name__ == name for name in vulns.__all__)
