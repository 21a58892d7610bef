"""Severity, order, fixes, changes since an earlier run, the exports and the page."""

import csv
import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from playwright.sync_api import expect, sync_playwright
from stix2validator import ValidationOptions, validate_string
from vulns.scans import CVE, GHSA, PURL, csaf, grype, grype_match, openvex, osv, told, trivy

from samewise import vulns
from samewise.core.errors import InputError

HERE = Path(__file__).parent
KEV = "cveID,vendorProject,product,vulnerabilityName,dateAdded\nCVE-2099-5003,Q,Gate,Gate Overflow,2024-02-01\n"
EPSS = "#model_version:v1\ncve,epss,percentile\nCVE-2099-5002,0.5,0.9\nCVE-2099-5009,0.9,0.9\n"


def scan(*rows):
    return "Plugin ID,CVE,Host,Vulnerability State,Risk,Name\n" + "".join(f"{row},Bad {row[0]}\n" for row in rows)


def written(merged, path):
    merged.write(path)
    return path


def test_the_most_urgent_come_first(merge):
    rows = [f"{n},CVE-2099-500{n},h,,{risk}" for n, risk in enumerate(["Medium", "Critical", "Low", "Low", "None"])]
    advisory = osv("X-1", aliases=["CVE-2099-5006"], database_specific={"severity": "CRITICAL"})
    flaws = merge(scan(*rows, "5,CVE-2099-5005,h,Fixed,Critical"), advisory, KEV, EPSS).flaws
    assert [flaw.id[-1] for flaw in flaws] == list("3210654")
    assert (flaws[0].to_dict()["kev"]["added"], flaws[1].to_dict()["epss"]) == ("2024-02-01", 0.5)


def test_kev_alone_is_a_list_and_the_catalogues_marks_every_run(merge, saved, tmp_path):
    assert [(flaw.cve, flaw.title, bool(flaw.exploitation.kev)) for flaw in merge(KEV)] == [
        ("CVE-2099-5003", "Gate Overflow", True)
    ]
    catalog = vulns.index(saved(KEV, {"id": CVE, "descriptions": []}), tmp_path).catalog
    assert vulns.merge({"cve": "CVE-2099-5003"}, catalog).flaws[0].exploitation.kev


