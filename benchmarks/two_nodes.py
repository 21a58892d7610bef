"""A Ray cluster of two nodes with one CPU each, which stays on loopback. The tests use it too.

Even with its statistics off, a head node asks the metadata addresses of three clouds where it is, unless its home holds
the cluster launcher's file, and it reports to Ray's makers that the statistics are off.
"""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from select import select
from site import getuserbase
from tempfile import TemporaryDirectory
from unittest.mock import patch

NODES = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
plain = dict(include_dashboard=False, no_monitor=True, include_log_monitor=False)
for _ in range(2):  # with a TPU in sight, Ray would ask Google's metadata server about it
    cluster.add_node(num_cpus=1, num_gpus=0, resources={"TPU": 0}, **plain)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@contextmanager
def two_nodes() -> Iterator[tuple[str, int]]:
    """Yields the address, and the process that the nodes descend from. Meanwhile this process may join."""
    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as trap:
        Path(folder, "ray_bootstrap_config.yaml").write_text("cluster_name: loopback\n")
        shared = {"RAY_TMPDIR": folder, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        # Should another Ray ask anything of the web all the same, that ends here, and is noticed.
        proxies = dict.fromkeys(["http_proxy", "https_proxy"], f"http://127.0.0.1:{trap.getsockname()[1]}")
        proxies["no_proxy"] = "127.0.0.1,localhost"
        own = {
            "HOME": folder,
            "PYTHONUSERBASE": getuserbase(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # else it looks its address up by a socket to a public DNS server
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "none",
        }
        variables = os.environ | shared | own | proxies | {name.upper(): value for name, value in proxies.items()}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", NODES], env=variables, **pipes) as nodes:
            address = nodes.stdout.readline().strip()
            assert address.startswith("127.0.0.1:"), address
            with patch.dict(os.environ, shared):
                yield address, nodes.pid
            nodes.communicate()
        assert not select([trap], [], [], 0)[0], "a node has tried to reach the web"
