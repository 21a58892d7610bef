"""Every line of a table is a record, the header, or named in the summary."""

import csv
import io
import re

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import samewise
from samewise import vulns
from samewise.io.readers.tables import read_table

PEOPLE = "John Smith,js@example.com,Boston\nWei Chen,wc@example.com,Seattle\nJohn Smith,js@example.com,Boston\n"
NAMED = "name,email,city\n" + PEOPLE
COLUMNS = "name email city"
OIL = "name,stations\nShell,10\nBP,20\n"
UNNAMED = "column_1 column_2 column_3"

# The text, the columns, the number of records, and what the summary says.
TABLES = {
    "unnamed columns": ("name,email,,\n" + PEOPLE.replace("\n", ",vip\n"), "name email column_3 column_4", 3, ""),
    "one named column": ("name,,\n" + PEOPLE, "name column_2 column_3", 3, ""),
    "properties as names": (
        "key,http://e.org/a,http://e.org/b\nk,Ann,Rome\n",
        "key http://e.org/a http://e.org/b",
        1,
        "",
    ),
    "years as names": ("Firm,2019,2020\nAcme,1,2\nGlobex,3,4\n", "Firm 2019 2020", 2, "taken as the header"),
    "no header": (PEOPLE, UNNAMED, 3, "line 1 reads as a record"),
    "no header above ids": ("1,Ann,Rome\n2,Bob,Oslo\n", UNNAMED, 2, "line 1 reads as a record"),
    "no header but a title": ("Our customers\n\n" + PEOPLE, UNNAMED, 3, "line 1 (above the table)"),
    "no header and a bare first row": ("Ada Obi,,\n" + PEOPLE, UNNAMED, 4, "line 1 reads as a record"),
    "perhaps no header": ("Ann,Rome\nBob,Oslo\n", "Ann Rome", 1, "line 1 (Ann, Rome) was taken as the header"),
    "list with some commas": ("company\nAcme Ltd\nAcme, Inc.\nGlobex\nInitech, LLC\nHooli\n", "company", 5, ""),
    "list with commas only": ("name\nLee, Ann\nRoe, Bob\n", "name", 2, ""),
    "list of addresses": ("Anschrift\nFlat B, High Street\n12 Main St, Leeds\n", "Anschrift", 2, "taken as the header"),
    "list below a title": ("Our customers\n\nname\nAnn\nBob\n", "name", 2, "line 1 (above the table); line 2 (empty)"),
    "list that ends like a remark": ("title\nHeat\nNotes: a memoir\n", "title", 2, ""),
    "spaced table below a title": ("Customers\nname, city\nAnn, Rome\n", "name city", 1, "line 1 (above the table)"),
    "bare last record": (NAMED + "\nAda Obi,,\n", COLUMNS, 4, "skipped line 5 (empty)."),
    "remarks": (NAMED + "Source: CRM, 2024\nPrinted on Monday\n", COLUMNS, 3, "lines 5-6 (a remark below the table)"),
    "header again": (NAMED + "\ufeff" + NAMED, COLUMNS, 6, "line 5 (the header again)"),
    "units": (OIL.replace("\n", "\n,(1000s)\n", 1), "name stations", 2, "line 2 (units)"),
    "words above numbers": (OIL.replace("\n", "\n,unknown\n", 1), "name stations", 3, ""),
    "totals": (OIL + "Total,30\n", "name stations", 2, "line 4 (totals)"),
    "totals in German": ("name;sum\nA;1.000,50\nB;2.000,25\nSumme;3.000,75\n", "name sum", 2, "line 4 (totals)"),
    "a count": (NAMED + "Total,3,\n", COLUMNS, 3, "line 5 (totals)"),
    "Total, the company": (OIL + "Total,15\n", "name stations", 3, ""),
    "Total, from France": (
        "name,country,stations\nShell,NL,10\nBP,UK,20\nTotal,FR,30\n",
        "name country stations",
        3,
        "",
    ),
    "stray quotes": ('id,name,n\n1,"Big,27\n2,Small,19\n3,Cable 5",2\n4,Mouse,1\n', "id name n", 4, "span lines 2-4"),
    "ditto marks": ('name\tcity\nJo\tRome\nWei\t"\nAda\t"\n', "name city", 3, "span lines 3-4"),
    "stray quotes in a list": ('name\n"Big\nSmall\nCable 5"\nMouse\n', "name", 2, "a quoted cell from line 2 spans"),
    "an address": ('name,address,zip\nAnn,"12 Main St, Apt 4\nSalem, OR",x\nBob,y,z\n', "name address zip", 2, ""),
    "a note with a tight comma": ('name,note\nAnn,"red\ngreen,blue"\n', "name note", 1, "a quoted cell from line 2"),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_row_in_doubt_is_kept_and_any_other_is_named(form, save):
    text, columns, records, note = TABLES[form]
    graph = samewise.read_graph(save("a.csv", text))
    assert (" ".join(name.replace(" ", "_") for name in graph.table.columns), len(graph)) == (columns, records)
    assert note in " ".join(graph.notes) if note else graph.notes == ()


def test_names_are_no_ids_where_there_is_no_header(save):
    assert samewise.read_graph(save("a.csv", "Ann,a@x.org\nBob,b@x.org\n")).table.id_column is None
    assert samewise.read_graph(save("b.csv", "A1,a@x.org\nA2,b@x.org\n")).ids.to_list() == ["A1", "A2"]


def test_every_command_names_the_lines(save, run):
    table = save("a.csv", "Our customers\nid,name\n1,Ann Lee\n2,Bob Roe\n")
    links = save("links.csv", "Checked pairs\nleft,right\n1,1\n")
    for command in ("align", table, table, "--seeds", links), ("join", table, table, links), ("dedupe", table):
        summary = run(*command).err
        assert summary.count("a.csv: skipped line 1 (above the table).") == 1
        assert ("links.csv: skipped line 1" in summary) == (links in command)
    assert "links.csv: skipped line 1" in run("evaluate", links, links).err
    assert "skipped row 2 (empty)" in str(samewise.dedupe(pl.DataFrame({"name": ["Ann", None, "Bob"]})))


def named_lines(notes):
    """As a user would count them in the summary."""
    skipped = " ".join(note for note in notes if ": skipped " in note)
    spans = [span for found in re.findall(r"(?:line|row)s? ([\d, -]+) \(", skipped) for span in found.split(", ")]
    return [line for span in spans for line in range(int(span.split("-")[0]), int(span.split("-")[-1]) + 1)]


WORDS = ["Ann Lee", "Acme, Inc.", "Total", "kg", "7", "14", "a@x.org", "name", "Note: x", '5" nail', "a\nb", "x;y", ""]
ODD_ROWS = [[], [""] * 3, ["Our list"], ["Total", "21", ""], ["", "kg", ""], ["Source: us"], ["id", "title", "cve"]]
ROWS = st.lists(st.lists(st.sampled_from(WORDS), min_size=3, max_size=3) | st.sampled_from(ODD_ROWS), max_size=12)


def saved(folder, rows, kind):
    """The file, and the line on which each row starts."""
    if kind == "xlsx":
        with xlsxwriter.Workbook(folder / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return folder / "a.xlsx", list(range(1, len(rows) + 1))
    text, lines = io.StringIO(newline=""), []
    for row in rows:
        lines.append(text.getvalue().count("\n") + 1)
        csv.writer(text, delimiter=kind).writerow(row)
    (folder / "a.csv").write_bytes(text.getvalue().encode())
    return folder / "a.csv", lines


@settings(max_examples=150)
@given(ROWS, ROWS, st.sampled_from([",", ";", "\t", "xlsx"]))
def test_records_and_named_lines_are_all_of_a_tables_rows(tmp_path_factory, above, below, kind):
    rows = [*above[:2], ["id", "title", "cve"], *below, ["T1", "Overflow", "none"]]
    path, lines = saved(tmp_path_factory.mktemp("rows"), rows, kind)

    table = read_table(path)
    accounted = [*table.lines, *named_lines(table.notes)]
    assert len(accounted) == len(set(accounted)) == len(rows) - table.has_header
    assert set(accounted) <= set(lines)
    cells = {line: [cell for cell in row if cell] for line, row in zip(lines, rows, strict=True)}
    assert [list(filter(None, row)) for row in table.cells.rows()] == [cells[line] for line in table.lines]

    reading = vulns.read_reports(path)
    assert reading.records + len(reading.problems) + len(named_lines(reading.warnings)) == len(rows) - 1
