"""Finished pieces of a long experiment, kept so that it can resume."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from samewise.errors import InputError
from samewise.files import replacing

VERSION = 1  # part of every key: raise it when the same inputs would give other results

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
