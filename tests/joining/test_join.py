import csv
import io
from importlib.resources import files

import pandas as pd
import polars as pl
import pyoxigraph
import pytest

from samewise.core.alignment import LINK_SCHEMA, Alignment
from samewise.core.errors import InputError
from samewise.io.readers import read_graph
from samewise.pipeline.joining import join

SAMPLES = files("samewise") / "apps" / "demo" / "samples"
PREFIXES = """
@prefix a: <http://a.example/> . @prefix b: <http://b.example/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
FILES = {
    "left.csv": "id,name,price\n10,Kettle,1.50\n9,=SUM(A1),-5\n007,Mug,\n",
    "right.csv": "Name;id;confidence\nKETTLE;9;high\nCup;x;\nSum;y;low\n",
    "links.tsv": "left\tright\trank\tconfidence\tdecision\n"
    "007\tx\t1\t0.4\treview\n10\t9\t1\t0.99\tmatch\n9\ty\t1\t0.75\tmatch\n9\tx\t2\t0.1\tno\n",
    "left.ttl": PREFIXES
    + 'a:1 a a:City ; a:name "Köln"@de, "Cologne"@en ; a:at _:p . _:p a:lat 50.90 . a:2 a:near a:1 .',
    "right.ttl": PREFIXES + r'b:x b:note "say \"hi\"\\\n\u0007" ; b:at _:p . _:p b:lon 7 . b:y a _:p ; b:in b:x .',
    "same.ttl": PREFIXES + "a:1 owl:sameAs b:x .",
}
MERGED = r"""
a:1 a a:City ; a:name "Köln"@de, "Cologne"@en ; a:at [ a:lat 50.90 ] ;
    owl:sameAs b:x ; b:note "say \"hi\"\\\n\u0007" ; b:at _:other .
