"""A flaw's state on each asset."""

import pytest
from vulns.scans import CVE, DIGEST, GHSA, PURL, csaf, grype, grype_match, openvex, osv, told, trivy

from samewise import vulns

TICKET = {"id": "T1", "cve": CVE, "vendor": "Quillmoor", "product": "TideGate", "version": "4.2", "host": "app1"}


def qualys(*rows, check=7):
    return "IP,DNS,Port,Vuln Status,Last Detected,QID,Title,CVE ID\n" + "".join(
        f"{row},{check},Bad,{CVE}\n" for row in rows
    )


def nessus(*rows):
    return "Host,Port,Vulnerability State,Last Found,Plugin ID,Name,Protocol,CVE\n" + "".join(
        f"{row},9,Bad,tcp,{CVE}\n" for row in rows
    )


def test_a_fixed_host_is_not_open_and_stays_visible(merge):
    (flaw,) = merge(qualys("192.0.2.1,,22,Active,", "192.0.2.2,,22,Fixed,"))
    assert (flaw.state, flaw.hosts, flaw.reports[0].hosts) == ("open", ["192.0.2.1:22"], ("192.0.2.1:22",))
    assert [(one.state, one.by) for one in flaw.findings] == [("open", "qualys"), ("fixed", "qualys")]
    assert merge(nessus("192.0.2.1,22,Fixed,")).flaws[0].state == "fixed"


@pytest.mark.parametrize(
    "name", ["192.0.2.1", "MAIL.example.test.", "mail", "https://mail.example.test:22/a", "[::ffff:192.0.2.1]:22"]
)
def test_one_host_is_one_asset_however_it_is_named(merge, name):
    (flaw,) = merge(qualys("192.0.2.1,mail.example.test,22,Active,"), {"cve": CVE, "host": name}, nessus("mail,22,,"))
    assert (flaw.hosts, len(flaw.findings)) == (["192.0.2.1:22/tcp (mail.example.test)"], 1)


@pytest.mark.parametrize(
    ("rows", "assets"),
    [
        (["192.0.2.1,www.a.test", "192.0.2.2,www.a.test", ",www.a.test"], 3),
        ([",www.a.test", ",www.b.test", ",www"], 3),
        (["192.0.2.1,www.a.test", "2001:DB8:0::1,www.a.test", "2001:db8::1,"], 1),
    ],
)
def test_a_name_joins_only_what_it_names_alone(merge, rows, assets):
    assert len(merge(qualys(*(f"{row},22,Active," for row in rows))).flaws[0].open_assets) == assets


@pytest.mark.parametrize(
    ("documents", "states"),
    [
        (
            [qualys("192.0.2.1,,22,Active,12/30/2023 10:00:00"), qualys("192.0.2.1,,22,Fixed,01/02/2024 10:00:00")],
            ["fixed"],
        ),
        ([nessus("h,22,Fixed,2024-01-01"), nessus("h,22,Resurfaced,2024-02-01")], ["open"]),
        ([nessus("h,22,Fixed,2024-01-01"), nessus("h,22,Active,")], ["open"]),
        ([nessus("h,22,Fixed,2024-02-01", "h,23,Active,2024-01-01")], ["open", "fixed"]),
        ([nessus("h,22,Active,2024-01-01"), qualys(",h,,Fixed,2024-02-01")], ["fixed"]),
        ([nessus("h,22,Active,2024-03-01"), qualys(",h,,Fixed,2024-02-01")], ["open", "fixed"]),
        ([qualys(",h,22,Active,2024-01-01"), qualys(",h,22,Fixed,2024-02-01", check=8)], ["open", "fixed"]),
        ([qualys("192.0.2.1,a.test,22,Active,2024-01-01", "192.0.2.1,b.test,22,Fixed,2024-02-01")], ["open", "fixed"]),
    ],
)
def test_the_newest_sighting_holds_and_doubt_leaves_it_open(merge, documents, states):
    assert [finding.state for finding in merge(*documents).flaws[0].findings] == states


def test_two_scanners_of_one_image_give_one_finding(merge):
    (flaw,) = merge(trivy(), grype(grype_match(GHSA, relatedVulnerabilities=[{"id": CVE}])))
    assert [(one.by, one.fixes) for one in flaw.findings] == [("grype, trivy", ("1.2.4",))]


def inside(product):
    return {"@id": product, "subcomponents": [{"@id": PURL}]}


@pytest.mark.parametrize(
    ("product", "clears"),
    [
        (PURL, True),
        ("pkg:npm/tidegate", True),
        ({"identifiers": {"purl": f"{PURL}?extra=1"}}, True),
        ("pkg:npm/tidegate@1.2.1", False),
        ("pkg:npm/%40other/tidegate@1.2.0", False),
        ("pkg:pypi/tidegate@1.2.0", False),
        (f"pkg:oci/web@{DIGEST}", True),
        (f"pkg:oci/web@{DIGEST[:-1]}0?tag=3", False),
        (inside("pkg:oci/web?repository_url=registry.example/shop/web"), True),
        (inside("pkg:docker/shop/web@3?repository_url=registry.example"), True),
        (inside("registry.example/shop/web:3"), True),
        (inside("pkg:oci/web?tag=4"), False),
        (inside("pkg:oci/web?repository_url=other.example/web"), False),
        (inside("pkg:npm/shop@1.0.0"), False),
        ({"@id": "pkg:oci/web", "subcomponents": [{"@id": "pkg:npm/other"}]}, False),
    ],
)
def test_a_statement_holds_for_its_own_product_only(merge, product, clears):
    (flaw,) = merge(trivy(), openvex(product, justification="component_not_present"))
    first = flaw.findings[0]
    assert (flaw.state, first.basis) == ("not affected" if clears else "open", "scan")
    assert (first.by, first.justification) == (("Quillmoor", "component_not_present") if clears else ("trivy", ""))


@pytest.mark.parametrize(
    ("stated", "clears"),
    [
        ("pkg:rpm/rhel/tidegate@1:1.2-3.el9", True),
        ("pkg:rpm/redhat/tidegate@1.2-3.el9?epoch=1&arch=src&distro=9", True),
        ("pkg:rpm/redhat/tidegate@1.2-3.el9?epoch=2", False),
        ("pkg:rpm/redhat/tidegate?arch=s390x", False),
        ("pkg:rpm/redhat/tidegate?distro=rhel-8", False),
        ("pkg:rpm/fedora/tidegate", False),
    ],
)
def test_packages_of_distributions(merge, stated, clears):
    scan = grype(grype_match(purl="pkg:rpm/redhat/tidegate@1.2-3.el9?epoch=1&arch=x86_64&distro=rhel-9.2"))
    assert merge(scan, openvex(stated)).flaws[0].state == ("not affected" if clears else "open")


@pytest.mark.parametrize(
    ("version", "clears"),
    [
        ("4.2", True),
        ("V4.2.0", True),
        ("<=4.10", True),
        ("vers:all/*", True),
        ("vers:semver/>=4.0.0|<4.3.0", True),
        ("vers:semver/>=4.0.0|!=4.2.0", False),
        ("< 4.2", False),
        ("4.2 SP1", False),
        ("4.20", False),
    ],
)
def test_a_statement_holds_for_its_own_versions_only(merge, version, clears):
    (flaw,) = merge(TICKET, csaf({"known_not_affected": ["P"]}, version))
    assert flaw.hosts == ([] if clears else ["app1"])


def test_a_statement_holds_for_no_namesake_and_on_no_other_platform(merge):
    cleared = csaf({"known_not_affected": ["P"]}, "vers:all/*")
    assert (
        merge(trivy(), cleared).flaws[0].state == merge(TICKET | {"vendor": "Other"}, cleared).flaws[0].state == "open"
    )
    both = {"product_reference": "P", "relates_to_product_reference": "OS"}
    tree = {
        "full_product_names": [{"product_id": "OS", "name": "Some OS"}],
        "relationships": [both | {"full_product_name": {"product_id": "BOTH", "name": "x"}}],
    }
    assert merge(TICKET, csaf({"known_not_affected": ["BOTH"]}, tree=tree)).flaws[0].state == "open"


@pytest.mark.parametrize(
    ("day", "state"), [("2023-01-01", "not affected"), ("2024-01-01", "open"), ("2025-01-01", "open")]
)
def test_the_newest_statement_wins(merge, day, state):
    assert (
        merge(trivy(), openvex(PURL), openvex("pkg:npm/tidegate", status="affected", day=day)).flaws[0].state == state
    )
    assert told(merge(openvex(PURL), openvex(PURL, status="affected", day=day)).flaws[0].findings) == [
        f"tidegate 1.2.0: {state}"
    ]


def test_a_withdrawn_statement_clears_nothing(merge):
    withdrawal = {"document": csaf({}, category="csaf_withdrawn", day="2024-02-01")["document"]}
    assert merge(TICKET, csaf({"known_not_affected": ["P"]}), withdrawal).flaws[0].hosts == ["app1"]


def test_a_statement_finds_its_flaw_by_an_alias(merge):
    (flaw,) = merge(grype(grype_match(GHSA, relatedVulnerabilities=[{"id": CVE}])), openvex(PURL, name=GHSA))
    assert (flaw.cve, flaw.state) == (CVE, "not affected")