@pytest.mark.parametrize(
    ("document", "score", "rating"),
    [
        ({"cve": CVE, "cvss": "2.0"}, 9.8, "critical"),
        ({"cve": "CVE-2099-5001", "cvss": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"}, 7.5, "high"),
        ({"cve": "CVE-2099-5001", "severity": "Moderate"}, 4.0, "medium"),
        ({"cve": "CVE-2099-5001", "severity": "5"}, None, None),
        ("QID,Title,Type,Severity\n7,EOL/Obsolete Software: PlotSmith 7.2,Vuln,5\n", 9.0, "critical"),
        ("QID,Title,Type,Severity\n7,Host name,Ig,3\n", 0.0, "none"),
    ],
)
def test_one_severity(merge, document, score, rating):
    (flaw,) = merge(document)
    assert (flaw.severity.score, flaw.severity.rating, flaw.state == "open") == (score, rating, rating != "none")


def test_a_bundles_score_counts_for_none_of_its_cves(merge, tmp_path):
    merged = merge('QID,Title,Severity,CVSS3 Base,CVE ID\n7,Update,4,9.9,"CVE-2099-5001, CVE-2099-5002"\n')
    rows = csv.DictReader(written(merged, tmp_path / "out.csv").open(newline=""))
    assert [(row["cvss"], row["rating"]) for row in rows] == [("", "high")] * 2


def test_the_fix_is_the_next_version_by_the_ecosystems_order(merge):
    assert merge(trivy({"FixedVersion": "1.1.9, 1.10.0, 1.2.4, 1.2.4-rc.1"})).flaws[0].fix == ["tidegate 1.2.4-rc.1"]
    installed = grype_match(purl="pkg:deb/debian/tidegate@1:1.2-1?distro=debian-12")
    del installed["vulnerability"]["fix"]
    fixes = {"Debian:11": "1:1.2-2", "Debian:12": "1:1.2-3~deb12u1", "Ubuntu:22.04": "1:1.2-2"}
    advisories = [osv(f"X-{n}", n, "introduced 0", f"fixed {fixes[n]}", upstream=[CVE]) for n in fixes]
    assert merge(grype(installed), *advisories).flaws[0].fix == ["tidegate 1:1.2-3~deb12u1"]
    assert merge(grype(installed)).flaws[0].fix == []
    assert merge(trivy()).flaws[0].fix == ["tidegate 4.2.1"]  # the catalogue's
    assert merge(csaf({"fixed": ["P"]}, category="csaf_security_advisory")).flaws[0].fix == ["TideGate 4.2"]


@pytest.fixture
def weeks(merge, tmp_path):
    """Merge each week's documents since the week before, and give the last one's changes."""

    def weeks(*documents):
        since = None
        for number, week in enumerate(documents):
            since = written(merge(week, since=since), tmp_path / f"week{number}.jsonl")
        weeks.flaws = [json.loads(line) for line in since.read_text().splitlines()]
        return {flaw["id"][-1] if flaw["cve"] else "-": flaw["change"] for flaw in weeks.flaws}

    return weeks


def test_since_says_what_is_new_reopened_and_gone(weeks):
    def week(*rows):
        return scan(*(f"{row[0]},CVE-2099-500{row},High" for row in rows))

    first = week("1,a,", "2,a,Fixed", "3,a,", "4,a,", "5,a,", "7,a,", "7,b,")
    second = week("1,a,", "2,a,", "3,a,Fixed", "5,a,", "5,c,", "6,a,", "7,a,")
    assert weeks(first, second) == {
        "1": None,
        "2": "reopened",
        "3": "gone",
        "4": "gone",
        "5": "spread",
        "6": "new",
        "7": None,
    }
    (left,) = (flaw["findings"][1] for flaw in weeks.flaws if flaw["id"][-1] == "7")
    assert (left["subject"], left["state"], left["note"]) == ("b", "gone", "no report names this asset now")
    assert set(weeks(first, second, second).values()) == {None}
    assert weeks(first, second, second, first)["4"] == "reopened"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (scan("1,,a,,High"), scan(f"1,{CVE},a,,High")),
        (grype(grype_match(GHSA)), grype(grype_match(GHSA, relatedVulnerabilities=[{"id": CVE}]))),
        ({"title": "Odd gate"}, {"title": "Odd gate", "cve": CVE}),
        (trivy(), trivy({"InstalledVersion": "1.2.1"}, name="registry.example/shop/web:4")),
        (scan(f"1,{CVE},web,,High"), f"Plugin ID,Name,CVE,IP Address,FQDN\n1,Bad,{CVE},192.0.2.1,web.example.test\n"),
    ],
)
def test_a_gained_cve_or_another_name_is_not_new(weeks, before, after):
    assert weeks(before, after) == {"1": None}


def test_since_reads_flaws_of_the_first_release(merge, tmp_path):
    stored = HERE / "flaw-format-1.json"
    (flaw,) = merge(scan(f"1,{CVE},192.0.2.10,,High", f"1,{CVE},192.0.2.12,,High"), since=stored)
    assert [(one.asset.name[-2:], one.change) for one in flaw.findings] == [("10", ""), ("12", "new"), ("11", "gone")]
    (row,) = csv.DictReader(written(merge(scan(), since=stored), tmp_path / "out.csv").open(newline=""))
    assert (row["cve"], row["change"]) == (CVE, "gone")


@pytest.mark.parametrize(
    ("earlier", "cause"), [({"id": "T1"}, "no merged flaw"), ({"format": 2}, "newer"), ("a,b", "JSON")]
)
def test_since_refuses_other_files(merge, saved, earlier, cause):
    with pytest.raises(InputError, match=cause):
        merge(trivy(), since=saved(earlier) / "file0")


def test_command_writes_several_outputs_and_keeps_the_earlier_run(run, saved, demo_catalog, tmp_path):
    command = "cve", "merge", saved(trivy()), "--catalog", demo_catalog.folder, "-o", tmp_path / "a.jsonl"
    assert "To work on: 1 flaw on 1 asset" in run(*command, "-o", tmp_path / "a.html").err
    assert CVE in (tmp_path / "a.html").read_text()
    refused = run(*command, "--since", tmp_path / "a.jsonl")
    assert (refused.code, "it is an input" in refused.err) == (2, True)


