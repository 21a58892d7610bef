import bz2
import csv
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samewise.io.readers import read_graph
from samewise.io.readers.streams import MAX_CELL_CHARACTERS
from samewise.io.readers.tables import read_table

CLEAN = 'id,name,city,debt\n007,José Müller,Köln,1\n008,"Lee, Ann",,2\n009,Bob,York,3\n'
FACTS = [
    ("007", "city", "Köln"),
    ("007", "debt", "1"),
    ("007", "name", "José Müller"),
    ("008", "debt", "2"),
    ("008", "name", "Lee, Ann"),
    ("009", "city", "York"),
    ("009", "debt", "3"),
    ("009", "name", "Bob"),
]


def separated_by(separator):
    return CLEAN.replace(",", separator).replace(f"Lee{separator}", "Lee,")


SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "bars": separated_by("|"),
    "space after the separator": separated_by(", "),
    "sep line": "sep=:\n" + separated_by(":"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "title": "Our customers\n" + CLEAN,
    "title with a comma": "Customers, all of them\n" + separated_by(";"),
    "padded title": "Our customers,,,\n,,,\n" + CLEAN,
    "labelled notes": "Exported:,2024-01-31,,\nBy:,Accounts,,\n" + CLEAN,
    "comment": "# made on Monday, by hand, in a hurry\n" + CLEAN,
    "groups above the header": "Person,,Account,\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",,\n").replace("debt,,", "debt"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "header repeated": CLEAN.replace("009", "id,name,city,debt\n009"),
    "units": CLEAN.replace("debt\n", "debt\n,,,EUR\n"),
    "totals": CLEAN + "Total,,,6\n",
    "remark below": CLEAN + "\nSource: our own books",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_as_people_save_it_reads_as_the_clean_one(form, save, facts):
    path = save("people.csv", SAME_TABLE[form])
    assert facts(path) == FACTS
    assert read_graph(path, side="left").table.columns == ("id", "name", "city", "debt")


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files_are_read_and_damaged_ones_refused(suffix, module, save, facts, refusal):
    packed = module.compress(CLEAN.encode())
    assert facts(save(f"a.CSV{suffix}", packed)) == FACTS
    assert "cut off" in refusal(save(f"b.csv{suffix}", packed[:-12]))
    assert "damaged" in refusal(save(f"c.csv{suffix}", CLEAN))


def test_decimal_commas_do_not_pass_for_separators(save, facts):
    assert facts(save("a.csv", "id;price\na;1,5\nb;2,5\n")) == [("a", "price", "1,5"), ("b", "price", "2,5")]


def test_one_column_is_not_split_at_stray_separators(save, facts):
    values = {value for *_, value in facts(save("a.csv", "place\nRome; Italy\nOslo\nBern\n"))}
    assert values == {"Rome; Italy", "Oslo", "Bern"}


def test_rows_that_only_look_like_footers_stay(save):
    assert len(read_graph(save("a.csv", "name,founded\nShell,1907\nBP,1909\nTotal,1924\n"), side="left")) == 3
    assert len(read_graph(save("b.csv", "name,a,b\nAnn Lee,1,2\nBob Roe,,\n\nCy Poe,,\n"), side="left")) == 3


def test_a_sparse_first_record_is_no_row_of_units(save):
    assert len(read_graph(save("a.csv", "name,age,size\nAnn,,\nBob,30,2\nCy,40,3\n"), side="left")) == 3


def test_blank_and_repeated_column_names_become_distinct(save):
    table = read_table(save("a.csv", "id,phone,,Phone,phone 2\na,1,2,3,4\n"))
    assert table.cells.columns == ["id", "phone", "column 3", "Phone 3", "phone 2"]


def test_column_names_are_never_patterns(save, facts):
    assert facts(save("a.csv", "id,*,^a.*$\nx,1,'=2\n")) == [("x", "*", "1"), ("x", "^a.*$", "=2")]
    assert [fact[1:] for fact in facts(save("b.csv", "*,^a.*$\nx,2\n"))] == [("*", "x"), ("^a.*$", "2")]


def test_short_rows_lack_their_last_cells(save, facts):
    assert facts(save("a.csv", "id,a,b\nx,1\ny,2,3\nz,4")) == [
        ("x", "a", "1"),
        ("y", "a", "2"),
        ("y", "b", "3"),
        ("z", "a", "4"),
    ]


def test_stray_quotes_stay_within_their_row(save, facts):
    path = save("a.tsv", 'id\tname\na\t"Weird Al" Yankovic\nb\t12" vinyl\n')
    assert facts(path) == [("a", "name", "Weird Al Yankovic"), ("b", "name", '12" vinyl')]


def test_guarded_formulas_come_back_bare(save, facts):
    assert facts(save("a.csv", "id,note\n'=a,'@home\n-7,'tis\n")) == [("-7", "note", "'tis"), ("=a", "note", "@home")]


def test_lines_count_titles_empty_rows_and_breaks_in_cells(save):
    table = read_table(save("a.csv", 'Title\n\nid,note\na,"one\ntwo"\n\nb,x\n'))
    assert table.lines.to_list() == [4, 7]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["José", "“Zoë” – l’été…", "ÉÈÊ ß ½ © ®", "ÆØÅæøå", "74 °C ±3 €", "\x1b[32mJosé"])
