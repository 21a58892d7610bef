"""The finished runs of one data set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from samewise.papers.reproduce.ceam.measuring import Run
from samewise.papers.reproduce.ceam.protocol import Protocol
from samewise.papers.reproduce.store import Arrays, digest, remembered


@dataclass(frozen=True, eq=False)
class Store:
    folder: Path
    protocol: Protocol

    def run(self, label: str, settings: str, compute: Callable[[], Arrays]) -> Run:
        """`settings` spells out all that the run depends on besides the records and the pairs."""
        name = f"{self.protocol.data.name}-{label}"
        return Run(self.protocol, remembered(self.folder, name, self._data + settings, compute))

    @cached_property
    def _data(self) -> str:
        data = self.protocol.data
        pairs = [pairs for part in self.protocol.parts.values() for pairs in (part.pairs, part.links)]
        return digest(data.left.artifacts, data.right.artifacts, pl.DataFrame({"text": data.texts}), *pairs)
