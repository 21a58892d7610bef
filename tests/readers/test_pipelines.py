"""Standard input, Arrow, folders of Parquet files, and summaries as JSON."""

import io
import json
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import samewise
from samewise import InputError
from samewise.apps import demo

SAMPLES = Path(demo.__file__).parent / "samples"
SHOP, SUPPLIER = SAMPLES / "shop.csv", SAMPLES / "supplier.csv"
PEOPLE = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "name": ["Ann Lee", "Ann Lee", "Bo"],
        "born": [date(1980, 3, 14), date(1980, 3, 14), None],
        "zip": ["00501", "00501", "12345"],
        "year": [2023, 2023, None],
        "city": ["a/b=c", "a/b=c", "Köln"],
    }
)


@pytest.fixture
def pipe(monkeypatch):
    return lambda raw: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))


@pytest.mark.parametrize("kind", ["csv", "json", "ndjson", "parquet", "ipc", "ipc_stream", "excel"])
def test_a_table_on_standard_input(kind, pipe):
    getattr(PEOPLE, f"write_{kind}")(raw := io.BytesIO())
    pipe(raw.getvalue())
    graph = samewise.read_graph("-")
    assert graph.name == "standard input"
    assert graph.attributes.equals(samewise.read_graph(PEOPLE).attributes)


@pytest.mark.parametrize("name", ["atlas.ttl", "gazetteer.nt"])
def test_a_graph_on_standard_input(name, pipe):
    pipe((SAMPLES / name).read_bytes())
    assert samewise.read_graph("-").relations.equals(samewise.read_graph(SAMPLES / name).relations)


def test_commands_can_be_chained(pipe, run):
    pipe(SUPPLIER.read_bytes())
    links = run("align", SHOP, "-", "-o", "-").out
    assert links == run("align", SHOP, SUPPLIER).out
    pipe(links.encode())
    assert "Matched pairs: 2" in run("join", SHOP, SUPPLIER, "-").err
    pipe(b"")
    assert "standard input: the file is empty" in run("dedupe", "-").err


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    with Path(own := shutil.copy(SHOP, tmp_path)).open() as stream:
        command = [sys.executable, "-m", "samewise", "dedupe", "-", "-o", own]
        assert "is an input" in subprocess.run(command, stdin=stream, capture_output=True, text=True).stderr


def test_arrow_in_and_out_keeps_types(tmp_path):
    table = PEOPLE.to_arrow()
    pyarrow.feather.write_feather(table, tmp_path / "people.feather")
    expected = samewise.dedupe(PEOPLE).records
    for source in (table, table.to_reader(), duckdb.from_arrow(table), tmp_path / "people.feather"):
        samewise.dedupe(source).write(tmp_path / "out.arrow")
        written = pyarrow.feather.read_table(tmp_path / "out.arrow")
        assert pl.DataFrame(written).equals(expected)
        assert (written["cluster"].type, written["born"].type) == (pa.int64(), pa.date32())
    (tmp_path / "cut.arrow").write_bytes((tmp_path / "out.arrow").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"cut\.arrow: is cut off"):
        samewise.read_graph(tmp_path / "cut.arrow")


def test_a_folder_of_parquet_files_is_one_table(tmp_path, run):
    folder = tmp_path / "people.parquet"
    pyarrow.parquet.write_to_dataset(PEOPLE.to_arrow(), folder, partition_cols=["zip", "year", "city"])
    (folder / "_SUCCESS").touch()
    (folder / "_temporary").mkdir()
    PEOPLE.write_parquet(folder / "_temporary" / "part.parquet")
    typed = samewise.read_graph(folder).table.typed
    assert (typed.rows(), typed.schema) == (PEOPLE.rows(), PEOPLE.schema)
    assert "is an input" in run("dedupe", folder, "-o", next(folder.glob("zip*/*/*/*.parquet"))).err
    assert "would be read the next time" in run("dedupe", folder, "-o", folder / "out.parquet").err
    pl.DataFrame({"id": [4], "phone": ["555"]}).write_parquet(folder / "later.parquet")
    assert samewise.read_graph(folder).table.cells["phone"].to_list() == [None, None, None, "555"]
    (folder / "_delta_log").mkdir()
    assert "deleted rows" in run("dedupe", folder).err


def test_the_summary_as_json_says_what_the_text_says(tmp_path, run):
    plain, done = run("align", SHOP, SUPPLIER), run("align", SHOP, SUPPLIER, "--json")
    summary = json.loads(done.err)
    assert (done.out, summary["messages"]) == (plain.out, plain.err.splitlines())
    assert summary["matches"] == plain.out.count("\tmatch\t")
    for side in ("left", "right"):
        assert "{matched} matched, {to_review} to review, {unmatched} unmatched".format(**summary[side]) in plain.err
    done = run("align", SHOP, SUPPLIER, "--json", "-o", links := tmp_path / "links.tsv")
    assert (json.loads(done.out), done.err) == (summary, "")
    assert json.loads(run("join", SHOP, SUPPLIER, links, "--json").err)["left_alone"] == 30 - summary["matches"]
    PEOPLE.write_csv(tmp_path / "people.csv")
    clusters = json.loads(run("dedupe", tmp_path / "people.csv", "--json").err)
    assert (clusters["records"], clusters["entities"], clusters["duplicates"]) == (3, 2, 2)


def test_json_keeps_the_exit_status_and_the_errors(tmp_path, run):
    catalog = "--catalog", tmp_path / "catalog", "--json"
    assert json.loads(run("cve", "index", SAMPLES / "vulns" / "nvd.jsonl", *catalog).out)["cves"] == 14
    (tmp_path / "broken.json").write_text('{"id": ')
    done = run("cve", "match", SAMPLES / "vulns" / "reports", tmp_path / "broken.json", *catalog)
    assert (done.code, json.loads(done.err)["unreadable"]) == (3, 1)
    done = run("dedupe", tmp_path / "none.csv", "--json", "-o", tmp_path / "out.csv")
    assert (done.code, done.out, "no such file" in done.err) == (2, "", True)
