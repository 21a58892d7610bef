import gzip
import subprocess
import sys
from datetime import date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from samewise.io.readers import read_graph

CSV = (
    "code,count,share,born,seen,active\n"
    "007,7,48.123456789012,1980-03-14,2024-01-31 10:30:00,true\n"
    "NA,,0.5,,2024-02-01,false\n"
)
COLUMNS = {
    "code": ["007", "NA"],
    "count": [7.0, None],
    "share": [48.123456789012, 0.5],
    "born": [date(1980, 3, 14), None],
    "seen": [datetime(2024, 1, 31, 10, 30), datetime(2024, 2, 1)],
    "active": [True, False],
}
JSON_LINES = [
    '{"code": "007", "count": 7.0, "share": 48.123456789012, "born": "1980-03-14", "seen": "2024-01-31 10:30:00", '
    '"active": true}',
    '{"active": false, "code": "NA", "count": NaN, "share": 0.5, "born": null, "seen": "2024-02-01"}',
]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_every_format_gives_the_values_and_ids_of_the_csv(tmp_path, save, facts):
    frame = pl.DataFrame(COLUMNS)
    frame.write_parquet(tmp_path / "a[1].parquet")
    frame.write_excel(tmp_path / "a.xlsx")
    sources = [
        frame,
        frame.lazy(),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        tmp_path / "a[1].parquet",
        save("a.parquet.gz", gzip.compress((tmp_path / "a[1].parquet").read_bytes())),
        tmp_path / "a.xlsx",
        save("a.jsonl", "\r\n\r\n".join(JSON_LINES)),
        save("a.json", f"[{','.join(JSON_LINES)}]"),
    ]
    expected = facts(save("a.csv", CSV))
    assert len(expected) == 10
    for source in sources:
        assert facts(source) == expected, source


def test_lists_give_several_values_and_objects_give_columns(save, facts):
    expected = [("a", "home.city", "Rome"), ("a", "tags", "x"), ("a", "tags", "y"), ("b", "tags", "z")]
    rows = [{"id": "a", "tags": ["x", " ", "y"], "home": {"city": "Rome"}}, {"id": "b", "tags": ["z"], "home": None}]
    text = '{"id": "a", "tags": ["x", " ", "y"], "home": {"city": "Rome"}}\n{"id": "b", "tags": "z", "home": null}'
    for source in (pl.DataFrame(rows), pd.DataFrame(rows), save("a.jsonl", text)):
        assert facts(source) == expected
        assert read_graph(source, side="left").table.columns == ("id", "tags", "home.city")


def test_numbers_keep_their_digits(save, facts):
    assert facts(save("a.jsonl", '{"id": 123456789012345678901234, "x": 1.10}')) == [
        ("123456789012345678901234", "x", "1.10")
    ]
    assert facts(pl.DataFrame({"id": [2**63 - 1], "x": pl.Series([0.1], dtype=pl.Float32)})) == [
        (str(2**63 - 1), "x", "0.1")
    ]
    assert facts(pd.DataFrame({"id": [7.0], "x": np.float32([0.1])})) == [("7", "x", "0.1")]


def test_a_pandas_index_counts_if_it_is_named_or_text(facts):
    assert facts(pd.DataFrame({"id": [5], "x": ["a"]}).set_index("id")) == [("5", "x", "a")]
    assert facts(pd.DataFrame({"x": ["a"]}, index=["k"])) == [("k", "x", "a")]
    assert facts(pd.DataFrame({"x": ["a"]}, index=[9])) == facts(pd.DataFrame({"x": ["a"]}))


def test_frames_are_named_for_their_side(refusal):
    assert read_graph(pl.DataFrame({"x": [1]}), side="right").name == "right"
    assert "left: the table has no rows" in refusal(pd.DataFrame())
    assert "left, rows 1 and 2: the id '1' is repeated" in refusal(pl.DataFrame({"id": [1, 1]}))
    assert "of the type dict" in refusal({"x": [1]})


