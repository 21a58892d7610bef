"""Two requests to glibc's allocator, from which NumPy takes its arrays. Other systems are left alone."""

from __future__ import annotations

import ctypes
from contextlib import suppress

M_ARENA_MAX = -8


def share_among_threads() -> None:
    """What one thread frees, another can then use."""
    _ask("mallopt", M_ARENA_MAX, 1)


def hand_back() -> None:
    """Polars has an allocator of its own, and cannot use what NumPy has freed until the system has it again."""
    _ask("malloc_trim", 0)


def _ask(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):
        getattr(ctypes.CDLL(None), function)(*arguments)