def test_accents_in_a_short_file(name, encoding, save, facts):
    assert facts(save("a.csv", f"id,name\na,{name}\n".encode(encoding))) == [("a", "name", name)]


def test_another_script_is_not_taken_for_accents(save, refusal):
    assert "--encoding" in refusal(save("a.csv", "id,name\n1,Иван Петров\n2,Анна\n".encode("cp1251")))


def test_encoding_overrules_the_guess(save, facts, refusal):
    path = save("a.csv", "id,name\na,東京\n".encode("shift_jis"))
    assert facts(path, encoding="shift_jis") == [("a", "name", "東京")]
    assert "line 2: the text is not valid utf-8" in refusal(path, encoding="utf-8")
    assert "no encoding 'base64'" in refusal(path, encoding="base64")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.csv: the file is empty"),
        (" \n,,\n", "the file is empty"),
        ("id,name\n", "has no rows"),
        ('id,name\na,x\nb,"cut o', "line 3: a quote in this row is not closed"),
        ('id,name\na,"open\nb,"closed"\nc,x\n', "line 2: a quote in this row is not closed"),
        ("id,name,city\na,x,y\nb,x", "line 3: the file is cut off"),
        ("id,name\na,x\nb,Lee, Ann\nc,y\n", "line 3: this row has 3 cells"),
        ("name,city\nAnn,Rome\n\nLee, Bob,Oslo\nCy,Bern\n", "line 4: this row has 3 cells"),
        ("name\nLee,Ann\nRoe,Bob\n", "line 2: this row has 2 cells"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0), "extension"),
        ("a," * 20_000 + "\n", "more than 16,384 columns"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_are_named_with_their_place(content, message, save, refusal):
    assert message in refusal(save("a.csv", content))


def test_paths_that_cannot_be_read(tmp_path, save, refusal):
    assert "no such file" in refusal(tmp_path / "absent.csv")
    assert "no such file" in refusal(tmp_path / "absent.dat")
    assert "the extension .pdf" in refusal(save("a.pdf", CLEAN))
    assert "is a folder with none of" in refusal(tmp_path)


def test_a_huge_cell_is_read_up_to_the_limit(save, facts, refusal):
    assert facts(save("a.csv", f"text;id\n{'x' * 2**20};a\n")) == [("a", "text", "x" * 2**20)]
    message = refusal(save("b.csv", f"id,text\na,{'x' * (MAX_CELL_CHARACTERS + 1)}\n"))
    assert "line 2: a value is longer" in message and "quote" not in message


def test_a_file_that_unpacks_beyond_reason_is_refused(save, refusal):
    assert "500 times its size" in refusal(save("a.csv.gz", gzip.compress(b"a" * 2**20) * 200))


CELLS = st.text('ab ,;|\t"\n\r', max_size=6).map(lambda text: f"x{text}é")


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator):
    path, rows = tmp_path_factory.mktemp("csv") / "a.csv", [(str(n), *row) for n, row in enumerate(rows)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "a", "b", "c"), *rows])
    assert read_table(path).cells.rows() == rows
