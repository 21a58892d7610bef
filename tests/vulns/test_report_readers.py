import json
from datetime import date
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from samewise.core.errors import InputError
from samewise.vulns import read_reports
from samewise.vulns.report import Cvss, Product

SAMPLES = Path(str(files("samewise"))) / "apps" / "demo" / "samples" / "vulns" / "reports"
VECTOR = "AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"


@pytest.fixture
def read(tmp_path):
    def read(content, name="input"):
        if isinstance(content, dict | list):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_reports(tmp_path / name)

    return read


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
def test_kind_comes_from_the_content_however_the_file_is_saved(read, sample, save):
    assert read(save(sample.read_text())).reports == read_reports(sample).reports != []


def test_csaf_entry_is_a_report():
    first, second = read_reports(SAMPLES / "advisory.json").reports
    assert (first.id, first.cve, second.id, second.cve) == (
        "QM-2024-03:TG-311",
        ("CVE-2099-1001",),
        "QM-2024-03:TG-314",
        (),
    )
    assert (first.advisory, first.publisher, first.published) == ("QM-2024-03", "Quillmoor", date(2024, 3, 11))
    assert first.affected == (Product("Quillmoor", "TideGate", ("<4.2.1",)),)
    assert (first.cwe, first.cvss[0].score) == (("CWE-89",), 8.8)


def test_csaf_takes_the_component_and_leaves_products_that_are_not_affected(read):
    advisory = json.loads((SAMPLES / "advisory.json").read_text())
    advisory["product_tree"] |= {
        "full_product_names": [{"product_id": "OS", "name": "Some OS"}],
        "relationships": [
            {
                "product_reference": "P1",
                "relates_to_product_reference": "OS",
                "full_product_name": {"product_id": "BOTH", "name": "TideGate on Some OS"},
            }
        ],
    }
    advisory["vulnerabilities"] = [{"product_status": {"known_affected": ["BOTH"], "known_not_affected": ["OS"]}}]
    assert read(advisory).reports[0].product == ("TideGate",)


def test_csaf_ids_outlive_a_new_order_and_the_arrival_of_a_cve(read):
    advisory = json.loads((SAMPLES / "advisory.json").read_text())
    advisory["vulnerabilities"] += [{"title": "No ids at all"}, {"title": "Nor here"}]
    before = [report.id for report in read(advisory).reports]
    advisory["vulnerabilities"][1]["cve"] = "CVE-2099-1003"
    advisory["vulnerabilities"].reverse()
    assert [report.id for report in read(advisory).reports] == before
    assert len(before) == 4


def test_broken_csaf_entry_costs_only_itself(read):
    advisory = json.loads((SAMPLES / "advisory.json").read_text())
    advisory["vulnerabilities"].insert(1, {"notes": 7})
    reading = read(advisory)
    assert (len(reading.reports), [problem.place for problem in reading.problems]) == (2, ["line 1, entry 2"])


def test_osv_identity_is_in_aliases_alone(read):
    events = [{"fixed": "1.10.0"}, {"introduced": "2.0.0"}, {"introduced": "0"}, {"last_affected": "2.1.0"}]
    (report,) = read(
        {
            "id": "GO-1",
            "modified": "2024-01-01T00:00:00Z",
            "published": "0001-01-01T00:00:00Z",
            "withdrawn": "2024-01-01T00:00:00Z",
            "summary": "CVE-2099-0004 again",
            "aliases": ["cve-2099-0001", "GHSA-aaaa-bbbb-cccc"],
            "related": ["CVE-2099-0002"],
            "upstream": ["CVE-2099-0003"],
            "affected": [
                {"package": {"name": "p", "ecosystem": "Go"}, "ranges": [{"type": "SEMVER", "events": events}]}
            ],
        }
    ).reports
    assert (report.cve, report.aliases) == (("CVE-2099-0001",), ("GHSA-aaaa-bbbb-cccc",))
    assert report.mentions == ("CVE-2099-0002", "CVE-2099-0003", "CVE-2099-0004")
    assert (report.version, report.published, report.withdrawn) == (("< 1.10.0", ">= 2.0.0, <= 2.1.0"), None, True)


