"""Joining a Ray cluster, or starting one that talks to nothing outside this machine."""

from __future__ import annotations

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from samewise.core.blocks import thread_count
from samewise.core.errors import InputError

SECONDS_TO_ANSWER = 10
# With a TPU in sight, Ray would ask Google's metadata server about it.
PLAIN_NODE: dict[str, Any] = {"include_dashboard": False, "num_gpus": 0, "resources": {"TPU": 0}}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A program that has called `ray.init` itself keeps its cluster."""
    if ray.is_initialized():
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(on_loopback())  # a driver that joins takes the address of its machine's node
        stack.enter_context(redirect_stdout(sys.stderr))  # or Ray's word of a lost worker would land among the links
        stack.callback(ray.shutdown)
        node = {"num_cpus": thread_count(), **PLAIN_NODE} if address == "local" else {}
        try:
            if address not in ("local", "auto"):
                _knock(address)
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **node)
        except Exception as error:  # a node that fails to start raises no narrower class
            remedy = "Give --ray local, or the HOST:PORT that `ray start --head` printed, on a machine of that cluster."
            raise InputError(f"Ray cannot be used at {address!r}: {error}", remedy) from error
        yield


def _knock(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    parts = urlsplit(f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError("it is not HOST:PORT")
    socket.create_connection((parts.hostname, parts.port), SECONDS_TO_ANSWER).close()


@contextmanager
def on_loopback() -> Iterator[None]:
    """Nodes that start within this listen on loopback and contact nobody.

    Ray has no option for two things. It finds its own address by a socket to a public DNS server, unless clusters of
    several machines are off. And even without dashboard and statistics it starts the dashboard's process, only to ask
    the metadata addresses of three clouds where it is. Should Ray rename these parts, `patch` fails and nothing starts.
    """
    switches = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, switches),  # for the processes that Ray starts
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield
