"""Resuming with --work."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import samewise
from samewise.apps.demo import SAMPLES
from samewise.core import packing, version
from samewise.core.pairs import Pairs
from samewise.decide.cardinality import Cardinality
from samewise.vulns import match
from samewise.vulns.ranking import rank

PRODUCTS = SAMPLES / "shop.csv", SAMPLES / "supplier.csv"
KILLED_RUN = """
import os, signal, sys, samewise
def progress(stage, done, total):
    if (stage, done) == ("Matching", 3):
        os.kill(os.getpid(), signal.SIGKILL)
samewise.align(*sys.argv[1:3], work=sys.argv[3], progress=progress)
"""


def aligned(*sources, **options):
    """All that a run tells, and the rounds that it began."""
    rounds = []

    def note(stage, done, total):
        if stage == "Matching" and done < total:
            rounds.append(done)

    result = samewise.align(*sources, top=3, progress=note, **options)
    return (result.links.write_csv(), str(result), str(result.explain(result.links["left"][0]))), rounds


def interrupt_at(step):
    def progress(stage, done, total):
        if (stage, done) == step:
            raise KeyboardInterrupt

    return progress


def test_a_killed_run_resumes_at_its_round_and_a_finished_one_repeats_none(graphs, tmp_path):
    other_process = os.environ | {"PYTHONHASHSEED": "7", "SAMEWISE_THREADS": "3", "POLARS_MAX_THREADS": "3"}
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, *graphs, tmp_path], env=other_process)
    assert killed.returncode == -signal.SIGKILL
    expected, rounds = aligned(*graphs)
    assert aligned(*graphs, work=tmp_path) == (expected, rounds[3:])
    assert aligned(*graphs, work=tmp_path) == (expected, [])


@pytest.mark.parametrize("sources", [PRODUCTS, (SAMPLES / "atlas.ttl", SAMPLES / "gazetteer.nt")])
def test_any_round_may_be_the_one_that_is_interrupted(sources, tmp_path):
    expected, rounds = aligned(*sources)
    for done in rounds:
        with pytest.raises(KeyboardInterrupt):
            samewise.align(*sources, work=tmp_path / str(done), progress=interrupt_at(("Matching", done)))
        assert aligned(*sources, work=tmp_path / str(done)) == (expected, rounds[done:])


@pytest.mark.parametrize(
    "options",
    [{"seeds": [("001", "A-45405")]}, {"cardinality": "n:m"}, {"must_agree": "brand=Maker"}, {"ignore": "brand"}],
)
def test_work_under_other_options_is_not_used(options, tmp_path):
    aligned(*PRODUCTS, work=tmp_path)
    assert aligned(*PRODUCTS, work=tmp_path, **options) == aligned(*PRODUCTS, **options)


def test_work_on_other_content_or_by_other_code_is_not_used(tmp_path):
    shop = tmp_path / "shop.csv"
    shop.write_bytes(PRODUCTS[0].read_bytes())
    before = aligned(shop, PRODUCTS[1], work=tmp_path)
    with patch.object(version, "code_version", return_value="another"):
        assert aligned(shop, PRODUCTS[1], work=tmp_path) == before
    shop.write_bytes(shop.read_bytes().replace(b"9", b"8"))
    assert aligned(shop, PRODUCTS[1], work=tmp_path) == aligned(shop, PRODUCTS[1]) != before


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes(byte ^ 1 for byte in data[middle : middle + 400]) + data[middle + 400 :]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-50], flipped])
def test_damaged_work_is_done_again_and_other_files_are_left_alone(damage, tmp_path):
    (tmp_path / "samewise-notes.npz").write_text("mine")
    expected = aligned(*PRODUCTS, work=tmp_path)
    for path in tmp_path.glob("samewise-*-*.npz"):
        path.write_bytes(damage(path.read_bytes()))
    assert aligned(*PRODUCTS, work=tmp_path) == expected
    assert (tmp_path / "samewise-notes.npz").read_text() == "mine"


def test_matching_resumes_with_the_blocks_that_are_missing(reports_and_catalog, run, tmp_path):
    reports, catalog = reports_and_catalog
    command = "cve", "match", reports, "--catalog", catalog
    with patch.object(rank, "rank_block", wraps=rank.rank_block) as ranked:
        expected, blocks = run(*command), ranked.call_count
        with pytest.raises(KeyboardInterrupt):
            match(reports, catalog, work=tmp_path, progress=interrupt_at(("Ranking CVEs", 2)))
    with patch.object(rank, "rank_block", wraps=rank.rank_block) as ranked:
        assert run(*command, "--work", tmp_path) == expected
        assert ranked.call_count == blocks - 2 > 0
    fewer = match(reports, catalog, work=tmp_path, exclude=["CVE-2031-20000"])
    assert "CVE-2031-20000" in expected.out
    assert "CVE-2031-20000" not in fewer.links["right"]


def test_what_cannot_work_is_refused_at_once(run, tmp_path):
    (tmp_path / "file").touch()
    done = run("align", *PRODUCTS, "--work", tmp_path / "file")
    assert (done.code, "it is a file" in done.err) == (2, True)
    done = run("align", *PRODUCTS, "--work", tmp_path, "--method", "mtranse")
    assert (done.code, "takes no --work" in done.err) == (2, True)


def test_every_kind_of_value_comes_back(tmp_path):
    pairs = Pairs(np.array([0, 1], np.int32), np.array([2, 0], np.int32), (2, 3))
    frame = pl.DataFrame({"text": ["é", None], "number": [1.5, 2]})
    expected = (
        3,
        True,
        None,
        {"pairs": pairs, "kind": Cardinality.ONE_TO_ONE},
        [frame, frame["text"], np.float32(0.1)],
    )
    packing.write(tmp_path / "work.npz", (*expected, csr_array([[0, 2], [3, 0]])))
    stored = packing.read(tmp_path / "work.npz")
    assert packing.fingerprint(stored[:-1]) == packing.fingerprint(expected)
    assert isinstance(stored[-1], csr_array)
    assert stored[-1].toarray().tolist() == [[0, 2], [3, 0]]


def test_a_file_can_name_only_classes_of_data(tmp_path):
    outline = b'{"format": 1, "value": ["dataclass", "collections:Counter", ["dict"]]}'
    np.savez(tmp_path / "other.npz", outline=np.frombuffer(outline, np.uint8))
    with pytest.raises(packing.DamagedError):
        packing.read(tmp_path / "other.npz")


def test_no_changed_byte_gives_another_value(tmp_path):
    path, value = tmp_path / "work.npz", ["text", np.arange(9000)]
    packing.write(path, value)
    whole = path.read_bytes()
    for at in [*range(500), *range(len(whole) - 200, len(whole))]:  # the headers of the arrays and of the zip file
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with suppress(packing.DamagedError):
            assert packing.fingerprint(packing.read(path)) == packing.fingerprint(value)
