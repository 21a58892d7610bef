import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samewise.core.errors import InputError
from samewise.vulns import archives, read_reports
from samewise.vulns.sources import json_records

LINES = b'{"id": "a", "title": "A"}\n{"id": "b", "title": "B"}\n'


def zipped(content, name="inner"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.writestr("__MACOSX/._inner", b"\0\5\x16\7")
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:xz") as archive:
        member = tarfile.TarInfo("./folder/inner")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def records(tmp_path):
    def records(content):
        (tmp_path / "file").write_bytes(content)
        problems = []
        return list(json_records(tmp_path / "file", problems)), problems

    return records


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zipped, tarred, lambda b: tarred(zipped(b))]
)
def test_packing_is_told_from_the_content(records, pack):
    found, problems = records(pack(LINES))
    assert ([(record.value["id"], record.place) for record in found], problems) == (
        [("a", "line 1"), ("b", "line 2")],
        [],
    )


@pytest.mark.parametrize("line", [1, 2, 3])
@pytest.mark.parametrize("broken", [b'{"id": "x", "tit', b"7", b"null", b"plain words", b"[" * 5000])
def test_broken_line_is_named_and_costs_only_itself(records, broken, line):
    lines = LINES.splitlines()
    lines.insert(line - 1, broken)
    found, problems = records(zipped(b"\n".join(lines)))
    assert [record.value["id"] for record in found] == ["a", "b"]
    assert [(problem.file.rpartition("/")[2], problem.place) for problem in problems] == [
        ("file!inner", f"line {line}")
    ]


def test_indented_objects_one_after_the_other(records):
    found, problems = records("\n".join(json.dumps({"id": name}, indent=2) for name in "ab").encode())
    assert ([record.place for record in found], problems) == (["line 1", "line 4"], [])


def test_feed_that_is_cut_off_keeps_its_first_records(records):
    feed = json.dumps(
        {"format": "NVD_CVE", "vulnerabilities": [{"cve": {"id": n}} for n in range(3)]}, indent=1
    ).encode()
    assert len(records(feed)[0]) == 3
    found, problems = records(feed[:-25])
    assert (len(found), [problem.place for problem in problems]) == (2, ["record 3"])


def test_compressed_file_that_is_cut_off_keeps_its_first_records(records):
    packed = gzip.compress(b"".join(b'{"id": %d}\n' % number**3 for number in range(2000)))
    found, problems = records(packed[: len(packed) // 2])
    assert 500 < len(found) < 2000
    assert "cannot be read to its end" in problems[0].cause


@pytest.mark.parametrize("pack", [gzip.compress, zipped, tarred])
def test_file_that_unpacks_too_far_is_refused(records, monkeypatch, pack):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 1 << 20)
    _, problems = records(pack(b" " * (4 << 20)))
    assert ["unpacks to more than the limit" in problem.cause for problem in problems] == [True]


def test_archives_nested_too_deep_are_refused(records):
    content = LINES
    for _ in range(archives.MAX_LAYERS):
        content = zipped(content)
    assert len(records(content)[0]) == 2
    assert "layers deep" in records(zipped(content))[1][0].cause


def test_folder_is_walked_without_hidden_files_and_checksums(tmp_path):
    for name in "deep/er/a.jsonl", ".git/config", "a.json.sha512":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(LINES if "deep" in name else b"noise")
    assert [report.id for report in read_reports(tmp_path).reports] == ["a", "b"]


def test_missing_path_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_reports(tmp_path / "absent.mbox")


KEYS = (
    "document tracking id vulnerabilities cve notes ids aliases affected ranges events modified title cveMetadata cwe"
)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS.split()), JSON, max_size=4), max_size=8))
def test_record_of_any_shape_is_read_or_named(values):
    reading = read_reports([{"id": "good", "title": "Good"}, *values])
    assert reading.records + len(reading.problems) >= 1 + len(values)