def test_libraries_load_only_where_needed_and_pandas_needs_no_pyarrow(save):
    script = f"""
import sys
sys.modules["pyarrow"] = None
from samewise.io.readers import read_graph
read_graph({str(save("a.csv", CSV))!r}, side="left")
assert not {{"pandas", "pyoxigraph", "fastexcel"}} & set(sys.modules)
import pandas
frame = pandas.DataFrame({{"id": ["a"], "on": pandas.to_datetime(["2024-01-31"])}})
print(read_graph(frame, side="left").attributes[0, 2])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "2024-01-31\n", done.stderr


def test_a_sheet_with_a_title_among_sheets_of_notes(tmp_path, facts, refusal):
    rows = [["Customers"], [], ["id", "name"], [7, "Ann"], [], [8, "'=Bob"]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"], ["Made by hand"]], Data=rows, Empty=[])
    assert facts(path) == [("7", "name", "Ann"), ("8", "name", "'=Bob")]
    assert "rows 4 and 7" in refusal(workbook(tmp_path / "b.xlsx", Data=[*rows, [7, "Cy"]]))


def test_several_tables_in_a_workbook_need_a_choice(tmp_path, facts, refusal):
    path = workbook(tmp_path / "a.xlsx", Old=[["id", "x"], ["a", 1]], New=[["id", "x"], ["b", 2]])
    assert f"'{path}#Old'" in refusal(path)
    assert facts(f"{path}#new") == [("b", "x", "2")]
    assert "Its sheets are: Old, New" in refusal(f"{path}#Newer")


def test_a_list_on_the_first_sheet_is_never_passed_over(tmp_path, run, refusal):
    names, pairs = [["name"], ["Ann"], ["Bob"]], [["key", "value"], ["author", "Cy"]]
    summary = run("dedupe", workbook(tmp_path / "a.xlsx", Names=names, Info=pairs)).err
    assert "(sheet 'Names', ids from the content). Records: 2." in summary and "not read: 'Info'" in summary
    assert "several sheets: Names, More" in refusal(workbook(tmp_path / "b.xlsx", Names=names, More=pairs))
    assert read_graph(workbook(tmp_path / "c.xlsx", More=pairs, Names=names)).table.sheet == "More"


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path, facts):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet()
        sheet.merge_range("C2:D3", "Our customers")
        sheet.write_column("C4", ["id", "a", "b", "c"])
        sheet.write("D4", "city")
        sheet.merge_range("D5:D6", "Rome")
    assert facts(tmp_path / "a.xlsx") == [("a", "city", "Rome"), ("b", "city", "Rome")]


def test_hidden_sheets_and_charts_are_passed_over_and_times_have_no_date(tmp_path, facts):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "hh:mm"}) as book:
        for name in ("Shown", "Hidden"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "at"])
            sheet.write_row(1, 0, [name, time(10, 30)])
        sheet.hide()
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Shown!$B$2:$B$2"})
        book.add_chartsheet().set_chart(chart)
    assert facts(tmp_path / "a.xlsx") == [("Shown", "at", "10:30:00")]


def test_a_cell_in_a_far_corner_is_refused(tmp_path, refusal):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")
    assert "more than 200,000,000 cells" in refusal(tmp_path / "a.xlsx")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_binary_files_that_are_cut_off_or_empty(suffix, tmp_path, save, refusal):
    whole = tmp_path / f"whole.{suffix}"
    getattr(pl.DataFrame(COLUMNS), "write_excel" if suffix == "xlsx" else "write_parquet")(whole)
    assert "cut off" in refusal(save(f"a.{suffix}", whole.read_bytes()[:-40]))
    assert "is empty" in refusal(save(f"b.{suffix}", b""))
    assert "no such file" in refusal(tmp_path / f"c.{suffix}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": 1}\n\n{"id": 2, "na', "line 3: the JSON is cut off"),
        ('{"id": 1}\n7', "line 2: this is not a JSON object"),
        ('[{"id": 1}, []]', "record 2: this is not a JSON object"),
        ('{"id": 1}\n{"a": ' + "[" * 100_000, "line 2: is nested more than 200 levels"),
        ('{"id": "\\ud800"}', "half of a character"),
        ('{"id": [1, 2]}', "holds several values"),
        ("[]", "has no rows"),
        ("\n", "is empty"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_in_json(text, message, save, refusal):
    assert message in refusal(save("a.jsonl", text))


def test_brackets_in_json_text_are_no_nesting(save, facts):
    assert facts(save("a.jsonl", '{"id": 1, "x": "\\"' + "[" * 500 + '"}')) == [("1", "x", '"' + "[" * 500)]


def test_json_keys_are_one_column_in_any_case(save, facts):
    expected = [("1", "name", "a"), ("2", "name", "b")]
    assert facts(save("a.jsonl", '{"id": 1, "Name": "a"}\n{"ID": 2, "name": "b"}')) == expected
    assert facts(save("b.jsonl", '{"ID": 2, "name": "b"}\n{"id": 1, "Name": "a"}')) == expected


def test_a_json_file_may_wrap_its_records_or_list_them_by_line(save, facts):
    assert facts(save("a.json", '{\n "count": 1,\n "data": [\n  {"id": 1, "x": "a"}\n ]\n}')) == [("1", "x", "a")]
    assert len(facts(save("b.json", '{"id": 1, "x": "a"}\r\n{"id": 2, "x": "b"}\r\n'))) == 2
