"""Joining a Ray cluster, and talking to nothing else.

samewise starts no node: Ray has no option that keeps a head node from asking the metadata addresses of three clouds.
"""

from __future__ import annotations

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache
from importlib import import_module
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from samewise.core.errors import InputError

SECONDS_TO_ANSWER = 10
# Ray reads these when it is imported.
OWN_ADDRESS = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # else a driver looks its own up by a socket to a public DNS server
AT_IMPORT = {OWN_ADDRESS: "0", "RAY_ENABLE_AUTO_CONNECT": "0"}  # else a call after the end would start a node
AT_WORK = {"RAY_USAGE_STATS_ENABLED": "0"}  # else Ray Data asks port 9090 for metrics


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A program that has called `ray.init` itself keeps its cluster. A driver takes the address of its node."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, AT_WORK))
        if not ("ray" in sys.modules and sys.modules["ray"].is_initialized()):
            ray = _ray()
            stack.enter_context(redirect_stdout(sys.stderr))  # or Ray's word of a lost worker lands among the links
            stack.callback(ray.shutdown)
            try:
                if address != "auto":
                    _knock(address)
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except Exception as error:  # Ray raises no narrower class
                remedy = "Give --ray the HOST:PORT that `ray start --head` printed, on a machine of that cluster."
                raise InputError(f"Ray cannot be used at {address!r}: {error}", remedy) from error
        yield


@cache
def _ray() -> Any:
    if "ray" in sys.modules and os.environ.get(OWN_ADDRESS) != "0":
        raise InputError("this program has imported Ray, but has not joined a cluster", "Call ray.init(ADDRESS) first.")
    with patch.dict(os.environ, AT_IMPORT):
        return import_module("ray")


def _knock(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    parts = urlsplit(f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError("it is not HOST:PORT")
    socket.create_connection((parts.hostname, parts.port), SECONDS_TO_ANSWER).close()