@pytest.mark.parametrize(("serial", "state"), [("1", "not affected"), ("2", "open")])
def test_cyclonedx_vex_reaches_into_its_own_bill(merge, serial, state):
    bill = {
        "bomFormat": "CycloneDX",
        "serialNumber": "urn:uuid:1",
        "components": [{"bom-ref": "c 7", "name": "tidegate"}],
    }
    bill["vulnerabilities"] = [{"id": CVE, "affects": [{"ref": "c 7"}]}]
    flaw = {"id": CVE, "analysis": {"state": "not_affected"}, "affects": [{"ref": f"urn:cdx:{serial}/1#c%207"}]}
    assert merge(bill, {"bomFormat": "CycloneDX", "vulnerabilities": [flaw]}).flaws[0].state == state


def test_what_is_cleared_elsewhere_closes_no_ticket_but_an_advisory_keeps_nothing_open(merge):
    assert merge(trivy(), openvex(PURL), {"id": "T2", "cve": CVE}).flaws[0].state == "open"
    advisories = osv(GHSA, aliases=[CVE]), csaf({"known_affected": ["P"]}, category="csaf_security_advisory")
    assert merge(trivy(), openvex(PURL), *advisories).flaws[0].state == "not affected"


def test_an_analyst_clears_findings_with_a_table(merge):
    scan = "Plugin ID,Name,Host,Port,CVE\n" + "".join(f"1,Bad,{host},22,{CVE}\n2,Odd,{host},22,\n" for host in "ab")
    triage = "cve,aliases,host,state,justification,source\n"
    triage += f"{CVE},,a,false positive,Backported,ops\n,nessus:2,B,accepted,,ops\n"
    before, after = merge(scan), merge(scan, triage)
    assert [flaw.id for flaw in after] == [flaw.id for flaw in before]
    assert [told(flaw.findings) for flaw in after] == [["b: open", "a: not affected"], ["a: open", "b: accepted"]]
    assert (after.flaws[0].findings[1].by, after.flaws[0].findings[1].note) == ("ops", "Backported")


@pytest.mark.parametrize(("port", "links"), [(22, ["located", "cited"]), (23, ["cited"])])
def test_another_scanners_cve_in_the_same_place_settles_a_choice(merge, port, links):
    title = "PlotSmith out-of-bounds write,A crafted PLT drawing causes an out-of-bounds write in PlotSmith 7.2"
    doubtful = f"Plugin ID,Host,Port,Name,Synopsis\n1,h,{port},{title}\n"
    merged = merge(doubtful, "QID,Title,DNS,Port,CVE ID\n7,Bad,h,22,CVE-2099-1010\n")
    assert [member.link for flaw in merged if flaw.cve for member in flaw.members] == links


def test_audit_names_conflicts_first_and_each_cause_once(saved, demo_catalog):
    other = {"VulnerabilityID": "CVE-2099-1002"}
    unknown = [{"id": name, "cve": name} for name in ("CVE-2099-7001", "CVE-2099-7002")]
    folder = saved(trivy({}, other), openvex(PURL), openvex("pkg:npm/tidegate@9", name="CVE-2099-1002"), unknown)
    rows = vulns.audit(folder, demo_catalog).findings
    assert rows.select("kind", "left", "count").rows() == [
        ("state", f"trivy:{CVE}", 1),
        ("scope", "trivy:CVE-2099-1002", 1),
        ("unknown-cve", "CVE-2099-7001", 2),
    ]
    assert (rows["action"].count(), rows["cves"][2]) == (2, "CVE-2099-7001 CVE-2099-7002")
    assert rows["right_value"][0] == "not affected: tidegate 1.2.0 (Quillmoor, 2024-01-01)"


def test_audit_folds_one_range_that_several_cves_share_and_spares_distributions(saved, demo_catalog):
    tickets = [{"id": cve, "cve": cve, "product": "TideGate", "version": "< 9.0"} for cve in (CVE, "CVE-2099-1002")]
    backport = osv("DSA-1-1", "Debian:12", "introduced 0", "fixed 3.0-1", upstream=[CVE])
    assert vulns.audit(saved(tickets, backport), demo_catalog).findings.select("kind", "count").rows() == [
        ("versions", 2)
    ]


def test_a_kind_that_gets_no_cve_gets_no_other_when_its_own_is_ruled_out(demo_catalog):
    text = demo_catalog.lookup([CVE])[CVE].description
    report = vulns.Report("R1", description=text, cve=("CVE-2099-1002",), unnumbered=True)
    assert [flaw.status for flaw in vulns.merge([report], demo_catalog, exclude=report.cve)] == ["no CVE"]
