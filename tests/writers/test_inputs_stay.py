import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import samewise
from samewise import InputError, vulns
from samewise.apps.demo import save_samples


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    save_samples(folder := tmp_path_factory.mktemp("inputs") / "samples")
    shutil.move(folder / "vulns" / "reports", folder)
    vulns.index(folder / "vulns" / "nvd.jsonl", folder / "catalog")
    with xlsxwriter.Workbook(folder / "book.xlsx") as book:
        for name in ("shop", "supplier"):
            pl.read_csv(folder / f"{name}.csv", infer_schema=False).write_excel(book, name)
    (folder / "verdicts.tsv").write_text("left\tright\tverdict\n")
    (folder / "cves.csv").write_text("CVE-2099-1001\n")
    (folder / "ranker.json").write_text("{}")
    (folder / "split").mkdir()
    shutil.copy(folder / "products-gold.tsv", folder / "split" / "test.tsv")
    return folder


@pytest.fixture
def here(prepared, tmp_path, monkeypatch):
    """A copy of the samples, in which no file may change."""
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "samples"))
    os.link("shop.csv", "hard.csv")
    Path("soft.csv").symlink_to("shop.csv")
    Path("page.html").symlink_to("supplier.csv")
    Path("door").symlink_to("reports")
    Path("reports/linked.csv").symlink_to(shutil.copy("reports/tickets.csv", tmp_path / "samples" / "outside.csv"))
    folder = Path.cwd()

    def contents():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    before = contents()
    yield folder
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "align shop.csv supplier.csv -o ./split/../shop.csv",
        "align shop.csv supplier.csv -o hard.csv",
        "align soft.csv supplier.csv -o shop.csv",
        "align shop.csv supplier.csv --report page.html",
        "align shop.csv supplier.csv --seeds products-gold.tsv -o products-gold.tsv",
        "align shop.csv supplier.csv --decisions verdicts.tsv -o verdicts.tsv",
        "align book.xlsx#shop supplier.csv -o book.xlsx",
        "dedupe book.xlsx#shop -o book.xlsx",
        "dedupe shop.csv -o soft.csv",
        "join book.xlsx#shop book.xlsx#supplier products-gold.tsv -o book.xlsx",
        "join shop.csv supplier.csv products-gold.tsv -o products-gold.tsv",
        "review shop.csv supplier.csv --decisions hard.csv",
        "split shop.csv supplier.csv split/test.tsv",
        "cve match reports --catalog catalog -o reports/tickets.csv",
        "cve merge reports --catalog catalog -o door/tickets.csv",
        "cve merge reports --catalog catalog -o outside.csv",
        "cve merge reports --catalog catalog --exclude cves.csv -o cves.csv",
        "cve audit reports --catalog catalog -o reports/scan.csv",
        "cve train reports --catalog catalog -o catalog/catalog.json",
        "cve train reports --catalog catalog --links ranker.json -o ranker.json",
        "cve merge reports --catalog catalog -o catalog/samewise-cves-1/2099.parquet",
    ],
)
def test_no_command_overwrites_what_it_reads(here, run, command):
    done = run(*command.split())
    assert (done.code, "is an input, and would be overwritten" in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    "command",
    [
        "merge reports -o reports/flaws.csv",
        "merge . -o flaws.csv",
        "match door -o reports/links.tsv",
        "match reports --work reports/work",
        "graph reports -o door/graph.nt",
        "review reports --decisions reports/verdicts.tsv",
    ],
)
def test_no_command_writes_where_it_would_read_the_next_time(here, run, command):
    done = run("cve", *command.split(), "--catalog", "catalog")
    assert (done.code, "would be read the next time" in done.err) == (2, True), done.err


def test_two_outputs_need_two_names(here, run, tmp_path):
    (tmp_path / "page.html").symlink_to(tmp_path / "links.tsv")
    done = run("align", "shop.csv", "supplier.csv", "-o", tmp_path / "links.tsv", "--report", tmp_path / "page.html")
    assert (done.code, "two outputs" in done.err) == (2, True)


def test_results_know_their_inputs_wherever_the_program_goes(here):
    result = samewise.align(samewise.read_graph("book.xlsx#shop"), "supplier.csv", seeds="products-gold.tsv")
    clusters = samewise.dedupe("soft.csv", decisions="verdicts.tsv")
    joined = samewise.join("shop.csv", "supplier.csv", result)
    reading = vulns.read_reports("reports")
    writers = {
        result.write: ["book.xlsx", "products-gold.tsv"],
        result.write_report: ["page.html"],
        clusters.write: ["hard.csv", "verdicts.tsv"],
        joined.write: ["shop.csv", "products-gold.tsv"],
        vulns.match(reading, "catalog", exclude="cves.csv").write: ["cves.csv", "reports/new.csv"],
        vulns.match(reading.reports, "catalog").write: ["reports/scan.csv"],
        vulns.audit("reports", "catalog", decisions="verdicts.tsv").write: ["verdicts.tsv", "outside.csv"],
        vulns.merge("reports", "catalog", decisions="verdicts.tsv").write: ["reports/tickets.csv", "verdicts.tsv"],
        vulns.graph(reading, "catalog").write: ["reports/graph.nt"],
    }
    os.chdir(here.parent)
    for write, names in writers.items():
        for name in names:
            with pytest.raises(InputError, match="is an input"):
                write(here / name)


def test_other_files_beside_the_inputs_are_written_again_and_again(prepared, tmp_path, run):
    shutil.copytree(prepared / "catalog", tmp_path, dirs_exist_ok=True)
    for name in "12":
        (tmp_path / f"attr_triples_{name}").write_text(f"e{name}\tname\tAnn Lee\n")
    for _ in range(2):
        assert run("align", tmp_path, tmp_path, "-o", tmp_path / "links.tsv").code == 0
        assert run("cve", "match", prepared / "reports", "--catalog", tmp_path, "-o", tmp_path / "cves.tsv").code == 0
    with pytest.raises(InputError, match="is an input"):
        samewise.align(tmp_path, tmp_path).write_report(tmp_path / "attr_triples_2")


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet", "out.tsv"])
def test_a_full_disk_gets_a_message_and_leaves_the_old_file(prepared, tmp_path, name):
    resource = pytest.importorskip("resource")
    (tmp_path / name).write_text("old")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "samewise", "dedupe", prepared / "shop.csv", "-o", tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert f"{name}: cannot be written" in done.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


def test_an_output_has_the_permissions_of_a_new_file_or_of_the_one_it_replaces(prepared, tmp_path):
    clusters, path = samewise.dedupe(prepared / "shop.csv"), tmp_path / "out.csv"
    (tmp_path / "plain").touch()
    clusters.write(path)
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
    path.chmod(0o400)
    clusters.write(path)
    assert path.stat().st_mode & 0o777 == 0o400