def test_newer_revision_wins_in_any_order():
    old, new = ({"id": "GO-1", "modified": f"{year}-01-01T00:00:00Z", "summary": str(year)} for year in (2023, 2024))
    assert [r.title for r in read_reports([old, new]).reports] == [r.title for r in read_reports([new, old]).reports]
    assert read_reports([new, old]).reports[0].title == "2024"


def test_cve_json_5_is_a_report_about_its_own_cve(read):
    cna = {
        "descriptions": [{"lang": "en", "value": "Unlike CVE-2099-0002."}],
        "affected": [{"vendor": "n/a", "product": "X"}],
    }
    (report,) = read(
        {"cveMetadata": {"cveId": "CVE-2099-0001", "state": "PUBLISHED"}, "containers": {"cna": cna}}
    ).reports
    assert (report.source, report.cve, report.vendor, report.product) == ("cve5", ("CVE-2099-0001",), (), ("X",))


def test_scanner_check_gathers_its_hosts_and_cves():
    reading = read_reports(SAMPLES / "scan.csv")
    bundle, certificate, detection = reading.reports
    assert (bundle.id, bundle.cve) == ("nessus:990001", ("CVE-2099-1001", "CVE-2099-1002"))
    assert bundle.hosts == ("192.0.2.10:443/tcp", "192.0.2.11:443/tcp")
    assert (reading.records, certificate.informational, detection.informational) == (6, False, True)


def test_qualys_header_is_found_below_a_summary(read):
    (report,) = read(
        "Scan report,,,,,\nAsset groups,IPs,Active hosts,,,\nAll,192.0.2.1,1,,,\n,,,,,\n"
        "IP,QID,Title,CVE ID,CVSS3 Base,Threat\n"
        f'192.0.2.1,7,Update,"CVE-2099-0001, CVE-2099-0002",9.8 ({VECTOR}),"{"long " * 40_000}"\n'
    ).reports
    assert (report.id, len(report.cve), len(report.description)) == ("qualys:7", 2, 199_999)
    assert report.cvss == (Cvss("3", f"CVSS:3.0/{VECTOR}", 9.8),)


def test_tenable_findings_with_semicolons_and_a_nameless_description(read):
    (report,) = read(
        "definition.cpe;definition.cwe;;definition.id;definition.name;definition.vulnerability_published;id\n"
        "p-cpe:/a:some:linux:tar;79, 80;The text;12;Name;Aug 18, 2004 12:00:00 MDT;row-uuid\n"
    ).reports
    assert (report.id, report.description, report.product) == ("nessus:12", "The text", ("tar",))
    assert (report.cwe, report.published) == (("CWE-79", "CWE-80"), date(2004, 8, 18))


def test_openvas_gives_the_cve_as_the_check(read):
    header = "IP,Severity,NVT Name,NVT OID,CVEs\n"
    log, finding = read(f"{header}192.0.2.1,High,CVE-2099-0001,CVE-2099-0001,\n192.0.2.1,Log,Services,1.3.6,\n").reports
    assert (finding.cve, finding.informational, log.informational) == (("CVE-2099-0001",), False, True)


def test_xml_exports_give_the_same_ids_as_csv(read):
    (nessus,) = read(
        '<?xml version="1.0"?><NessusClientData_v2><Report><ReportHost name="192.0.2.1">'
        '<ReportItem port="22" protocol="tcp" severity="2" pluginID="5" pluginName="Name"><synopsis>Text</synopsis>'
        "<cve>CVE-2099-0001</cve><cve>CVE-2099-0002</cve></ReportItem></ReportHost></Report></NessusClientData_v2>"
    ).reports
    assert (nessus.id, nessus.description, len(nessus.cve), nessus.hosts) == (
        "nessus:5",
        "Text",
        2,
        ("192.0.2.1:22/tcp",),
    )
    assert not nessus.informational
    (openvas,) = read(
        '<report><report><results><result><host>192.0.2.1</host><port>80/tcp</port><nvt oid="1.3.6"><name>Name</name>'
        '<tags>summary=Text|insight=More</tags><refs><ref type="cve" id="CVE-2099-0001"/></refs></nvt>'
        "<threat>High</threat></result></results></report></report>"
    ).reports
    assert (openvas.id, openvas.description, openvas.cve) == ("openvas:1.3.6", "Text\n\nMore", ("CVE-2099-0001",))


