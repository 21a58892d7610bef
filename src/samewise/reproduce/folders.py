"""The folders that the commands for researchers write to."""

from __future__ import annotations

from pathlib import Path

from samewise.errors import InputError


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made a folder: {error.strerror}", "Choose another -o.", file=path) from error
    return path
