"""Each tool's format, with the states that its documentation gives."""

from datetime import date

import pytest
from vulns.scans import CVE, GHSA, PURL, csaf, grype, grype_match, openvex, osv, told, trivy

from samewise.core.errors import InputError
from samewise.vulns import read_reports

IN_IMAGE = "tidegate 1.2.0 in registry.example/shop/web:3"
VECTOR = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"


@pytest.fixture
def read(saved):
    def read(*documents):
        reading = read_reports(saved(*documents))
        assert reading.problems == []
        return reading.reports

    return read


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ("fixed", "open"),
        ("will_not_fix", "open"),
        ("not_affected", "not affected"),
        ("under_investigation", "under investigation"),
    ],
)
def test_trivys_fixed_means_only_that_a_fix_exists(read, status, state):
    (report,) = read(trivy({"Status": status, "FixedVersion": "1.2.4, 2.0.1"}))
    assert (report.cve, told(report.findings)) == ((CVE,), [f"{IN_IMAGE}: {state}"])
    assert (report.findings[0].fixes, report.findings[0].package.purl) == (("1.2.4", "2.0.1"), PURL)


def test_trivys_other_findings(read):
    found = trivy()["Results"][0]["Vulnerabilities"][0]
    modified = {"Type": "vulnerability", "Status": "fixed", "Source": "OpenVEX", "Finding": found}
    cleared, setting, secret = read(
        trivy(
            Vulnerabilities=None,
            ExperimentalModifiedFindings=[modified],
            Misconfigurations=[{"ID": "DS002", "Status": "FAIL"}, {"ID": "DS003", "Status": "PASS"}],
            Secrets=[{"RuleID": "token", "Title": "Token", "StartLine": 4, "Match": "hunter2"}],
        )
    )
    assert (cleared.findings[0].state, cleared.findings[0].by, setting.id) == ("fixed", "OpenVEX", "trivy:DS002")
    assert secret.findings[0].locations == ("app/package-lock.json:4",) and "hunter2" not in repr(secret)


def test_trivys_first_format_and_its_clusters(read):
    results = trivy(Target="shop:3 (alpine 3.9)", Type="alpine")["Results"]
    assert told(read(results)[0].findings) == ["tidegate 1.2.0 in shop:3: open"]
    cluster = {"ClusterName": "c", "Resources": [{"Namespace": "n", "Kind": "Pod", "Name": "web", "Results": results}]}
    assert told(read(cluster)[0].findings) == ["tidegate 1.2.0 in n/Pod/web: open"]


def test_grype_gives_the_cve_of_a_ghsa_and_its_exploitation(read):
    match = grype_match(GHSA, relatedVulnerabilities=[{"id": CVE, "description": "Words."}])
    match["vulnerability"] |= {"epss": [{"epss": 0.4}], "knownExploited": [{"dateAdded": "2024-02-01"}]}
    (report,) = read(grype(match))
    assert (report.cve, report.aliases, report.description) == ((CVE,), (GHSA,), "Words.")
    assert (report.epss, report.kev, told(report.findings)) == (0.4, date(2024, 2, 1), [f"{IN_IMAGE}: open"])


@pytest.mark.parametrize(
    ("rule", "state"),
    [
        ({"vex-status": "not_affected"}, "not affected"),
        ({"vulnerability": CVE, "reason": "Lab"}, "accepted"),
        ({"namespace": "", "fix-state": "not-fixed"}, "open"),
    ],
)
def test_what_grype_ignores_stays_visible(read, rule, state):
    assert read(grype(ignoredMatches=[grype_match(appliedIgnoreRules=[rule])]))[0].findings[0].state == state


def sarif(*results, rules=(), **run):
    run |= {"tool": {"driver": {"name": "Lint", "rules": list(rules)}}, "results": list(results)}
    return {"version": "2.1.0", "runs": [run]}


@pytest.mark.parametrize(
    ("result", "states"),
    [
        ({}, ["open"]),
        ({"kind": "pass"}, []),
        ({"kind": "review"}, ["under investigation"]),
        ({"baselineState": "absent"}, ["fixed"]),
        ({"suppressions": [{"kind": "inSource"}]}, ["accepted"]),
        ({"suppressions": [{"kind": "external", "status": "rejected"}]}, ["open"]),
    ],
)
def test_sarif_states(read, result, states):
    reports = read(sarif({"ruleId": "R1", "message": {"text": "Bad"}} | result))
    assert [finding.state for report in reports for finding in report.findings] == states


