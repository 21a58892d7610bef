"""The options that pick some data sets or rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from samewise.core.errors import InputError


def chosen(asked: Sequence[str], known: Collection[str], option: str) -> list[str]:
    """In the order of `known`. Asking for nothing means all."""
    if unknown := [name for name in asked if name not in known]:
        raise InputError(f"{option} {unknown[0]} is not known", f"Choose from: {', '.join(known)}.")
    return [name for name in known if name in asked or not asked]
