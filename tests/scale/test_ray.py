"""On a real Ray cluster of two nodes, which stays on loopback."""

import os
import signal
import socket
import sys
from contextlib import suppress
from unittest.mock import patch

import psutil
import pytest
from two_nodes import two_nodes

import samewise
from samewise.core.blocks import spread
from samewise.pipeline.scale import running, steps
from samewise.pipeline.scale.connecting import connected
from samewise.vulns import match


def test_an_address_without_a_cluster_is_refused(run, rows, little_memory, tmp_path):
    rows.write_csv(tmp_path / "people.csv")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for wrong, cause in ((f"127.0.0.1:{deaf.getsockname()[1]}", "refused"), ("yes", "not HOST:PORT")):
            done = run("dedupe", tmp_path / "people.csv", "--ray", wrong)
            assert done.code == 2
            assert cause in done.err


def test_graphs_and_the_address_local_stay_in_this_process(run, graphs):
    with running("local", None):
        assert set(spread(lambda _: os.getpid(), [1, 2])) == {os.getpid()}
    done = run("align", *graphs, "--ray", "auto")
    assert (done.code, done.out) == (0, run("align", *graphs).out)
    assert "This runs on one machine" in done.err


@pytest.fixture(scope="module")
def address():
    """This process stays joined, which saves each test the start of its workers."""
    with two_nodes() as (address, nodes), connected(address):
        yield address
        sockets = []
        for process in psutil.Process(nodes).children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # Ray ends idle workers
                sockets += process.net_connections()
    hosts = {end.ip for one in sockets for end in (one.laddr, one.raddr) if end}
    assert hosts
    assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_partitions_run_on_both_nodes_and_survive_a_killed_worker(address, rows, little_memory, run, tmp_path):
    log, killed, driver, step = tmp_path / "steps", tmp_path / "killed", os.getpid(), steps._step

    def watched(function, *arguments):
        assert os.getpid() != driver
        with log.open("a") as file:
            print(sys.modules["ray"].get_runtime_context().get_node_id(), file=file)
        if function.__name__ == "_solve" and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return step(function, *arguments)

    rows.write_parquet(path := tmp_path / "people.parquet")
    plain = run("dedupe", path)
    with patch.object(steps, "_step", watched):
        done = run("dedupe", path, "--ray", address, "-o", tmp_path / "ray.tsv")
    assert (done.code, (tmp_path / "ray.tsv").read_text()) == (0, plain.out)
    assert "3 partitions" in done.err
    assert killed.exists()
    assert len(set(log.read_text().split())) == 2


def test_reports_are_spread(address, reports_and_catalog, tmp_path):
    plain = match(*reports_and_catalog).links
    assert plain.filter(decision="match").height > 600
    assert match(*reports_and_catalog, ray=address, work=tmp_path).links.equals(plain)


def test_a_worker_raises_what_would_be_raised_here_and_is_refused_with_other_code(address):
    with running(address, None):
        with pytest.raises(ZeroDivisionError):
            list(spread(divmod, [1, 0], 7))
        with (
            patch("samewise.pipeline.scale.workers.code_version", return_value="another"),
            pytest.raises(samewise.InputError, match=r"another version of samewise.*on every node"),
        ):
            list(spread(pow, [1, 2], 2))
