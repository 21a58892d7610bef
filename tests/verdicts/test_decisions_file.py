from pathlib import Path

import polars as pl
import pytest

from samewise.core.errors import InputError
from samewise.io.verdicts import read_verdicts

HEADER = "left\tright\tverdict\tby\tat\n"
KEPT = Path(__file__).with_name("decisions.tsv")
HOLDING = [("007", "A-1", "different", 5), ("=A1", 'say "hi"', "same", 7), ("Köln", "A-3", "unsure", 4)]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "decisions.tsv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_verdicts(path)

    return read


def test_a_pairs_last_row_holds_and_undo_clears_it():
    verdicts = read_verdicts(KEPT)
    assert verdicts.pairs.columns == ["left", "right", "verdict", "line"]
    assert verdicts.pairs.rows() == HOLDING
    assert verdicts.warnings == ()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\t", ";"),
        lambda text: text.replace("\tsame", "\t Same ").replace("verdict", "Verdict").rstrip(),
        lambda text: text + "\n\t\t\n" + HEADER,
    ],
)
def test_an_editors_habits_change_nothing(read, resave):
    verdicts = read(resave(KEPT.read_text(encoding="utf-8")))
    assert (verdicts.pairs.rows(), verdicts.warnings) == (HOLDING, ())


def test_by_and_at_are_optional_and_a_header_is_enough(read):
    assert read("left\tright\tverdict\na\tb\tsame\n").pairs.rows() == [("a", "b", "same", 2)]
    assert read(HEADER + "a\tb\tsame").pairs.rows() == [("a", "b", "same", 2)]
    assert read(HEADER).pairs.is_empty()


def test_a_last_line_cut_anywhere_is_reported_and_the_rest_kept(read):
    last = 'Córdoba\t"東 ""京"""\tdifferent'.encode()
    for end in range(1, len(last)):
        verdicts = read(KEPT.read_bytes() + last[:end])
        assert verdicts.pairs.rows() == HOLDING
        assert ["line 8: the last line is half-written" in warning for warning in verdicts.warnings] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a\tb\tsame\n", "line 1: the header lacks left, right, verdict"),
        (HEADER + "a\tb\tsame\nc\td\tyes", "line 3: 'yes' is no verdict"),
        (HEADER + "a\tb\tsa\nc\td\tsame\n", "line 2: 'sa' is no verdict"),
        (
            HEADER + "\tb\tsame\n\na b same\na\tb\n",
            "line 2: the left id is .*line 4: the right id .*line 5: the verdict",
        ),
        (HEADER + '"a\tb\tsame\nc\td\tsame', "line 2: the row cannot be read"),
        (HEADER + "x\n" * 9, "9 bad rows in all"),
    ],
)
def test_bad_rows_are_named_by_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_verdicts_from_a_frame_a_workbook_or_parquet(tmp_path):
    frame = pl.DataFrame({"Left": ["'=a", "b", "b"], "right": [7, 8, 8], "verdict": ["Same", "same", "undo"]})
    frame.write_excel(tmp_path / "a.xlsx")
    frame.write_parquet(tmp_path / "a.parquet")
    for source in frame, frame.to_pandas(), tmp_path / "a.xlsx", tmp_path / "a.parquet":
        assert read_verdicts(source).pairs.drop("line").rows() == [("'=a", "7", "same")]
    with pytest.raises(InputError, match="row 1: 'yes' is no verdict"):
        read_verdicts(frame.with_columns(verdict=pl.lit("yes")))
    with pytest.raises(InputError, match="of the type list"):
        read_verdicts([("a", "b", "same")])


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_verdicts(tmp_path / "decisions.tsv")