@pytest.mark.parametrize("row", ["2,too,many,cells", '2,"never closed,text', ",No id,text", "2"])
def test_broken_row_costs_only_itself(read, row):
    reading = read(f'Plugin ID,Name,Synopsis\n1,One,"two\nlines"\n{row}\n,,\n3,Three,"text"\n4,Four,text\n')
    assert [report.id for report in reading.reports] == ["nessus:1", "nessus:3", "nessus:4"]
    assert [problem.place for problem in reading.problems] == ["line 4"]


def test_every_broken_row_is_named(read):
    reading = read("Plugin ID,Name,Synopsis\n1,One,text\n2,short\n3,short\n4,a,b,c\n")
    assert [problem.place for problem in reading.problems] == ["line 3", "line 4", "line 5"]


def test_mailbox(read):
    first, reply = read(
        "From a Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nMessage-ID: <1@x>\nDate: 1 Jan 2024 10:00 +0000\n"
        "Subject: [list] =?utf-8?q?Caf=C3=A9_overflow?=\nContent-Type: text/plain; charset=unknown-8bit\n\n"
        "It crashes.\nFrom here on it is worse.\n>From there too.\n-- \nsignature\n\n"
        "From b Mon Jan  1 00:00:00 2024\nFrom: b@example.org\nMessage-ID: <2@x>\nIn-Reply-To: <1@x>\n"
        "Subject: Re: overflow\nContent-Transfer-Encoding: quoted-printable\n\n> It crashes.\nUse CVE-2099-=\n0001.\n"
    ).reports
    assert (first.id, first.title, first.published) == ("mail:1@x", "Café overflow", date(2024, 1, 1))
    assert first.description == "It crashes.\nFrom here on it is worse.\nFrom there too."
    assert first.cve == reply.cve == ("CVE-2099-0001",)
    assert reply.description == "Use CVE-2099-0001."


def test_html_mail(read):
    mail = "From: a@example.org\nSubject: Hi\nContent-Type: text/html\n\n<style>p{}</style><p>A &amp; B</p>"
    assert read(mail).reports[0].description == "A & B"


def test_text_advisory(read):
    (report,) = read(
        f"Überlauf in TideGate\n====\n\nProduct: TideGate\nDate: 5 March 2024\nCVE: CVE-2099-0001\n\n"
        f"It is CWE-121, with a CVSS v3 base score of 9.8 ({VECTOR}). See https://example.org/CVE-2099-0002.".encode(
            "cp1252"
        )
    ).reports
    assert (report.title, report.product, report.published) == ("Überlauf in TideGate", ("TideGate",), date(2024, 3, 5))
    assert (report.cve, report.mentions, report.cwe) == (("CVE-2099-0001",), ("CVE-2099-0002",), ("CWE-121",))
    assert report.cvss[0].score == 9.8


@pytest.mark.parametrize(
    ("title", "description", "claimed"),
    [
        ("Widget CVE-2099-10033 overflow", "", ["CVE-2099-10033"]),
        ("Widget overflow (cve\u20112099\u20110001)", "", ["CVE-2099-0001"]),
        ("Widget", "It overflows.CVE-2099-0001 has been assigned to this vulnerability.", ["CVE-2099-0001"]),
        ("Widget", "Tracked as CVE-2099-0001, a different issue than CVE-2099-0002.", ["CVE-2099-0001"]),
        ("Incomplete fix for CVE-2099-0001", "", []),
        ("CVE-2099-0001 patch bypass", "", []),
        ("Widget", "A different vulnerability than CVE-2099-0001, CVE-2099-0002, and CVE-2099-0003.", []),
        ("Widget", "This is not\nCVE-2099-0001.", []),
        ("Widget", "We found it while reading about CVE-2099-0001.", []),
        ("Widget", "Last year's overflow (CVE-2099-0001) was in another function.", []),
    ],
)
def test_a_mention_is_not_an_identity(title, description, claimed):
    (report,) = read_reports({"id": "1", "title": title, "description": description}).reports
    assert list(report.cve) == claimed
    assert report.cve or report.mentions


