"""The compiled reading of NVD's records gives what the plain one does, whatever is done to the records."""

import json
import random

import pytest
from vulns.made_up import api, rejected
from vulns.test_catalog import API, CPE, FEED, JSON5, RANGE, URL, VECTOR

from samewise.vulns import Cve, archives, scanning
from samewise.vulns.catalog import read_cves
from samewise.vulns.catalog.bulk import read_in_bulk
from samewise.vulns.catalog.record import from_frame

CPES = [r"a\+b:c_d:1.0\-1", "a:e:*", r"a\+b:c_d:2", r"a\+b:c_d:2", "*:f:-", RANGE | {"criteria": CPE}]
RICH = api("CVE-2031-0003", ' "Café" € a\\b\n', cpes=CPES, cwe="CWE-79", urls=[URL, f"{URL}/2", URL])
RICH["cve"]["metrics"] = {
    "cvssMetricV31": [
        {"type": "Secondary", "cvssData": {"vectorString": VECTOR.replace("AV:N", "AV:L"), "baseScore": 8.4}},
        {"type": "Primary", "cvssData": {"vectorString": VECTOR, "baseScore": 10}},
    ]
}
RICH["cve"]["affected"] = [{"affectedData": [{"vendor": "v", "product": "p"}]}]
ORDINARY = [API, FEED, RICH, RICH["cve"], rejected("CVE-2031-0002", "ConsultIDs: CVE-2031-0001.")]
ODD = [None, 7, 1e30, True, False, "", " x ", "\x02", "😀", "EN-us", "2031-02-30T10:15Z", "2031-03-04T23:15+02:00"]
ODD += [[], {}, [1], [{}], r"cpe:2.3:a:x\:y:z", "cpe:2.3:a", "cpe:/a:x:y", "Primary", "Rejected"]


def both_ways(path):
    plain_problems, problems = [], []
    plain = list(read_cves(path, plain_problems))
    bulk = [
        cve for part in read_in_bulk(path, problems) for cve in ([part] if isinstance(part, Cve) else from_frame(part))
    ]
    assert sorted(bulk, key=repr) == sorted(plain, key=repr) and sorted(problems) == sorted(plain_problems)
    return plain, problems


def changed(value, chance):
    """With one value, anywhere, left out or replaced."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD)
    value, key = value.copy(), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = changed(value[key], chance)
    if chance.random() < 0.05:
        del value[key]
    return value


def test_ordinary_records_need_no_python():
    lines = "\r\n".join(json.dumps(record, ensure_ascii=escaped) for record in ORDINARY for escaped in (True, False))
    assert scanning.scan(lines.encode())[2].tolist() == [True] * 10


def test_records_of_any_shape(tmp_path):
    chance = random.Random(0)
    records = [*ORDINARY, JSON5, *(changed(chance.choice(ORDINARY), chance) for _ in range(3000))]
    (tmp_path / "in").write_text("\n".join(map(json.dumps, records)))
    cves, problems = both_ways(tmp_path / "in")
    assert len(cves) > 1000 and len(problems) > 500


def test_lines_with_a_wrong_byte(tmp_path):
    chance, lines = random.Random(0), [json.dumps(API).encode()]
    for _ in range(3000):
        line = bytearray(json.dumps(chance.choice(ORDINARY)).encode())
        at = chance.randrange(len(line))
        line[at : at + chance.randrange(2)] = chance.choice([b"", *(bytes([byte]) for byte in b'"\\{}[],:0.e \n\t\0u')])
        lines.append(line)
    (tmp_path / "in").write_bytes(b"\n".join(lines))
    cves, problems = both_ways(tmp_path / "in")
    assert len(cves) > 1000 and len(problems) > 500


def test_lines_in_windows_1252(tmp_path):
    (tmp_path / "in").write_text("\n".join(json.dumps(one, ensure_ascii=False) for one in ORDINARY), "cp1252")
    assert both_ways(tmp_path / "in")[0][2].description == '"Café" € a\\b'


@pytest.mark.parametrize("indent", [None, 2])
def test_feeds_that_span_many_blocks(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(archives, "BLOCK", 1000)
    records = [*ORDINARY, api("CVE-2031-0004", 'Odd ], "marks" \\'), {"cve": 7}]
    feeds = [
        json.dumps({"format": "NVD_CVE", "vulnerabilities": items}, indent=indent) for items in (records, [], [API])
    ]
    (tmp_path / "in").write_text("\n".join(feeds))
    cves, problems = both_ways(tmp_path / "in")
    assert [cve.id[-1] for cve in cves] == list("1133241") and [one.place for one in problems] == ["record 7"]
