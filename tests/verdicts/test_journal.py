import subprocess
import sys
from pathlib import Path

import pytest

from samewise.core.errors import InputError
from samewise.io.verdicts import read_verdicts
from samewise.io.verdicts.journal import Journal

KEPT = Path(__file__).with_name("decisions.tsv")
WRITER = """
import itertools, sys
from samewise.io.verdicts.journal import Journal
journal = Journal(sys.argv[1])
print("ready", flush=True)
input()
for n in itertools.count():
    journal.append(sys.argv[2], f"東{n}", "same", "", id)
    print(n, flush=True)
"""


def holding(path):
    verdicts = read_verdicts(path)
    assert verdicts.warnings == ()
    return set(verdicts.pairs.select("left", "right", "verdict").rows())


def append(path, left, right, verdict="same"):
    written = Journal(path).append(left, right, verdict, "=me", lambda verdicts: None)
    assert written.pairs.equals(read_verdicts(path).pairs)


def test_a_new_file_has_the_header_and_a_row_its_author_and_time(tmp_path):
    append(path := tmp_path / "new.tsv", "007", "A-1")
    header, row = path.read_text().splitlines()
    assert header == "left\tright\tverdict\tby\tat"
    assert row.startswith("007\tA-1\tsame\t'=me\t20") and row.endswith("Z")


@pytest.mark.parametrize("name", ["=1+1", "'=x", 'say "hi"', "a\tb", "two\nlines", "-5", "Köln;東京", "ÿþ¤¤¤¤"])
@pytest.mark.parametrize("before", ["", "left,right,verdict\n=bare,=formula,unsure\n"])
def test_awkward_ids_come_back_as_they_were(tmp_path, name, before):
    (path := tmp_path / "decisions.tsv").write_text(before)
    append(path, name, name)
    assert holding(path) - {("=bare", "=formula", "unsure")} == {(name, name, "same")}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\t", ";").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_a_file_that_an_editor_saved_takes_more_rows(tmp_path, resave):
    (path := tmp_path / "decisions.tsv").write_bytes(resave(KEPT.read_text(encoding="utf-8")))
    append(path, "東京", "A-9")
    assert holding(path) == holding(KEPT) | {("東京", "A-9", "same")}


def test_rows_follow_the_files_own_columns(tmp_path):
    (path := tmp_path / "decisions.tsv").write_bytes(b"Verdict\tnote\tright\tleft\r\n")
    append(path, "a", "b")
    assert path.read_bytes().endswith(b"left\r\nsame\t\tb\ta\r\n")


def test_a_half_written_line_is_reported_and_gives_way_to_the_next_row(tmp_path):
    last = 'Córdoba\t"東 ""京"""\tdifferent'.encode()
    for end in range(1, len(last), 2):
        (path := tmp_path / "decisions.tsv").write_bytes(KEPT.read_bytes() + last[:end])
        assert "line 8: the last line is half-written" in Journal(path).verdicts().warnings[0]
        append(path, "a", "b")
        assert path.read_bytes().startswith(KEPT.read_bytes() + b"a\tb\tsame\t")


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    (path := tmp_path / "links.tsv").write_text("left\tright\trank\na\tb\t1")
    with pytest.raises(InputError, match="the header lacks verdict"):
        Journal(path)
    assert path.read_text() == "left\tright\trank\na\tb\t1"
    with pytest.raises(InputError, match="does not exist"):
        Journal(tmp_path / "nowhere" / "decisions.tsv")


def test_two_processes_that_are_killed_while_writing_lose_nothing_that_they_confirmed(tmp_path):
    path = tmp_path / "decisions.tsv"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = {name: subprocess.Popen([sys.executable, "-c", WRITER, path, name], **pipes) for name in "ab"}
    try:
        assert [writer.stdout.readline() for writer in writers.values()] == ["ready\n"] * 2
        for writer in writers.values():
            print(file=writer.stdin, flush=True)
        confirmed = {name: [writer.stdout.readline() for _ in range(40)] for name, writer in writers.items()}
    finally:
        for writer in writers.values():
            writer.kill()
    append(path, "after", "the kill")
    for name, writer in writers.items():
        numbers = [int(line) for line in confirmed[name] + writer.stdout.readlines()]
        assert {(name, f"東{n}", "same") for n in numbers} <= holding(path)
        writer.wait()
    assert path.read_text(encoding="utf-8").count("\n") == len(holding(path)) + 1
