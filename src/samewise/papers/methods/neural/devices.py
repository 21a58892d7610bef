"""Where the networks run, and their repeatable first weights."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import torch

from samewise.core.errors import InputError

Built = TypeVar("Built")


def choose_device(asked: str | None) -> str:
    if asked in (None, "auto"):
        return "cuda" if torch.cuda.is_available() else "cpu"
    if asked not in ("cpu", "cuda"):
        raise InputError(f"there is no device {asked!r}", "Choose one of: auto, cpu, cuda.")
    if asked == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device", "Pass --device cpu, or install a PyTorch built for your GPU.")
    return asked


def seeded(build: Callable[[], Built], seed: int = 0) -> Built:
    """Build with the same random numbers every time, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build()