def test_plain_reports_are_the_same_in_every_container(read, tmp_path):
    rows = [{"id": "007", "title": "One", "product": "A", "cwe": "79", "published": "2024-02-01", "cvss": VECTOR}]
    frame = pl.DataFrame(rows)
    frame.write_excel(tmp_path / "book.xlsx")
    frame.write_parquet(tmp_path / "frame.parquet")
    expected = read_reports(rows).reports
    assert (expected[0].id, expected[0].cwe) == ("007", ("CWE-79",))
    for source in frame, frame.to_pandas(), tmp_path / "book.xlsx", tmp_path / "frame.parquet":
        assert read_reports(source).reports == expected
    assert read(frame.rename(str.upper).write_csv(separator=";")).reports == read(rows).reports == expected


def test_different_reports_with_one_id_are_both_kept():
    rows = [{"id": "1", "title": "One"}, {"id": "1", "title": "Other"}, {"id": "1", "title": "One"}]
    reading = read_reports(rows)
    assert sorted(report.title for report in reading.reports) == ["One", "Other"]
    assert reading.reports == read_reports(rows[::-1]).reports
    assert "share an id (1)" in reading.warnings[0]


def test_values_as_other_programs_spell_them(read):
    (report,) = read("id,title,published,cvss\n,,,-\n1,Cafe\u0301,45419,７．８\n").reports
    assert (report.title, report.published, report.cvss[0].score) == ("Café", date(2024, 5, 7), 7.8)


def test_ambiguous_date_is_not_guessed(read):
    reading = read("id,title,published\n1,One,01/02/2024\n2,Two,25/12/2024\n")
    assert [report.published for report in reading.reports] == [None, date(2024, 12, 25)]
    assert "line 2: the date is unclear" in reading.warnings[0]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.txt", "empty"),
        ("colour,size\nred,1\n", "a.csv", "no header"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "a.png", "not text"),
        ('<?xml version="1.0"?><rss/>', "a.xml", "no report that samewise knows"),
        ('{"colour": "red"}', "a.json", "does not know"),
    ],
)
def test_file_without_reports_is_refused(read, content, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(content, name)


@pytest.mark.parametrize("table", ["| CVE | Product |\n| - | A |", "CVE\tProduct\n-\tA"])
def test_table_inside_an_advisory_is_part_of_its_text(read, table):
    (report,) = read(f"Title\n\n{'Some prose. ' * 30}\n\n{table}\n").reports
    assert (report.source, report.title) == ("text", "Title")


def test_marks_that_other_programs_leave(read):
    (report,) = read(
        "```csv\nPlugin ID,Name,Vuln Publication Date\n12.0,\x1b[32mName\x1b[0m\0,07.05.2024\n```\n"
    ).reports
    assert (report.id, report.title, report.published) == ("nessus:12", "Name", date(2024, 5, 7))


def test_endless_broken_quotes_cost_no_other_row(read):
    reading = read("id,title\n1,One\n" + 'x","y","z\n' * 10_000)
    assert ([report.id for report in reading.reports], reading.problems[0].place) == (["1"], "line 3")


def test_plain_report_with_a_field_of_osv_keeps_its_own():
    (report,) = read_reports({"id": "1", "modified": "2024-01-01", "product": "A", "cve": "CVE-2099-0001"}).reports
    assert (report.source, report.product, report.cve) == ("plain", ("A",), ("CVE-2099-0001",))


@pytest.mark.parametrize("column", ["CVE ID", "CVE Number", "cve_ids", "CVE(s)"])
def test_columns_under_other_names_are_read_and_the_rest_named(read, column):
    row = {"ID": "T1", "Title": "Patch it", column: "CVE-2099-1010", "Host": "web1", "Port": "443.0", "Owner": "Ann"}
    for reading in read(row), read(pl.DataFrame(row).write_csv()):
        assert [(report.cve, report.hosts) for report in reading.reports] == [(("CVE-2099-1010",), ("web1:443",))]
        assert [warning.partition(": ")[2] for warning in reading.warnings] == ["columns that were not used: Owner."]


def test_the_id_of_a_report_without_one_never_changes(read):
    """Decisions files hold these ids. This one is of release 0.1.0, which read the first two columns only."""
    (report,) = read("title,product,CVE ID,Host\nPatch it,PlotSmith,CVE-2099-1010,web1\n").reports
    assert report.id == "734135ba6b44"


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        ("CVE 2099 1001", [1001]),
        ("ＣＶＥ－２０９９－１００１", [1001]),
        ("cve:2099:1001; 2099-1002", [1001, 1002]),
        ("CVE2099-1001 CVE-2099-1002", [1001, 1002]),
        ("RHSA-2099:1001", []),
        ("CVE-2099-12", []),
    ],
)
def test_a_cve_cell_is_read_however_it_is_typed_or_else_named(read, cell, numbers):
    reading = read(f"id,title,cve\nT1,Bug,{cell}\n")
    assert reading.reports[0].cve == tuple(f"CVE-2099-{number}" for number in numbers)
    assert ["line 2: the CVE cannot be read" in warning for warning in reading.warnings] == [True] * (not numbers)