def test_osv_export_keeps_ranges_and_makes_no_advisory_an_alias(merge, tmp_path):
    record = osv(GHSA, "npm", "limit 2.0.0", "introduced 1.0.0", aliases=[CVE])
    commits = {"type": "GIT", "repo": "https://git.example/t", "events": [{"introduced": "a" * 40}]}
    record["affected"][0] |= {"versions": ["0.9.0"], "ranges": [*record["affected"][0]["ranges"], commits]}
    backport = osv("DSA-1-1", "Debian:12", "introduced 2.5-1", "fixed 1:1.2-1", upstream=[CVE])
    (exported,) = json.loads(written(merge(record, backport, trivy()), tmp_path / "a.osv.json").read_text())
    schema = json.loads((HERE / "osv-schema" / "schema.json").read_text())
    jsonschema.validate(exported | {"id": GHSA}, schema)
    assert (exported["aliases"], exported["related"]) == ([CVE, GHSA], ["DSA-1-1"])
    *stated, found = exported["affected"]
    assert (stated, found["versions"]) == (backport["affected"] + record["affected"], ["1.2.0"])


@pytest.fixture
def mixed(merge):
    hosts = scan(f"1,{CVE},a,,High", f"1,{CVE},b,Fixed,High", "2,,a,,Low")
    return merge(hosts, trivy({}, {"PkgName": "other"}), openvex(PURL, justification="component_not_present"))


def test_openvex_export_reads_back_with_the_same_states(merge, mixed, tmp_path):
    document = json.loads(written(mixed, tmp_path / "a.openvex.json").read_text())
    needed = {"affected": "action_statement", "not_affected": "justification", "fixed": "timestamp"}
    assert all(needed[statement["status"]] in statement for statement in document["statements"])
    assert sorted(told(flaw.findings) for flaw in merge(document)) == sorted(told(flaw.findings) for flaw in mixed)
    assert merge(trivy(), document).flaws[0].findings[-1].state == "not affected"


def test_stix_and_tables_tell_open_from_cleared(mixed, tmp_path):
    text = written(mixed, tmp_path / "a.stix.json").read_text()
    assert validate_string(text, ValidationOptions(strict=True, disabled="103,302")).errors == []
    kinds = [item.get("relationship_type") for item in json.loads(text)["objects"]]
    assert (kinds.count("has"), kinds.count("related-to")) == (3, 2)
    row = next(csv.DictReader(written(mixed, tmp_path / "a.csv").open(newline="")))
    assert (row["open_assets"], row["hosts"], row["cleared"].splitlines()[0]) == ("2", "a", "b: fixed by nessus")


def test_page(merge, tmp_path):
    markup = "</script><img src=x onerror=alert(1)>"
    versions = [
        {"VulnerabilityID": f"CVE-2099-500{n}", "FixedVersion": fix} for n, fix in ((3, "1.10.0"), (4, "1.9.0"))
    ]
    many = [{"cve": f"CVE-2099-{number}", "host": "bulk"} for number in range(6000, 6210)]
    odd = {"id": "T1", "title": markup, "host": "web1", "references": "javascript:alert(1)", "severity": "low"}
    path = written(merge(trivy({}, *versions), openvex(PURL), odd, many, KEV), tmp_path / "list.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        faults, requests, rows = [], [], page.locator("#list > *")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        expect(rows.first).to_contain_text("KEV")
        page.click("#more")
        expect(rows).to_have_count(213)

        page.fill("#search", "WEB1")
        expect(rows).to_contain_text([markup])
        rows.click()
        expect(page.locator(".finding")).to_contain_text("web1")
        assert page.locator("img, a").count() == 0
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.fill("#search", "")
        page.select_option("#rating", "7")
        page.select_option("#view", "fixes")
        expect(rows.locator("button")).to_have_text(["tidegate 1.2.0 → 1.10.0"])
        page.select_option("#view", "assets")
        rows.locator("button").click()
        expect(page.locator("#count")).to_contain_text("2 flaws on 1 asset")
        page.click("text=Cleared")
        rows.click()
        expect(page.locator(".finding")).to_contain_text("cleared by Quillmoor")
    assert (faults, requests) == ([], [path.as_uri()])


def test_openvex_without_a_statement_is_refused_and_costs_no_other_output(saved, demo_catalog, tmp_path, run):
    outputs = "-o", tmp_path / "a.openvex.json", "-o", tmp_path / "a.csv"
    done = run("cve", "merge", saved(osv(GHSA)), "--catalog", demo_catalog.folder, *outputs)
    assert (done.code, "a.openvex.json: was not written: OpenVEX needs a statement" in done.err) == (2, True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]
