"""Reading artifacts out of prose, and telling whether two accounts disagree."""

import polars as pl
import pytest

from samewise.vulns import read_reports
from samewise.vulns.disagreements import disagreements
from samewise.vulns.knowledge.extraction import extract
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.report import Cvss, Product
from samewise.vulns.versions import exact_range, field_ranges

NAMES = [
    ("quillmoor", "tidegate", 5, ["2019"]),
    ("quillmoor", "access", 5, []),
    ("oakhollow", "pump warden firmware", 5, []),
    ("other", "server", 9, []),
]
GAZETTEER = Gazetteer(pl.DataFrame(NAMES, ["vendor", "product", "cves", "versions"], orient="row"))
V3 = "AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"


@pytest.mark.parametrize(
    ("text", "products"),
    [
        ("Quillmoor TideGate before 4.2.1 crashes", [Product("Quillmoor", "TideGate", ("< 4.2.1",))]),
        ("A flaw in PumpWarden lets in anyone", [Product("oakhollow", "PumpWarden")]),
        ("Quillmoor Access is open to all", [Product("Quillmoor", "Access")]),
        ("Quillmoor, Inc. NovelThing is open", [Product("Quillmoor", "NovelThing")]),
        ("Quillmoor TideGate 2019 crashes", [Product("Quillmoor", "TideGate", ("2019",))]),
        ("Access to the server is open. Server logs leak.", []),
    ],
)
def test_products(text, products):
    assert list(extract(text, GAZETTEER).products) == products


@pytest.mark.parametrize(
    ("text", "versions"),
    [
        ("versions 2.4.0 to 2.4.46", [">= 2.4.0, <= 2.4.46"]),
        ("1.x before 1.8.2 and 2.x before 2.0.1", [">= 1.x, < 1.8.2", ">= 2.x, < 2.0.1"]),
        ("Version 9.00 and prior", ["<= 9.00"]),
        ("OpenSSL 1.0.2 before 1.0.2e, or v2.0-beta.4 or later to be safe", [">= 1.0.2, < 1.0.2e", ">= 2.0-beta.4"]),
        ("up to, but not including version 3.1; 版本 ≤ 2.2", ["< 3.1", "<= 2.2"]),
        ("All versions < V8", ["< 8"]),
        ("up to and including 1.0.2k, but only for 3 users", ["<= 1.0.2k"]),
        ("CVSS v3 base score of 9.8 over TLS 1.2, see https://example.org/1.2", []),
    ],
)
def test_versions(text, versions):
    assert list(extract(text, GAZETTEER).versions) == versions


@pytest.mark.parametrize("spelled", ["all versions", "1.2", "< 2.0", ">= 1.0, <= 1.4", "> 0.1.0-0"])
def test_range_reads_back_as_written(spelled):
    assert [str(span) for span in (exact_range(spelled), *field_ranges(spelled))] == [spelled] * 2


def test_weakness_impact_discoverer_and_ratings():
    found = extract(
        "A heap-based buffer overflow causes memory corruption, a crash or remote code execution. "
        "Example Lab of Sample University reported this vulnerability. "
        f"A CVSS v3 base score of 9.8 has been calculated; the vector is ({V3}). CVSS v2 score: 7.5",
        GAZETTEER,
    )
    assert (found.cwe, found.impacts) == (("CWE-122",), ("code execution", "denial of service"))
    assert found.discoverers == ("Example Lab", "Sample University")
    assert found.cvss == (Cvss("3", f"CVSS:3.0/{V3}", 9.8), Cvss("2", "", 7.5))


@pytest.mark.parametrize(
    ("one", "other", "field"),
    [
        ({"product": "github.com/quillmoor/tidegate/v2"}, {}, None),
        ({"product": "Keyperch"}, {}, "product"),
        ({"product": "Keyperch", "description": "It embeds Tide Gate."}, {}, None),
        ({"version": "< 2.0"}, {"version": "<= 1.9"}, None),
        ({"version": "< V2.0.0"}, {"version": "<2"}, None),
        ({"version": "< 2.0 SP1"}, {"version": "<= 2.0"}, None),
        ({"version": "< 2.10"}, {"version": "2.9"}, None),
        ({"version": "< 2.0"}, {"version": "< 2.1"}, "versions"),
        ({"version": "< 2.0"}, {"version": "<= 2.0"}, "versions"),
        ({"version": "1.x"}, {"version": ">= 2.0"}, "versions"),
        ({"cwe": "CWE-121"}, {"cwe": "CWE-119"}, None),
        ({"cwe": "CWE-79"}, {"cwe": "NVD-CWE-noinfo"}, None),
        ({"cwe": "CWE-79"}, {"cwe": "CWE-89"}, "weakness"),
        ({"cvss": f"CVSS:3.1/{V3}/E:U"}, {"cvss": V3}, None),
        ({"cvss": V3}, {"cvss": "AV:L/AC:L/Au:N/C:P/I:N/A:N"}, None),
        ({"cvss": V3}, {"cvss": V3.replace("AV:N", "AV:L")}, "cvss"),
    ],
)
def test_only_contradictions_are_disagreements(one, other, field):
    reports = read_reports(
        [{"id": "a", "product": "TideGate"} | one, {"id": "b", "product": "TideGate"} | other]
    ).reports
    for accounts in reports, reports[::-1]:
        assert [found.field for found in disagreements(accounts)] == [field] * bool(field)
