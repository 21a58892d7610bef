import datetime
import os
import threading

import openpyxl
import polars as pl
import pytest

from samewise.core.errors import InputError
from samewise.io.writers import write_table


def test_lists_categories_and_headers_stay_text(tmp_path):
    frame = pl.DataFrame({"=name": [["=a", "b"]], "kind": pl.Series(["@x"], dtype=pl.Categorical), "score": [-9.8]})
    write_table(frame, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == "'=name,kind,score\n\"'=a, b\",'@x,-9.8\n"


@pytest.mark.parametrize("height", [0, 200_001])
def test_the_header_is_written_once(tmp_path, height):
    write_table(pl.DataFrame({"n": range(height)}), tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_text().split() == ["n", *map(str, range(height))]


def test_a_workbook_has_numbers_only_where_none_would_change(tmp_path):
    columns = {
        "plain": ["-5", "0.25"],
        "zeros": ["007", "8"],
        "price": ["1.50", "2.25"],
        "long": ["12345678901234567", "1"],
        "float": [1e-9, None],
        "endless": [float("inf"), 1.0],
        "day": [datetime.date(2020, 1, 2), None],
    }
    write_table(pl.DataFrame(columns), tmp_path / "table.xlsx")
    _, first, _ = openpyxl.load_workbook(tmp_path / "table.xlsx").active.values
    assert first == (-5, "007", "1.50", "12345678901234567", 1e-9, "inf", "2020-01-02")


@pytest.mark.parametrize(
    ("column", "cause"), [(["x" * 32_768], "column 'text'.*32,767 characters"), (range(1_048_576), "1,048,575 rows")]
)
def test_what_a_workbook_cannot_hold_leaves_the_old_file(tmp_path, column, cause):
    (path := tmp_path / "table.xlsx").write_text("old")
    with pytest.raises(InputError, match=cause):
        write_table(pl.DataFrame({"text": column}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_pipe_gets_tsv(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write_table, args=(pl.DataFrame({"a": [1], "b": [2]}), pipe))
    writer.start()
    assert pipe.read_text() == "a\tb\n1\t2\n"
    writer.join()
