"""Finished pieces of a long experiment, kept so that it can resume."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from samewise.core.errors import InputError
from samewise.core.files import replacing
from samewise.core.pairs import Pairs

VERSION = 1  # part of every key: raise it when the same inputs would give other results
ENGINE = ("core", "profile", "compare", "score", "decide")

Arrays = dict[str, NDArray[Any]]


def remembered(folder: Path, label: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """`key` spells out everything that the result depends on."""
    path = folder / f"{label}-v{VERSION}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.safetensors"
    if not path.exists():
        arrays = {name: array.copy(order="C") for name, array in compute().items()}
        with replacing(path) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays))
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot be read: {error}", "Delete it, and it will be made again.", file=path) from error


def digest(*things: pl.DataFrame | Pairs) -> str:
    total = hashlib.sha256()
    for thing in things:
        total.update(
            thing.write_csv().encode()
            if isinstance(thing, pl.DataFrame)
            else b"%r%b" % (thing.shape, thing.keys.tobytes())
        )
    return total.hexdigest()


@cache
def code_digest(*packages: str) -> str:
    """Of the source under these folders of samewise, whose constants are settings too."""
    root = Path(__file__).parents[2]
    files = sorted(file for package in packages for kind in ("*.py", "*.pyx") for file in (root / package).rglob(kind))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
