"""On a real Ray cluster of two nodes, which stays on loopback."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
import ray
from ray.cluster_utils import Cluster

import samewise
from samewise.scale import running, workers
from samewise.scale.connecting import PLAIN_NODE, on_loopback
from samewise.search.blocks import spread
from samewise.vulns import match


@pytest.fixture(scope="module")
def own_files():
    """Ray's logs, sockets and token stay out of the user's folders. Pytest's paths are too long for a socket."""
    with TemporaryDirectory() as folder:
        settings = {"RAY_TMPDIR": folder, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        with patch.dict(os.environ, settings):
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
    """Note where each block runs, and kill the worker that starts the block of the given number."""
    log, run = tmp_path / "blocks", workers._run

    def start(fatal=None):
        def watched(version, job, item):
            with log.open("a") as file:
                print(ray.get_runtime_context().get_node_id(), file=file)
            if fatal and len(log.read_text().split()) >= fatal and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return run(version, job, item)

        monkeypatch.setattr(workers, "_run", watched)
        return lambda: set(log.read_text().split())

    return start


def written(result, path):
    result.write(path)
    return path.read_bytes()


def test_graphs_give_the_same_bytes_though_a_worker_is_killed(address, graphs, watch, tmp_path):
    nodes = watch(fatal=12)
    spread_out, plain = samewise.align(*graphs, top=3, ray=address), samewise.align(*graphs, top=3)
    assert written(spread_out, tmp_path / "ray.tsv") == written(plain, tmp_path / "plain.tsv")
    assert plain.matches.height > 1000
    assert len(nodes()) == 2
    assert (tmp_path / "killed").exists()


def test_reports_give_the_same_bytes_though_a_worker_is_killed(address, reports_and_catalog, watch, tmp_path):
    nodes = watch(fatal=2)
    spread_out, plain = match(*reports_and_catalog, ray=address, work=tmp_path), match(*reports_and_catalog)
    assert written(spread_out, tmp_path / "ray.tsv") == written(plain, tmp_path / "plain.tsv")
    assert plain.matches.height > 600
    assert len(nodes()) == 2
    assert (tmp_path / "killed").exists()


def test_the_command_joins_a_cluster(address, tables, run, tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    for table, path in zip(tables, paths, strict=True):
        table.write_csv(path)
    done = subprocess.run([sys.executable, "-m", "samewise", "align", *paths, "--ray", address], capture_output=True)
    plain = run("align", *paths)
    assert (done.returncode, done.stdout.decode(), done.stderr.decode()) == (0, plain.out, plain.err)


def test_a_worker_with_other_code_is_refused(address, graphs):
    with (
        patch.object(workers, "code_version", return_value="another"),
        pytest.raises(samewise.InputError, match=r"another version of samewise.*on every node"),
    ):
        samewise.align(*graphs, ray=address)


def test_a_block_raises_what_it_would_raise_here(address):
    with running(address, None), pytest.raises(ZeroDivisionError):
        list(spread(divmod, [1, 0], 7))


LOCAL_RUN = """
import json, ray, psutil
from samewise.scale import running
from samewise.search.blocks import spread

with running("local", None):
    parts = list(spread(pow, [3, 4], 2))
    started = psutil.Process().children(recursive=True)
    commands = [" ".join(process.cmdline()[:3]) for process in started]
    sockets = [one for process in [psutil.Process(), *started] for one in process.net_connections()]
hosts = [end.ip for one in sockets for end in (one.laddr, one.raddr) if end]
print(json.dumps([parts, commands, hosts, len(psutil.wait_procs(started, 60)[1])]))
"""


def test_a_local_cluster_stays_on_loopback_and_ends_with_the_run(own_files):
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_ENABLE", "RAY_USAGE"))}
    output = subprocess.check_output([sys.executable, "-c", LOCAL_RUN], env=plain | {"SAMEWISE_THREADS": "1"})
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
