"""Outcome: the runs so far on one data set, and their means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from samewise.papers.reproduce.ceam.measuring import Run
from samewise.papers.reproduce.ceam.paper import source_of
from samewise.papers.reproduce.ceam.protocol import Protocol
from samewise.papers.reproduce.ceam.statistics import Findings


@dataclass(frozen=True, eq=False)
class Outcome:
    protocol: Protocol
    rows: dict[str, list[Run]] = field(default_factory=dict)
    sweep: dict[float, list[Run]] = field(default_factory=dict)  # by epsilon / (1 - rho)

    @property
    def name(self) -> str:
        return self.protocol.data.name

    @property
    def source(self) -> str:
        return source_of(self.name)

    @cached_property
    def findings(self) -> Findings:
        return Findings.of(self.protocol)


def mean(runs: Sequence[Run], metric: str) -> float:
    return float(np.mean([run.figures[metric] for run in runs]))


def spread(runs: Sequence[Run], metric: str) -> float:
    """The sample's standard deviation; NaN for one run."""
    return float(np.std([run.figures[metric] for run in runs], ddof=1)) if len(runs) > 1 else np.nan