_:other b:lon 7 . a:2 a:near a:1 . b:y a _:other ; b:in a:1 .
"""
TABLES = ("left.csv", "right.csv", "links.tsv")
GRAPHS = ("left.ttl", "right.ttl", "same.ttl")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def statements(turtle):
    dataset = pyoxigraph.Dataset(pyoxigraph.parse(PREFIXES + turtle, pyoxigraph.RdfFormat.TURTLE))
    dataset.canonicalize(pyoxigraph.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def test_tables_keep_their_text_their_column_order_and_every_row(run, folder):
    outcome = run("join", *TABLES, "-o", "joined.csv")
    assert (folder / "joined.csv").read_text().splitlines() == [
        "id_left,name_left,price,Name_right,id_right,confidence_right,confidence",
        "007,Mug,,,,,",
        "9,'=SUM(A1),-5,Sum,y,low,0.7500",
        "10,Kettle,1.50,KETTLE,9,high,0.9900",
        ",,,Cup,x,,",
    ]
    assert "Matched pairs: 2." in outcome.err
    assert "right.csv: 1, kept" in outcome.err


@pytest.mark.parametrize(
    ("how", "ids", "note"), [("inner", ["9", "10"], "left out"), ("left", ["007", "9", "10"], "kept")]
)
def test_rows_that_are_left_out_are_counted(run, how, ids, note):
    outcome = run("join", *TABLES, "--how", how)
    assert [row["id_left"] for row in csv.DictReader(io.StringIO(outcome.out), delimiter="\t")] == ids
    assert f"left.csv: 1, {note}" in outcome.err
    assert "right.csv: 1, left out" in outcome.err


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_a_joined_table_reads_back_unchanged(ending):
    joined = join(*TABLES, how="left")
    joined.write(f"joined{ending}")
    back = join(f"joined{ending}", "right.csv", [], left_id="id_left", how="left").table
    assert [row[:5] for row in back.rows()] == [row[:5] for row in joined.table.rows()]


def test_frames_graphs_and_alignments_give_the_same_table():
    rows = [("10", "9", 1, 0.99, "match", None, None, None), ("9", "y", 1, 0.75, "match", None, None, None)]
    alignment = Alignment(pl.DataFrame(rows, LINK_SCHEMA, orient="row"), "left", "right")
    left, right = pd.read_csv("left.csv", dtype=str)[::-1], read_graph("right.csv", side="right")
    assert join(left, right, alignment).table.equals(join(*TABLES).table)


def test_rows_without_ids_are_found_by_their_content():
    left = pl.DataFrame({"name": ["Mug", "Pan", "Mug"], "makers": [["Z", "A"], ["B"], ["Z", "A"]]})
    everything = [(row, "x") for row in read_graph(left, side="left").ids]
    table = join(left, "right.csv", everything * 2, how="inner").table
    expected = [("Mug", ["Z", "A"], "Cup"), ("Mug", ["Z", "A"], "Cup"), ("Pan", ["B"], "Cup")]
    assert sorted(row[:3] for row in table.rows()) == expected


def test_a_name_that_is_taken_is_never_overwritten():
    left = pl.DataFrame({"id": ["1"], "id_left": ["a"], "Confidence": ["b"]})
    assert join(left, pl.DataFrame({"id": ["2"]}), [("1", "2")]).table.rows() == [("1", "a", "b", "2", None)]


@pytest.mark.parametrize("output", ["merged.nt", "merged.ttl", None])
def test_graphs_are_fused_under_the_left_id(run, folder, output):
    outcome = run("join", *GRAPHS, *(["-o", output] if output else []))
    assert statements((folder / output).read_text(encoding="utf-8") if output else outcome.out) == statements(MERGED)


def test_each_left_partner_gets_the_statements_and_the_surest_gets_the_references(folder):
    (folder / "left.ttl").write_text(PREFIXES + "a:1 a a:City . a:2 a a:City .")
    (folder / "right.ttl").write_text(PREFIXES + "b:x b:size 7 . b:y b:in b:x .")
    links = {
        "left": ["http://a.example/1", "http://a.example/2"],
        "right": "http://b.example/x",
        "confidence": [0.6, 0.9],
    }
    join("left.ttl", "right.ttl", pl.DataFrame(links)).write("merged.nt")
    expected = "a:1 a a:City ; b:size 7 ; owl:sameAs b:x . a:2 a a:City ; b:size 7 ; owl:sameAs b:x . b:y b:in a:2 ."
    assert statements((folder / "merged.nt").read_text()) == statements(expected)


def test_a_table_with_a_graph_gives_a_table():
    table = join("left.csv", "left.ttl", [("10", "http://a.example/1")], how="inner").table
    assert table.to_dicts() == [
        {"id_left": "10", "name_left": "Kettle", "price": "1.50", "id_right": "http://a.example/1"}
        | {"at": "_:p", "name_right": ["Cologne", "Köln"], "type": "http://a.example/City", "confidence": None}
    ]


def test_tables_give_a_graph_in_which_equal_row_ids_stay_apart(folder):
    left, right = (
        pl.DataFrame({"id": ["1", "2"], "full name": ["Mug", None]}),
        pl.DataFrame({"id": ["1"], "n": ["Cup"]}),
    )
    join(left, right, [("2", "1")]).write("merged.ttl")
    expected = """@prefix s: <urn:samewise:> .
        s:left:1 a s:left-row ; s:left-term:full%20name "Mug" .
        s:left:2 a s:left-row, s:right-row ; s:right-term:n "Cup" ; owl:sameAs s:right:1 ."""
    assert statements((folder / "merged.ttl").read_text()) == statements(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("right.csv", "left.csv", "links.tsv"), "The sides are swapped"),
        ((*TABLES, "--left-id", "name"), "taken from the column 'name': pass the --left-id"),
        (("left.csv", "left.csv", "links.tsv"), "links.tsv, line 4: the right id 'y' names nothing in left.csv"),
        ((*GRAPHS, "--how", "inner"), "a merged graph keeps every entity"),
        (("left.csv", "right.csv", "absent.tsv"), "absent.tsv: there is no such file"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_the_old_output(run, folder, arguments, message):
    (folder / "old.nt").write_text("old")
    outcome = run("join", *arguments, "-o", "old.nt")
    assert (outcome.code, (folder / "old.nt").read_text()) == (2, "old")
    assert message in outcome.err


def test_the_output_and_the_options_are_checked_before_anything_is_read(run):
    assert "cannot be written as .xml" in run("join", "a.csv", "b.csv", "c.tsv", "-o", "joined.xml").err
    with pytest.raises(InputError, match="outer, left, inner"):
        join("a.csv", "b.csv", "c.tsv", how="right")


@pytest.mark.parametrize(
    ("names", "pairs"),
    [(("shop.csv", "supplier.csv", "products-gold.tsv"), 26), (("atlas.ttl", "gazetteer.nt", "places-gold.tsv"), 31)],
)
def test_the_demos_gold_fits_its_samples_and_leaves_four_a_side(run, names, pairs):
    outcome = run("join", *(SAMPLES / name for name in names))
    assert f"Matched pairs: {pairs}." in outcome.err
    assert outcome.err.count(": 4, kept") == 2


def test_a_graph_with_very_many_properties_becomes_a_wide_table(folder):
    (folder / "wide.ttl").write_text(PREFIXES + "".join(f"b:x b:p{n} {n} ." for n in range(1100)))
    joined = join("left.ttl", "wide.ttl", "same.ttl", how="inner")
    joined.write("joined.xlsx")
    assert pl.read_excel("joined.xlsx")["p1099"].to_list() == [1099]