@pytest.mark.parametrize("port", ["443.0", "４４３", "443/tcp"])
def test_a_port_however_it_is_written(read, port):
    (report,) = read(f"Plugin ID,Name,Host,Protocol,Port\n1,One,192.0.2.1,TCP,{port}\n").reports
    assert report.hosts == ("192.0.2.1:443/tcp",)


def test_totals_are_no_flaw(read):
    reading = read("id,title,cvss\nT1,One,7\nSubtotal,,7\nT2,Total,5\nTotal,17,\n")
    assert [report.id for report in reading.reports] == ["T1", "T2"]
    assert "skipped lines 3, 5 (totals)" in reading.warnings[0]


def test_stray_quotes_give_no_report_anothers_cve(read):
    reading = read('id,title,cve\nT1,"Write,CVE-2099-1010\nT2,SQLi,CVE-2099-1001\nT3,Panel 5",CVE-2099-1002\n')
    assert [report.cve[0][-4:] for report in reading.reports] == ["1010", "1001", "1002"]
    assert "lines 2-4" in reading.warnings[0]


def test_exports_joined_end_to_end_bring_their_headers(read):
    reading = read("Plugin ID,Name\n1,One\nPlugin ID,Name\n2,Two\nName,Host,Plugin ID\nThree,web1,3\n")
    assert [(report.id, report.title) for report in reading.reports][1:] == [("nessus:2", "Two"), ("nessus:3", "Three")]


def test_every_sheet_of_reports_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("Open", "Closed"):
            pl.DataFrame({"id": name, "title": "Bug"}).write_excel(book, name)
        pl.DataFrame({"colour": "red"}).write_excel(book, "Legend")
    reading = read_reports(tmp_path / "a.xlsx")
    assert [report.place for report in reading.reports] == ["sheet 'Closed', row 2", "sheet 'Open', row 2"]
    assert "were not read: 'Legend'" in reading.warnings[0]


def test_a_huge_cell_costs_only_its_row(read):
    reading = read(f'id,title\n1,"{"x" * 17_000_000}"\n2,Two\n')
    assert ([report.id for report in reading.reports], "is longer than" in reading.problems[0].cause) == (["2"], True)


@pytest.mark.parametrize(("declared", "real"), [("us-ascii", "cp1252"), ("utf-8", "cp1252"), ("cp850", "cp850")])
def test_a_mails_accents(read, declared, real):
    mail = f"From: a@example.org\nSubject: Hi\nContent-Type: text/plain; charset={declared}\n\nCafé"
    assert read(mail.encode(real)).reports[0].description == "Café"
