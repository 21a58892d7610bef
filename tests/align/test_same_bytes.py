import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import graph_lines, matched, two_tables

import samewise


def table_lines(seed):
    """Large enough to be cut into blocks for several threads."""
    return [side.write_csv().splitlines() for side in two_tables(range(700), range(300, 1000), seed)]


def output(folder, sides, suffix, order, hash_seed, threads):
    paths = [folder / f"{name}{suffix}" for name in "ab"]
    for path, lines in zip(paths, sides, strict=True):
        header = lines[: suffix == ".csv"]
        body = lines[len(header) :]
        path.write_text("\n".join(header + random.Random(order).sample(body, len(body))) + "\n")
    counts = dict.fromkeys(["SAMEWISE_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"], str(threads))
    done = subprocess.run(
        [sys.executable, "-m", "samewise", "align", *paths, "--top", "5", "--report", folder / "report.html"],
        env=os.environ | counts | {"PYTHONHASHSEED": str(hash_seed)},
        capture_output=True,
        check=True,
    )
    assert done.stdout.count(b"\tmatch\t") > 300
    return done.stdout, done.stderr, (folder / "report.html").read_bytes()


@pytest.mark.parametrize("suffix", [".csv", ".nt"])
@settings(max_examples=3)
@given(seed=st.integers(0, 99), order=st.integers(1, 99), hash_seed=st.integers(1, 99), threads=st.integers(2, 5))
def test_any_row_order_hash_seed_and_thread_count(tmp_path_factory, suffix, seed, order, hash_seed, threads):
    folder = tmp_path_factory.mktemp("runs")
    sides = table_lines(seed) if suffix == ".csv" else [graph_lines(side, 700, 0.3, seed) for side in "ab"]
    assert output(folder, sides, suffix, order, hash_seed, threads) == output(folder, sides, suffix, 0, 0, 1)


@settings(max_examples=5)
@given(st.permutations(range(60)))
def test_opaque_ids_change_no_match(numbers):
    left, right = two_tables(range(60), range(20, 80))
    names = {f"L{old}": f"x{new}" for old, new in enumerate(numbers)}
    renamed = left.with_columns(id=left["id"].replace(names))
    expected = {(names[own], theirs) for own, theirs in matched(samewise.align(left, right))}
    assert matched(samewise.align(renamed, right)) == expected
