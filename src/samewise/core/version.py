"""Telling whether two processes would compute the same."""

from __future__ import annotations

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

LIBRARIES = ("anyascii", "cwe2", "numpy", "polars", "rapidfuzz", "scipy")
SOURCES = (".py", ".pyx", ".pxd", ".pxi", ".json", ".npy")


@cache
def code_version() -> str:
    """A digest of samewise's own files, and of the versions of Python and of the libraries that shape results."""
    digest = sha256(repr([sys.version_info[:2], *map(version, LIBRARIES)]).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.suffix in SOURCES:
            digest.update(path.read_bytes())
    return digest.hexdigest()