def test_sarif_finds_rules_messages_and_files_by_index(read):
    properties = {"tags": ["external/cwe/cwe-089"], "security-severity": "8.8"}
    rule = {"id": "R1", "messageStrings": {"m": {"text": "From {0}"}}, "properties": properties}
    place = {"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 7}}}
    (report,) = read(
        sarif(
            {"ruleIndex": 0, "message": {"id": "m", "arguments": ["input"]}, "locations": [place]},
            rules=[rule],
            artifacts=[{"location": {"uri": "src/a%20b.py"}}],
            versionControlProvenance=[{"repositoryUri": "https://user:pw@git.example/shop.git"}],
        )
    )
    assert (report.id, report.description, report.cwe) == ("sarif:lint:R1", "From input", ("CWE-89",))
    assert (told(report.findings), report.findings[0].locations) == (["git.example/shop: open"], ("src/a b.py:7",))
    assert (report.cvss[0].score, report.unnumbered) == (8.8, True)


@pytest.mark.parametrize(
    ("name", "message", "rule"),
    [
        (CVE, "Package: tidegate\nInstalled Version: 1.2.0\nFixed Version: 1.2.4", {}),
        (f"{CVE}-tidegate", "x", {"help": {"text": "Package: tidegate\nVersion: 1.2.0\nType: npm"}}),
        (GHSA, f"Package 'tidegate@1.2.0' is vulnerable to '{GHSA}'.", {"deprecatedIds": [GHSA, CVE]}),
        ("SNYK-JS-TIDEGATE-1", "x", {"fullDescription": {"text": f"({CVE}) tidegate@1.2.0"}}),
        (CVE, "x", {"properties": {"purls": [PURL]}}),
    ],
)
def test_sarif_of_package_scanners(read, name, message, rule):
    (report,) = read(sarif({"ruleId": name, "message": {"text": message}}, rules=[{"id": name} | rule]))
    assert (report.cve, told(report.findings)) == ((CVE,), ["tidegate 1.2.0: open"])


def test_cyclonedx_is_the_same_in_json_and_xml(read):
    flaw = {
        "id": GHSA,
        "references": [{"id": CVE}],
        "ratings": [{"score": 9.8, "method": "CVSSv31", "vector": VECTOR}],
        "cwes": [89],
        "analysis": {"state": "false_positive", "response": ["will_not_fix"]},
        "affects": [{"ref": "t"}],
    }
    inner = {"bom-ref": "t", "name": "tidegate", "purl": PURL}
    (report,) = read(
        {
            "bomFormat": "CycloneDX",
            "metadata": {"component": {"name": "Shop", "version": "3"}, "tools": [{"name": "Maker"}]},
            "components": [{"name": "outer", "components": [inner]}],
            "vulnerabilities": [flaw],
        }
    )
    assert (report.cve, report.cwe, report.findings[0].by) == ((CVE,), ("CWE-89",), "Maker")
    assert set(told(report.findings)) == {"tidegate 1.2.0 in Shop 3: not affected"}
    assert [report] == read(
        f"""<bom xmlns="http://cyclonedx.org/schema/bom/1.5"><metadata><tools><tool><name>Maker</name></tool></tools>
        <component><name>Shop</name><version>3</version></component></metadata><components><component><name>outer</name>
        <components><component bom-ref="t"><name>tidegate</name><purl>{PURL}</purl></component></components></component>
        </components><vulnerabilities><vulnerability><id>{GHSA}</id><references><reference><id>{CVE}</id></reference>
        </references><ratings><rating><score>9.8</score><method>CVSSv31</method><vector>{VECTOR}</vector></rating>
        </ratings><cwes><cwe>89</cwe></cwes><analysis><state>false_positive</state><responses>
        <response>will_not_fix</response></responses></analysis><affects><target><ref>t</ref></target></affects>
        </vulnerability></vulnerabilities></bom>"""
    )


def test_cyclonedx_gives_each_version_its_own_status(read):
    versions = [{"range": "vers:generic/>=2.0|<2.4"}, {"version": "2.4", "status": "unaffected"}]
    flaw = {"id": CVE, "analysis": {"state": "exploitable"}, "affects": [{"ref": "s", "versions": versions}]}
    root = {"component": {"bom-ref": "s", "name": "Shop"}}
    (report,) = read({"bomFormat": "CycloneDX", "metadata": root, "vulnerabilities": [flaw]})
    assert told(report.findings) == ["Shop 2.4: not affected", "Shop vers:generic/>=2.0|<2.4: open"]


def test_openvex_of_the_first_version_inside_an_attestation(read):
    statement = {"vulnerability": CVE, "subcomponents": [PURL], "status": "fixed"}
    subject = {"name": "registry.example/shop/web:3", "digest": {"sha256": "ab"}}
    (report,) = read({"subject": [subject], "predicate": {"author": "Q", "statements": [statement]}})
    assert told(report.findings) == [f"{IN_IMAGE}: fixed"]


@pytest.mark.parametrize(("broken", "cause"), [(openvex(), "no product"), (openvex(PURL, status="ok"), "'ok'")])
def test_broken_statement_costs_only_itself(broken, cause):
    reading = read_reports(broken | {"statements": broken["statements"] + openvex(PURL)["statements"]})
    (problem,) = reading.problems
    assert (len(reading.reports), problem.place, cause in problem.cause) == (1, "record 1, entry 1", True)


def test_csaf_gives_reasons_by_group_and_names_what_is_fixed(read):
    tree = {"product_groups": [{"group_id": "G", "product_ids": ["P"]}]}
    flags = [{"label": "component_not_present", "group_ids": ["G"]}]
    (finding,) = read(csaf({"known_not_affected": ["P"]}, tree=tree, flags=flags))[0].findings
    assert (finding.state, finding.justification, finding.by) == ("not affected", "component_not_present", "Quillmoor")
    (report,) = read(csaf({"fixed": ["P"]}, category="csaf_security_advisory"))
    assert (report.product, report.version, str(report.fixes[0])) == (("TideGate",), (), "Quillmoor TideGate 4.2")


def test_csaf_2_1(read):
    content = {"cvss_v3": {"vectorString": VECTOR, "baseScore": 9.8}, "epss": {"probability": "0.25"}}
    advisory = csaf({"known_affected": ["P"]}, metrics=[{"content": content}], disclosure_date="2023-12-24T00:00:00Z")
    (report,) = read(advisory)
    assert (report.cvss[0].score, report.epss, report.published) == (9.8, 0.25, date(2023, 12, 24))
    withdrawal = {"document": csaf({}, category="csaf_withdrawn", day="2024-02-01")["document"]}
    assert [(one.cve, one.withdrawn) for one in read(advisory, withdrawal)] == [((CVE,), True)]
    assert read(withdrawal)[0].withdrawn


def test_the_case_of_an_advisorys_id_means_nothing(read):
    assert [report.id for report in read(csaf({}, name="vex-1"), csaf({}))] == [f"VEX-1:{CVE}"]


@pytest.mark.parametrize(
    ("record", "cves"),
    [
        (osv("X-1", "Debian:12", upstream=[CVE], related=["CVE-2099-2"]), [CVE]),
        (osv("X-1", "Rocky Linux:9", related=[CVE]), [CVE]),
        (osv("DSA-1-1", aliases=[CVE]), [CVE]),
        (osv("USN-1-1", upstream=[f"UBUNTU-{CVE}"]), [CVE]),
        (osv("X-1", "Wolfi", upstream=[GHSA]), [CVE]),
        (osv("X-1", "npm", related=[CVE]), []),
    ],
)
def test_a_distribution_fixes_the_cves_that_it_names(read, record, cves):
    (report,) = (one for one in read(record, osv(GHSA, aliases=[CVE])) if one.id != GHSA)
    assert (list(report.cve), bool(report.upstream)) == (cves, bool(cves))


@pytest.mark.parametrize(
    ("ecosystem", "events", "versions"),
    [
        ("Debian:12", ["introduced 2.5-1", "fixed 1:1.2-1"], [">= 2.5-1, < 1:1.2-1"]),
        ("PyPI", ["fixed 2.0", "introduced 2.0rc1"], [">= 2.0rc1, < 2.0"]),
        (
            "npm",
            ["introduced 1.0.0", "fixed 1.1.0", "introduced 1.5.0", "limit 2.0.0"],
            [">= 1.0.0, < 1.1.0", ">= 1.5.0, < 2.0.0"],
        ),
        ("npm", ["introduced 1.0.0", "limit *"], [">= 1.0.0"]),
    ],
)
def test_osv_events_are_ordered_as_their_ecosystem_does(read, ecosystem, events, versions):
    assert list(read(osv("X-1", ecosystem, *events))[0].version) == versions


def test_osv_scanner_and_its_call_analysis(read):
    def result(path, called):
        group = {"ids": [GHSA], "experimental_analysis": {GHSA: {"called": called}}}
        named = {"name": "tidegate", "version": "1.2.0", "ecosystem": "npm"}
        scanned = {"package": named, "vulnerabilities": [osv(GHSA)], "groups": [group]}
        return {"source": {"path": f"{path}/yarn.lock", "type": "lockfile"}, "packages": [scanned]}

    newer = osv(GHSA, aliases=[CVE], modified="2025-01-01T00:00:00Z")
    (report,) = read({"results": [result("/a", True), result("/b", False)]}, newer)
    assert (report.cve, told(report.findings)) == (
        (CVE,),
        ["tidegate 1.2.0 in /a: open", "tidegate 1.2.0 in /b: not affected"],
    )


def test_snyk_with_several_projects_and_an_ignored_issue(read):
    issue = {"id": "SNYK-1", "packageName": "tidegate", "version": "1.2.0", "identifiers": {"CVE": [CVE]}}
    issue["semver"] = {"vulnerable": ["[,1.2.4)"]}
    rule = {"reasonType": "not-vulnerable", "reason": "Unused", "ignoredBy": {"name": "ops"}}
    ignored = {"vulnerabilities": [], "filtered": {"ignore": [issue | {"filtered": {"ignored": [rule]}}]}}
    projects = [{"projectName": "a", "vulnerabilities": [issue, issue]}, {"projectName": "b"} | ignored]
    (report,) = read([project | {"packageManager": "npm"} for project in projects])
    assert told(report.findings) == ["tidegate 1.2.0 in a: open", "tidegate 1.2.0 in b: not affected"]
    assert (report.cve, report.version, report.findings[1].by) == ((CVE,), ("< 1.2.4",), "ops")


def test_npm_audit_in_its_three_forms(read):
    link = f"https://advisories.example/{GHSA}"
    cause = {"source": 1, "url": link, "range": ">=1.0.0 <1.2.4", "cvss": {"score": 0, "vectorString": None}}
    nodes = {"tidegate": {"name": "tidegate", "via": [cause], "fixAvailable": True}, "up": {"via": ["tidegate"]}}
    (report,) = read({"auditReportVersion": 2, "vulnerabilities": nodes})
    assert (report.aliases, report.cvss, report.findings[0].fixes) == ((GHSA,), (), ("1.2.4",))
    older = {"id": 1, "url": link, "module_name": "tidegate", "cves": [CVE], "findings": [{"version": "1.2.0"}]}
    for document in (
        {"advisories": {"1": older}, "metadata": {}},
        {"type": "auditAdvisory", "data": {"advisory": older}},
    ):
        assert [(one.id, one.cve, told(one.findings)) for one in read(document)] == [
            (report.id, (CVE,), ["tidegate 1.2.0: open"])
        ]


def test_pip_audit(read):
    flaw = {"id": "PYSEC-1", "aliases": [CVE], "fix_versions": ["1.2.4"]}
    listed = [{"name": "Tide_Gate", "version": "1.2.0", "vulns": [flaw]}, {"name": "own", "skip_reason": "unknown"}]
    for document in listed, {"dependencies": listed, "fixes": []}:
        assert [(one.cve, told(one.findings)) for one in read(document)] == [((CVE,), ["tide-gate 1.2.0: open"])]
    fixes = [{"name": "Tide_Gate", "old_version": "1.2.0", "new_version": "1.2.4"}]
    assert read({"dependencies": listed, "fixes": fixes})[0].findings[0].state == "fixed"


@pytest.mark.parametrize(
    ("rest", "graphql", "state"),
    [
        ({"state": "open"}, {"dismissedAt": None}, "open"),
        ({"state": "fixed"}, {"fixedAt": "2024-01-01T00:00:00Z"}, "fixed"),
        ({"state": "auto_dismissed"}, {"state": "AUTO_DISMISSED"}, "accepted"),
        (
            {"state": "dismissed", "dismissed_reason": "not_used"},
            {"state": "DISMISSED", "dismissReason": "Vulnerable code is not actually used"},
            "not affected",
        ),
    ],
)
def test_github_alerts_from_both_apis(read, rest, graphql, state):
    advisory, named = {"identifiers": [{"value": CVE}, {"value": GHSA}]}, {"name": "tidegate", "ecosystem": "npm"}
    link = "https://git.example/shop/web"
    rest |= {
        "html_url": f"{link}/security/dependabot/1",
        "security_advisory": advisory,
        "dependency": {"package": named},
    }
    graphql |= {"securityVulnerability": {"advisory": advisory, "package": named}}
    page = {"data": {"search": {"nodes": [{"url": link, "vulnerabilityAlerts": {"edges": [{"node": graphql}]}}]}}}
    for document in [rest], page:
        (report,) = read(document)
        assert (report.id, report.cve, told(report.findings)) == (
            f"github:{GHSA}",
            (CVE,),
            [f"tidegate in git.example/shop/web: {state}"],
        )


def test_githubs_code_scanning(read):
    place = {"location": {"path": "a.py", "start_line": 3}}
    alert = {"state": "dismissed", "dismissed_reason": "won't fix", "dismissed_by": {"login": "ops"}}
    (report,) = read(
        [alert | {"rule": {"id": "py/sql", "tags": ["external/cwe/cwe-089"]}, "most_recent_instance": place}]
    )
    assert (report.cwe, report.findings[0].state, report.findings[0].by) == (("CWE-89",), "accepted", "ops")


def test_nuclei(read):
    result = {"template-id": "headers", "info": {"name": "Missing", "severity": "info"}, "ip": "192.0.2.1"}
    result |= {"host": "web.example", "matched-at": "https://me:pw@web.example/a?key=1", "matcher-name": "csp"}
    (report,) = read([result, result | {"matcher-name": "hsts", "matcher-status": False}])
    assert (report.id, report.informational, report.hosts) == (
        "nuclei:headers:csp",
        True,
        ("192.0.2.1:443/tcp (web.example)",),
    )
    assert report.findings[0].locations == ("443/tcp", "https://web.example/a")


def test_defender(read):
    row = {"deviceId": "d1", "deviceName": "PC1", "softwareName": "tidegate", "softwareVersion": "1.2", "cveId": CVE}
    rows = [
        row | {"recommendedSecurityUpdateId": "123"},
        row | {"deviceId": "d2", "deviceName": "PC2", "status": "Fixed"},
    ]
    (report,) = read({"value": [*rows, row | {"cveId": None}]})
    assert told(report.findings) == ["tidegate 1.2 in pc1 (d1): open", "tidegate 1.2 in pc2 (d2): fixed"]
    assert report.solution == "Install KB123."


QUALYS_CHECK = f"""<QID>7</QID><TITLE>Name</TITLE><SOLUTION>Patch&lt;BR&gt;it</SOLUTION>
<CVE_ID_LIST><CVE_ID><ID>{CVE}</ID></CVE_ID></CVE_ID_LIST>"""


@pytest.mark.parametrize(
    ("documents", "state"),
    [
        (
            [
                f"""<ASSET_DATA_REPORT><HOST_LIST><HOST><IP>192.0.2.1</IP><VULN_INFO_LIST><VULN_INFO><QID>7</QID>
                <PORT>22</PORT><VULN_STATUS>Fixed</VULN_STATUS></VULN_INFO></VULN_INFO_LIST></HOST></HOST_LIST>
                <GLOSSARY><VULN_DETAILS>{QUALYS_CHECK}</VULN_DETAILS></GLOSSARY></ASSET_DATA_REPORT>"""
            ],
            "fixed",
        ),
        (
            [
                f"""<SCAN><IP value="192.0.2.1" name="No registered hostname"><VULNS><CAT port="22">
                <VULN number="7">{QUALYS_CHECK}</VULN></CAT></VULNS></IP></SCAN>"""
            ],
            "open",
        ),
        (
            [
                """<HOST_LIST_VM_DETECTION_OUTPUT><HOST><IP>192.0.2.1</IP><DETECTION><QID>7</QID><PORT>22</PORT>
                <STATUS>Re-Opened</STATUS><IS_IGNORED>1</IS_IGNORED></DETECTION></HOST></HOST_LIST_VM_DETECTION_OUTPUT>""",
                f"""<KNOWLEDGE_BASE_VULN_LIST_OUTPUT><VULN_LIST><VULN>{QUALYS_CHECK}</VULN></VULN_LIST>
                </KNOWLEDGE_BASE_VULN_LIST_OUTPUT>""",
            ],
            "accepted",
        ),
    ],
)
def test_qualys_xml(read, documents, state):
    (report,) = read(*documents)
    assert (report.id, report.cve, report.solution) == ("qualys:7", (CVE,), "Patch\nit")
    assert (told(report.findings), report.findings[0].locations) == ([f"192.0.2.1: {state}"], ("22",))


def test_nexpose(read):
    statuses = "vulnerable-version", "exception-vulnerable-exploited", "not-vulnerable", "skipped-version"
    nodes = "".join(
        f"""<node address="192.0.2.{number}"><endpoints><endpoint port="22" protocol="tcp"><services><service><tests>
        <test id="ssh-Old" status="{status}"/></tests></service></services></endpoint></endpoints></node>"""
        for number, status in enumerate(statuses)
    )
    (report,) = read(
        f"""<NexposeReport><nodes>{nodes}</nodes><VulnerabilityDefinitions><vulnerability id="unused"/>
        <vulnerability id="ssh-old" title="Old"><references><reference source="CVE">{CVE}</reference></references>
        <solution><Paragraph>Get <URLLink LinkURL="https://a.example"/></Paragraph><Paragraph>Restart.</Paragraph>
        </solution></vulnerability></VulnerabilityDefinitions></NexposeReport>"""
    )
    assert told(report.findings) == ["192.0.2.0: open", "192.0.2.1: accepted"]
    assert (report.cve, report.hosts, report.solution) == (
        (CVE,),
        ("192.0.2.0:22/tcp",),
        "Get https://a.example\nRestart.",
    )


@pytest.mark.parametrize(
    "clean",
    [
        trivy(Vulnerabilities=None),
        grype(),
        sarif(),
        {"results": []},
        {"ok": True, "packageManager": "npm", "vulnerabilities": []},
        {"auditReportVersion": 2, "vulnerabilities": {}},
        {"dependencies": [], "fixes": []},
        {"@odata.context": "x", "value": []},
        {"bomFormat": "CycloneDX", "components": []},
        {"data": {"repository": {"vulnerabilityAlerts": {"nodes": []}}}},
    ],
)
def test_a_clean_scan_is_no_fault(read, clean):
    assert read(clean) == []


@pytest.mark.parametrize(
    "foreign",
    [
        {"version": "15", "scan": {}, "vulnerabilities": [{"id": "1", "description": "Bad"}]},
        {"tool": "x", "vulnerabilities": [{"id": "1", "title": "Bad"}]},
        {"id": "scan-1", "title": "Weekly scan", "findings": [{"name": "Bad", "severity": "high"}]},
        {"type": "bundle", "id": "bundle--1", "objects": [{"type": "note"}]},
        {"name": "shop", "version": "1.0", "description": "A shop", "main": "a.js", "license": "MIT"},
        {"title": "Bad", "arn": "x", "details": {"vulnerabilityId": CVE}},
        {"summary": "2 issues", "issues": [{"rule": "a"}], "ok": False},
    ],
)
def test_json_of_an_unknown_kind_is_no_plain_report(saved, foreign):
    with pytest.raises(InputError, match="JSON of a kind that samewise does not know"):
        read_reports(saved(foreign))


def test_plain_reports_may_have_an_envelope_and_more_fields(read):
    report = {"id": "T1", "title": "Bad", "owner": {"team": "a"}, "comments": [{"text": "Seen"}], "a": 1, "b": 2}
    assert [one.id for one in read({"count": 1, "reports": [report]})] == ["T1"]


def test_plain_rows_have_states_and_a_host_may_have_two_columns(saved):
    rows = "T1,Bad,web1,192.0.2.1,Open,1.1,High\nT1,Bad,web2,,Resolved,1.1,High\nT1,Bad,web3,,Parked,1.1,High\n"
    reading = read_reports(saved(f"id,title,host,IP,status,fixed_version,severity\n{rows}"))
    (report,) = reading.reports
    assert told(report.findings) == ["192.0.2.1 (web1): open", "web2: fixed", "web3: open"]
    assert (report.severity, report.findings[0].fixes) == ("High", ("1.1",))
    assert "line 4: the state is not known" in reading.warnings[0]


def test_a_table_of_ones_own_is_no_kev_or_epss(read):
    for table in f"cveID,host\n{CVE},web1\n", f"cve,epss,host\n{CVE},0.5,web1\n":
        assert read(table)[0].hosts == ("web1",)


def test_the_ids_of_reports_that_share_one_never_change(read):
    """Decisions files hold these ids. These are of release 0.1.0, which read no severity."""
    assert [report.id for report in read("id,title,severity\n1,One,High\n1,Two,Low\n")] == ["1~6748545f", "1~bc0d8800"]
