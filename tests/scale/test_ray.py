"""On a real Ray cluster of two nodes, which stays on loopback."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from time import sleep
from unittest.mock import patch

import pytest
import ray
from ray.cluster_utils import Cluster

import samewise
from samewise.core import blocks
from samewise.pipeline.scale import running, workers
from samewise.pipeline.scale.connecting import PLAIN_NODE, on_loopback
from samewise.vulns import match

FEATURES, SEARCH, SCORES = {"cut", "grams", "product", "unit_rows"}, {"best_products"}, {"dots", "align_words"}


@pytest.fixture(scope="module")
def own_files():
    """Ray's logs, sockets and token stay out of the user's folders. Pytest's paths are too long for a socket."""
    with TemporaryDirectory() as folder:
        settings = {"RAY_TMPDIR": folder, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        with patch.dict(os.environ, settings | {"RAY_ENABLE_AUTO_CONNECT": "0"}):
            yield


@pytest.fixture(scope="module")
def address(own_files):
    with on_loopback():
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, no_monitor=True, include_log_monitor=False, **PLAIN_NODE)
            ray.init(cluster.address, log_to_driver=False)
            yield cluster.address
        finally:
            ray.shutdown()
            cluster.shutdown()


@pytest.fixture
def watch(monkeypatch, tmp_path):
    """Note each block's function and node, and kill the worker that first starts a block of the function `fatal`."""
    log, killed, run = tmp_path / "blocks", tmp_path / "killed", workers._run

    def start(fatal):
        def watched(version, job, item):
            name = (job[1][0] if job[0] is blocks._on_range else job[0]).__name__
            with log.open("a") as file:
                print(name, ray.get_runtime_context().get_node_id(), file=file)
            if name == fatal and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return run(version, job, item)

        monkeypatch.setattr(workers, "_run", watched)
        # Two blocks however little there is to do, so that small inputs take the way of large ones.
        monkeypatch.setattr(blocks, "_ranges", lambda count, smallest: [(0, count // 2), (count // 2, count)])
        return lambda: map(set, zip(*map(str.split, log.read_text().splitlines()), strict=True))

    yield start
    assert killed.exists()


def written(result, path):
    result.write(path)
    return path.read_bytes()


def test_features_search_and_scores_are_spread_and_survive_a_killed_worker(address, graphs, watch, tmp_path):
    plain = written(samewise.align(*graphs, top=3), tmp_path / "plain.tsv")
    assert plain.count(b"\tmatch\t") > 400
    seen = watch(fatal="best_products")
    assert written(samewise.align(*graphs, top=3, ray=address), tmp_path / "ray.tsv") == plain
    functions, nodes = seen()
    assert functions >= FEATURES | SEARCH | SCORES
    assert len(nodes) == 2


def test_reports_are_spread_and_survive_a_killed_worker(address, reports_and_catalog, watch, run, tmp_path):
    reports, catalog = reports_and_catalog
    plain = written(match(reports, catalog), tmp_path / "plain.tsv")
    assert plain.count(b"\tmatch\t") > 600
    seen = watch(fatal="rank_block")
    options = "--catalog", catalog, "--ray", address, "--work", tmp_path / "work", "-o", tmp_path / "ray.tsv"
    assert run("cve", "match", reports, *options).code == 0
    assert (tmp_path / "ray.tsv").read_bytes() == plain
    functions, nodes = seen()
    assert (functions, len(nodes)) == ({"rank_block"}, 2)


def test_a_worker_with_other_code_is_refused(address):
    with (
        running(address, None),
        patch.object(workers, "code_version", return_value="another"),
        pytest.raises(samewise.InputError, match=r"another version of samewise.*on every node"),
    ):
        list(blocks.spread(pow, [1, 2], 2))


def test_a_block_raises_what_it_would_raise_here(address):
    with running(address, None), pytest.raises(ZeroDivisionError):
        list(blocks.spread(divmod, [1, 0], 7))


def test_an_interrupted_run_leaves_no_thread_at_work_in_ray(address, tmp_path):
    """Ray would start a new cluster for a call that comes after its shutdown."""
    begun, free = tmp_path / "begun", tmp_path / "free"

    def held(item):
        begun.touch()
        while not free.exists():
            sleep(0.05)

    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        stack.callback(free.touch)
        with running(address, None):
            unbegun = blocks.spread(pow, [1, 2], 2)
            waiting = pool.submit(list, blocks.spread(held, [1, 2]))
            while not (begun.exists() or waiting.done()):
                sleep(0.05)
        assert isinstance(waiting.exception(60), CancelledError)
    with pytest.raises(CancelledError):
        next(unbegun)


def test_the_command_joins_a_cluster(address, tables, run, tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    for table, path in zip(tables, paths, strict=True):
        table.write_csv(path)
    done = subprocess.run([sys.executable, "-m", "samewise", "align", *paths, "--ray", address], capture_output=True)
    plain = run("align", *paths)
    assert (done.returncode, done.stdout.decode(), done.stderr.decode()) == (0, plain.out, plain.err)


LOCAL_RUN = """
import json, os, signal, sys, psutil
from contextlib import suppress
from pathlib import Path
from samewise.pipeline.scale import running
from samewise.core.blocks import spread

def power(mark, exponent):
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return 2**exponent

with running("local", None):
    parts = list(spread(power, [3, 4], Path(sys.argv[1])))
    started = psutil.Process().children(recursive=True)
    commands, sockets = [], psutil.Process().net_connections()
    for process in started:
        with suppress(psutil.NoSuchProcess):  # Ray ends idle workers
            commands.append(" ".join(process.cmdline()[:3]))
            sockets += process.net_connections()
hosts = [end.ip for one in sockets for end in (one.laddr, one.raddr) if end]
print(json.dumps([parts, commands, hosts, len(psutil.wait_procs(started, 60)[1])]))
"""


def test_a_local_cluster_stays_on_loopback_keeps_off_standard_output_and_ends_with_the_run(own_files, tmp_path):
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_ENABLE_WIN", "RAY_USAGE"))}
    command = [sys.executable, "-c", LOCAL_RUN, tmp_path / "killed"]
    output = subprocess.check_output(command, env=plain | {"SAMEWISE_THREADS": "1"})
    parts, commands, hosts, left_running = json.loads(output)
    assert parts == [8, 16]
    assert any("gcs_server" in command for command in commands)
    assert not any("dashboard.py" in command for command in commands)
    assert hosts
    assert set(hosts) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert left_running == 0


def test_an_address_without_a_cluster_is_refused(run, graphs):
    with (
        socket.socket() as deaf,
        patch.object(ray, "is_initialized", return_value=False),
        patch.object(ray, "shutdown"),
    ):
        deaf.bind(("127.0.0.1", 0))
        for wrong, cause in ((f"127.0.0.1:{deaf.getsockname()[1]}", "refused"), ("yes", "not HOST:PORT")):
            done = run("align", *graphs, "--ray", wrong)
            assert done.code == 2
            assert cause in done.err
            assert "--ray local" in done.err
