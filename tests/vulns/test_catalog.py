import gzip
import json
import shutil
from dataclasses import replace
from datetime import date, datetime
from itertools import permutations
from pathlib import Path

import pytest
from filelock import FileLock
from vulns.made_up import api, linked_world, rejected, write_lines

from samewise.core.errors import InputError
from samewise.vulns import Catalog, Cve, index, match
from samewise.vulns.catalog import Affected, parse_cve, update_catalog
from samewise.vulns.catalog.cpe import parse_cpe
from samewise.vulns.report import Cvss

VECTOR = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
TEXT = "Quillgate before 2.4 lets anyone run commands."
URL = "https://quillgate.example/advisory/7"
CPE = "cpe:2.3:a:heron_labs:quillgate:*:*:*:*:*:*:*:*"
RANGE = {"vulnerable": True, "versionStartIncluding": "2.0", "versionEndExcluding": "2.4"}
PLATFORM = "cpe:2.3:o:other:platform:-:*:*:*:*:*:*:*"

API = api(
    "CVE-2031-0001",
    TEXT,
    cpes=[RANGE | {"criteria": CPE}, {"vulnerable": False, "criteria": PLATFORM}],
    cwe="CWE-78",
    vector=VECTOR,
    urls=[URL],
)
FEED = {
    "cve": {
        "CVE_data_meta": {"ID": "CVE-2031-0001"},
        "description": {"description_data": [{"lang": "en", "value": TEXT}]},
        "problemtype": {"problemtype_data": [{"description": [{"value": "CWE-78"}, {"value": "NVD-CWE-Other"}]}]},
        "references": {"reference_data": [{"url": URL}]},
    },
    "configurations": {
        "nodes": [
            {"children": [{"cpe_match": [RANGE | {"cpe23Uri": CPE}, {"vulnerable": False, "cpe23Uri": PLATFORM}]}]}
        ]
    },
    "impact": {"baseMetricV3": {"cvssV3": {"vectorString": VECTOR}}},
    "publishedDate": "2031-03-04T10:15Z",
    "lastModifiedDate": "2031-03-04T10:15Z",
}
VERSIONS = [{"status": "affected", "version": "2.0", "lessThan": "2.4"}, {"status": "unaffected", "version": "3.0"}]
JSON5 = {
    "cveMetadata": {
        "cveId": "CVE-2031-0001",
        "state": "PUBLISHED",
        "datePublished": "2031-03-04T10:15:00Z",
        "dateUpdated": "2031-03-04T12:15:00+02:00",
    },
    "containers": {
        "cna": {
            "descriptions": [{"lang": "de", "value": "Anders."}, {"lang": "en-US", "value": TEXT}],
            "affected": [{"vendor": "n/a", "product": "n/a"}],
            "problemTypes": [{"descriptions": [{"description": "n/a"}]}],
            "references": [{"url": URL}],
        },
        "adp": [
            {
                "title": "Not the flaw's title",
                "affected": [{"vendor": "heron labs", "product": "quillgate", "versions": VERSIONS}],
                "problemTypes": [{"descriptions": [{"cweId": "CWE-78"}]}],
                "metrics": [{"other": {}}, {"cvssV3_1": {"vectorString": VECTOR}}],
            }
        ],
    },
}


