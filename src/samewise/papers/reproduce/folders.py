"""The folders that the commands for researchers read and write."""

from __future__ import annotations

from pathlib import Path

from samewise.core.errors import InputError

DEPTH = 3


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made a folder: {error.strerror}", "Choose another -o.", file=path) from error
    return path


def folders_under(root: Path) -> list[Path]:
    """`root` and the folders some levels below it, the nearest first."""
    if not root.is_dir():
        raise InputError("is not a folder", "Give --data the folder that holds the data sets.", file=root)
    levels = (root.glob("/".join(["[!.]*"] * depth)) for depth in range(1, DEPTH + 1))
    return [root, *(folder for level in levels for folder in sorted(filter(Path.is_dir, level)))]
