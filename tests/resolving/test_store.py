"""A run is one transaction."""

import lzma
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import polars as pl
import pytest

import samewise
from samewise import InputError
from samewise.io import store as stores

FORMAT_1 = Path(__file__).with_name("store-format-1")


def contents(store):
    with closing(sqlite3.connect(store / "store.sqlite")) as database:
        return sorted(database.iterdump())


def has_bytes(path):
    with suppress(FileNotFoundError):
        return path.stat().st_size > 0


@pytest.mark.parametrize("seed", range(2))
def test_a_kill_leaves_the_last_state_or_the_next(store, files, rows, tmp_path, seed):
    """It falls soon after the first bytes are written. The benchmark has many more, at any moment."""
    batch, last = files(shop=rows("shop", range(50))), contents(store)
    samewise.resolve(batch, store=(whole := shutil.copytree(store, tmp_path / "whole")), append=True)
    command = [sys.executable, "-m", "samewise", "resolve", *batch, "--store", store, "--append"]
    log = store / "store.sqlite-wal"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not has_bytes(log):
            time.sleep(0.0005)
        time.sleep(random.Random(seed).uniform(0, 0.001) * seed)
        process.kill()
    assert contents(store) in (last, contents(whole))
    samewise.resolve(batch, store=store, append=True)
    assert contents(store) == contents(whole)


def test_a_full_disk_leaves_the_last_state(store, files, rows):
    resource = pytest.importorskip("resource")
    state, limit = contents(store), 40_000
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "samewise",
            "resolve",
            *files(shop=rows("shop", range(90))),
            "--store",
            store,
            "--append",
        ],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, done.stdout) == (2, "") and "It is as it was before this run" in done.stderr
    assert contents(store) == state


def test_an_output_that_fails_leaves_the_last_state(store, run, files, rows, tmp_path):
    state = contents(store)
    done = run(
        "resolve",
        *files(shop=rows("shop", [1])),
        "--store",
        store,
        "--append",
        "--golden",
        tmp_path / "golden.csv",
        "--prefer",
        "town=nobody",
    )
    assert done.code == 2 and "there is no source 'nobody'" in done.err
    assert contents(store) == state


def test_a_second_writer_is_refused_and_a_reader_is_not(store, monkeypatch):
    monkeypatch.setattr(stores, "PATIENCE", 0.05)
    with stores.writing(store):
        with pytest.raises(InputError, match="another run is updating this store"):
            samewise.resolve(store=store)
        with stores.reading(store) as reader:
            assert reader.read().records.height == 460


def test_what_is_no_store_is_left_alone(store, tmp_path, three, run):
    with pytest.raises(InputError, match="holds no store"):
        samewise.resolve(store=tmp_path / "mistyped")
    assert not (tmp_path / "mistyped").exists()
    for output in (store / "store.sqlite", f"{store / 'store.sqlite'}#records"):
        assert run("resolve", "--store", store, "-o", output).code == 2
    for pragma, cause in ("user_version = 2", "format 2, not 1"), ("application_id = 0", "no store of samewise"):
        with closing(sqlite3.connect(store / "store.sqlite")) as database:
            database.execute(f"PRAGMA {pragma}")
        with pytest.raises(InputError, match=cause):
            samewise.resolve(three, store=store)
    (store / "store.sqlite").write_text("notes")
    with pytest.raises(InputError, match="damaged, or no store"):
        samewise.resolve(three, store=store)
    assert (store / "store.sqlite").read_text() == "notes"


def test_a_failed_first_run_leaves_a_folder_that_can_be_used(tmp_path, rows):
    with pytest.raises(InputError, match="no such file"):
        samewise.resolve(tmp_path / "missing.csv", store=tmp_path / "store")
    assert samewise.resolve({"crm": rows("crm", range(3))}, store=tmp_path / "store").records.height == 3


def test_any_text_comes_back_as_it_went_in(tmp_path):
    texts = ['a"b\\c', "line\nbreak", "nul\0byte", "=1+1", "ünï 漢 😀", "'; DROP TABLE records; --"]
    frame = pl.DataFrame({"id": texts, 'na"me': texts})
    samewise.resolve({"o'brien": frame}, store=tmp_path / "a #store?", unique="o'brien")
    result = samewise.resolve({"o'brien": frame}, store=tmp_path / "a #store?")
    assert result.changes.is_empty()
    assert sorted(result.records["id"]) == sorted(result.golden()['na"me']) == sorted(texts)


@pytest.mark.parametrize("model_is_readable", [True, False])
def test_a_store_of_format_1_opens_whole_and_can_be_updated(tmp_path, model_is_readable):
    (tmp_path / "store.sqlite").write_bytes(lzma.decompress((FORMAT_1 / "store.sqlite.xz").read_bytes()))
    if not model_is_readable:
        with closing(sqlite3.connect(tmp_path / "store.sqlite")) as database, database:
            database.execute("DELETE FROM arrays WHERE name = 'model.description'")
    kept = samewise.resolve(store=tmp_path)
    assert kept.records.equals(pl.read_csv(FORMAT_1 / "records.tsv", separator="\t"))
    assert kept.retired.rows() == [("E28", "E1")] and "--ignore location --unique crm" in str(kept)
    assert kept.golden().select("entity", "street").row(0) == ("E1", "19 Station Road")

    bakery = {"organisation": "Quarrystone Bakery", "reply_to": "office@quarrystonebakery.example"}
    tickets = pl.DataFrame({"ticket_id": ["T-98"], **bakery})
    updated = samewise.resolve({"support": tickets}, store=tmp_path, append=True)
    assert updated.changes.filter(change="added")["entity"].to_list() == ["E2"]
    assert model_is_readable or "another release" in str(updated)
