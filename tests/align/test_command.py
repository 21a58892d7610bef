import csv
import io
import os
import pty
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest


def test_links_go_to_standard_output_and_the_summary_to_standard_error(run, products):
    done = run("align", *products)
    rows = list(csv.DictReader(io.StringIO(done.out), delimiter="\t"))
    assert done.code == 0
    assert list(rows[0])[:5] == ["left", "right", "rank", "confidence", "decision"]
    assert (rows[0]["left"], rows[0]["right"], rows[0]["decision"]) == ("001", "A-45405", "match")
    assert "weight_g ‘1150’" in rows[0]["evidence"]
    assert "24 matched, 2 to review, 4 unmatched" in done.err
    assert "expected to be wrong" in done.err
    assert "rested on " in done.err and "name=Description" in done.err


def test_explain_gives_the_pair_and_the_runner_up_in_the_users_words(run, products):
    first, runner_up = run("explain", *products, "001").out.split("Runner-up:")
    assert "Brennwell  /  BRENNWELL" in first
    assert "1150  /  940" in runner_up
    assert "A-45405 leads A-42571" in runner_up


def test_explain_names_shared_and_differing_neighbours(run, places):
    text = run("explain", *places, "https://atlas.example/place/Chile", "https://gazetteer.example/id/698646").out
    assert "different neighbours capital=seatOf (inverse): Santiago  /  Buenos Aires" in text
    assert "same neighbour" in run("explain", *places, "https://atlas.example/place/Argentina").out


@pytest.mark.parametrize(
    ("seeds", "words"),
    [
        ("left\tright\n001\tA-45405\n999\tA-45405\n", ["seeds.tsv, line 3", "no entity '999'"]),
        ("", ["seeds.tsv", "empty"]),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_the_old_output(run, products, tmp_path, seeds, words):
    (tmp_path / "seeds.tsv").write_text(seeds)
    (output := tmp_path / "links.tsv").write_text("old")
    done = run("align", *products, "--seeds", tmp_path / "seeds.tsv", "-o", output)
    assert done.code == 2
    assert len(done.err.splitlines()) == 1
    assert all(word in done.err for word in words)
    assert output.read_text() == "old"


def test_explain_refuses_an_unknown_id(run, products):
    done = run("explain", *products, "1")
    assert done.code == 2
    assert "no entity '1'" in done.err


def test_an_input_is_never_overwritten(run, products, tmp_path):
    (left := tmp_path / "left.csv").write_bytes(products[0].read_bytes())
    assert run("align", left, products[1], "-o", left).code == 2
    assert run("join", left, products[1], products[0].with_name("products-gold.tsv"), "-o", left).code == 2
    for command in ("match", "merge", "audit"):
        assert "would be overwritten" in run("cve", command, left, "--catalog", tmp_path, "-o", left).err
    assert left.read_bytes() == products[0].read_bytes()


@pytest.mark.parametrize("words", [[], ["align"], ["cve", "match"], ["reproduce"]])
def test_help_imports_no_numeric_library(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "samewise", *words, "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Usage:" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "polars", "pandas", "torch"}


def test_a_terminal_shows_progress(products, tmp_path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "samewise", "align", *products, "-o", tmp_path / "links.tsv"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):  # how Linux reports the end of a terminal's output
            while block := os.read(screen, 4096):
                shown += block
    os.close(screen)
    assert b"Matching" in shown
    assert b"Matches: 24" in shown


def test_version(run):
    assert run("--version").out == f"samewise {version('samewise')}\n"