def files_of(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("record, status", [(API, "Analyzed"), (FEED, ""), (JSON5, "Published")])
def test_every_format_gives_the_same_record_back_from_the_catalogue(tmp_path, record, status):
    catalog = index(write_lines(tmp_path / "in.json", [record]), tmp_path / "catalog").catalog
    assert catalog.get("CVE-2031-0001") == Cve(
        "CVE-2031-0001",
        TEXT,
        status=status,
        published=date(2031, 3, 4),
        modified=datetime(2031, 3, 4, 10, 15),
        affected=(Affected("heron labs", "quillgate", (">=2.0 <2.4",)),),
        cwes=("CWE-78",),
        cvss=(Cvss("3", VECTOR, None),),
        references=(URL,),
    )
    assert catalog.names().rows() == [("heron labs", "quillgate", 1, [">=2.0 <2.4"])]
    assert catalog.get("CVE-2031-00010") is None and "CVE-2031-00010" not in catalog


@pytest.mark.parametrize(
    "name, parts",
    [
        (r"cpe:2.3:a:ann:crypt\:\:random:1.0:*:*:*:*:*:*:*", ("ann", "crypt::random", "1.0")),
        (r"cpe:2.3:a:a\\:b_c:-:*:*:*:*:*:*:*", ("a\\", "b c", "")),
        ("cpe:/a:heron:web_server%21:2.4.7", ("heron", "web server!", "2.4.7")),
        ("p-cpe:/a:heron", ("heron", "", "")),
        ("heron", None),
    ],
)
def test_cpe_names(name, parts):
    assert parse_cpe(name) == parts


@pytest.mark.parametrize(
    "reason, numbers",
    [
        ("DO NOT USE THIS CANDIDATE NUMBER. ConsultIDs: CVE-2031-1000, CVE-2031-10001. Reason: split.", [1000, 10001]),
        ("Consult IDs:CVE-2031-1000.", [1000]),
        ("It is a duplicate of\u00a0CVE-2031-1000.", [1000]),
        ("Do not use CVE-2031-2000. Please use CVE-2031-1000 instead.", [1000]),
        ("ConsultIDs: none. It cannot be fixed apart from CVE-2031-2000.", []),
    ],
)
def test_successors_are_read_from_the_prose(reason, numbers):
    cve = parse_cve(rejected("CVE-2031-0002", reason))
    assert cve.rejected and cve.successors == tuple(f"CVE-2031-{number}" for number in numbers)


def test_a_live_record_that_names_another_has_no_successor():
    assert parse_cve(api("CVE-2031-0002", "Possibly a duplicate of CVE-2031-0001.")).successors == ()


def span(status, version, *changes, **end):
    steps = [{"at": at, "status": then} for at, then in changes]
    return {"status": status, "version": version, "changes": steps, **end}


@pytest.mark.parametrize(
    "default, entries, versions",
    [
        ("unaffected", [span("affected", "2.0", ("2.6.3", "unaffected"), lessThan="3.0")], (">=2.0 <2.6.3",)),
        (
            "unaffected",
            [span("affected", "0", ("2.10", "unaffected"), ("2.9", "affected"), ("2.5", "unaffected"), lessThan="*")],
            ("<2.5", ">=2.9 <2.10"),
        ),
        ("unaffected", [span("unaffected", "1.0", ("1.4", "affected"), lessThanOrEqual="1.6")], (">=1.4 <=1.6",)),
        ("unaffected", [span("affected", "9.0", ("9.0.7-h4", "unaffected"), lessThan="9.1")], (">=9.0 <9.0.7-h4",)),
        ("unaffected", [span("affected", "1da177e4c3f4", lessThan="9f4ad9e425a1", versionType="git")], ()),
        (
            "affected",
            [
                span("unaffected", "6.8", lessThanOrEqual="*"),
                span("unaffected", "0", lessThan="5.10"),
                span("unaffected", "6.1.80", lessThanOrEqual="6.1.*"),
            ],
            (">=5.10 <6.1.80", ">=6.2 <6.8"),
        ),
        ("affected", [span("unaffected", "0", lessThanOrEqual="1.4")], (">1.4",)),
        ("affected", [span("unaffected", "3.0.1")], ("<3.0.1",)),
        ("affected", [span("unaffected", "March release")], ()),
    ],
)
def test_stated_versions_follow_their_changes_and_default(tmp_path, default, entries, versions):
    products = [
        {"vendor": "Heron", "product": "Quillgate", "defaultStatus": default, "versions": entries},
        {
            "vendor": "Heron",
            "product": "Spared",
            "defaultStatus": "unaffected",
            "versions": [span("unaffected", "All")],
        },
    ]
    listed = {**JSON5, "containers": {"cna": {"descriptions": [], "affected": products}}}
    deferred = api("CVE-2031-0002", TEXT)
    deferred["cve"]["affected"] = [{"source": "cna@heron.example", "affectedData": products}]
    catalog = index(write_lines(tmp_path / "in", [listed, deferred]), tmp_path / "catalog").catalog
    for cve in "CVE-2031-0001", "CVE-2031-0002":
        assert catalog.get(cve).affected == (Affected("Heron", "Quillgate", versions),)


def test_successors_are_followed_through_chains_and_out_of_circles(tmp_path):
    chain = {2: 3, 3: 1, 4: 5, 5: 4}
    records = [API, *(rejected(f"CVE-2031-000{old}", f"Duplicate of CVE-2031-000{new}") for old, new in chain.items())]
    catalog = update_catalog(tmp_path, map(parse_cve, records))
    assert [catalog.current(f"CVE-2031-000{n}") for n in (1, 2, 4, 9)] == [
        ("CVE-2031-0001",),
        ("CVE-2031-0001",),
        (),
        ("CVE-2031-0009",),
    ]
    assert len(catalog) == 5


def test_the_newest_record_wins_whichever_comes_first(tmp_path):
    old, new = (
        parse_cve(api("CVE-2031-0001", year, modified=f"{year}-01-01T00:00:00.000")) for year in ("2031", "2032")
    )
    for name, updates in ("rising", [[old], [new]]), ("falling", [[new], [old]]), ("together", [[new, old]]):
        for cves in updates:
            catalog = update_catalog(tmp_path / name, cves)
        assert catalog.get("CVE-2031-0001").description == "2032"


def dated(day, status, **fields):
    return Cve("CVE-2031-0001", f"Of day {day}.", status=status, modified=datetime(2031, 1, day), **fields)


OURS, THEIRS = (Affected("heron", "quillgate", ("<2.4",)),), (Affected("Heron Labs", "Quillgate"),)


@pytest.mark.parametrize(
    "records, filled",
    [
        (  # the CVE List's correction counts, although NVD's record is later still
            [
                dated(1, "Published", title="Old", credits=("a",)),
                dated(2, "Published", title="New", affected=THEIRS),
                dated(3, "Deferred"),
            ],
            {"title": "New", "affected": THEIRS},
        ),
        (
            [dated(1, "Analyzed", affected=OURS, cwes=("CWE-78",)), dated(2, "Published", cwes=("CWE-77",))],
            {"affected": OURS},
        ),
        ([dated(1, "Published", title="T", affected=THEIRS), dated(2, "Analyzed", affected=OURS)], {"title": "T"}),
        ([dated(1, "Analyzed", affected=OURS), dated(2, "Modified")], {}),  # a source may take back what it said
        ([dated(1, "Published", title="T"), dated(2, "Rejected")], {}),
    ],
)
def test_one_source_fills_what_the_other_leaves_empty_in_any_order(tmp_path, records, filled):
    for number, order in enumerate(permutations(records)):
        for cves in [order[0]], order[1:2], [Cve("CVE-2030-0001")], order[2:]:
            catalog = update_catalog(tmp_path / str(number), cves)
        assert catalog.get("CVE-2031-0001") == replace(records[-1], **filled)
    assert update_catalog(tmp_path / "together", records).get("CVE-2031-0001") == replace(records[-1], **filled)


def test_the_order_of_the_records_does_not_change_a_byte(tmp_path):
    records = [*linked_world(5)[0], API, FEED, JSON5, api("CVE-2030-0001", "Older.")]
    update_catalog(tmp_path / "one", map(parse_cve, records))
    update_catalog(tmp_path / "two", map(parse_cve, reversed(records)))
    assert files_of(tmp_path / "one") == files_of(tmp_path / "two")


@pytest.mark.parametrize("stage", ["Reading", "Storing CVEs", "Indexing CVEs"])
def test_an_interrupted_update_leaves_the_old_catalogue_whole(tmp_path, stage):
    update_catalog(tmp_path, [parse_cve(API)], state={"until": "then"})
    before = files_of(tmp_path)

    def interrupt(reached, *_):
        if reached == stage:
            raise KeyboardInterrupt

    def cves():
        yield parse_cve(api("CVE-2031-0002", "New."))
        interrupt("Reading")

    with pytest.raises(KeyboardInterrupt):
        update_catalog(tmp_path, cves(), state={"until": "now"}, progress=interrupt)
    assert files_of(tmp_path) == before


def test_an_open_catalogue_outlives_an_update(tmp_path):
    old = update_catalog(tmp_path, [parse_cve(API)], state={"a": "1"})
    new = update_catalog(tmp_path, [parse_cve(api("CVE-2031-0002", "New."))], state={"b": "2"})
    assert (len(old), len(new), new.state) == (1, 2, {"a": "1", "b": "2"})
    assert old.get("CVE-2031-0001").description == TEXT


def test_two_updates_cannot_run_at_once(tmp_path):
    with FileLock(tmp_path / "update.lock"), pytest.raises(InputError, match="another update"):
        update_catalog(tmp_path, [])


def test_a_folder_of_the_users_keeps_its_own_files(tmp_path):
    own = tmp_path / "2031"
    own.mkdir()
    (own / "notes.txt").write_text("mine")
    update_catalog(tmp_path, [parse_cve(API)])
    update_catalog(tmp_path, [parse_cve(api("CVE-2031-0002", "New."))])
    assert files_of(own) == {"notes.txt": b"mine"}


def test_index_names_each_broken_record_and_keeps_the_rest(run, tmp_path):
    broken = [{"cve": {"descriptions": []}}, api("CVE-31-1", "Bad id."), {"id": "GHSA-1"}, api("CVE-2031-0003", 7)]
    write_lines(tmp_path / "some.jsonl", [API, *broken, {"fetchTime": "", "numberOfChanges": 0}])
    (tmp_path / "page.json.gz").write_bytes(gzip.compress(json.dumps({"vulnerabilities": linked_world(1)[0]}).encode()))
    done = run("cve", "index", tmp_path / "some.jsonl", tmp_path / "page.json.gz", "--catalog", tmp_path / "catalog")
    assert done.code == 3 and "now holds 4 CVEs" in done.err
    assert all(f"some.jsonl, line {line}: " in done.err for line in range(2, 6))
    assert "line 6" not in done.err


def test_index_of_no_cve_at_all_founds_no_catalogue(run, tmp_path):
    done = run("cve", "index", write_lines(tmp_path / "r.json", [{"id": "x"}]), "--catalog", tmp_path / "catalog")
    assert done.code == 2 and "r.json, line 1: is not a CVE record" in done.err
    assert not Catalog.exists(tmp_path / "catalog")


@pytest.mark.parametrize("pattern", ["catalog.json", "*/index/terms.npy", "*/2031.parquet"])
def test_a_damaged_catalogue_says_what_to_do(tmp_path, pattern):
    update_catalog(tmp_path, [parse_cve(API)])
    file = next(tmp_path.glob(pattern))
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"damaged.*samewise cve sync"):
        Catalog.open(tmp_path).get("CVE-2031-0001")


def test_a_catalogue_from_the_future_is_refused(tmp_path):
    (tmp_path / "catalog.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer samewise"):
        Catalog.open(tmp_path)


def test_format_1_opens_and_gets_its_index_back(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("catalog-format-1"), tmp_path / "catalog")
    catalog = Catalog.open(folder)
    assert catalog.get("CVE-2031-0001") == parse_cve(API)
    assert (catalog.current("CVE-2031-0002"), catalog.state) == (("CVE-2031-0001",), {"note": "kept"})
    assert match({"id": "r", "title": "Quillgate runs commands"}, catalog).links["right"][0] == "CVE-2031-0001"
